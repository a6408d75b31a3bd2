import re
import threading

import pandas as pd
import pytest

from lib.corpora import Dataset
from lib.experiments import live_summaries
from lib.experiments.live import Live
from lib.experiments.live_summaries import Race, example_articles
from lib.hred import Summarizer
from lib.widgets import CopyingPanel, ExplorerPanel, TrainingPanel, summarizers


@pytest.fixture
def live(toy, monkeypatch):
    for module in (live_summaries, summarizers):
        monkeypatch.setattr(module, "RACE", 640)
    rows = pd.DataFrame({"article": toy.text, "summary": toy.label})
    return Live(Dataset("toy", "Toy", rows[:160], rows[160:], rows[:0]), "learnt", ())


def test_the_explorer_follows_its_controls_and_keeps_text_as_text():
    before, examples = set(threading.enumerate()), example_articles()
    pairs = list(examples.values()), list(examples)
    models = {
        kind: Summarizer(kind, encoder_size=4, decoder_size=4, epochs=2).fit(*pairs) for kind in ("trained", "esn")
    }
    panel = ExplorerPanel(models, examples, "a caption")
    assert set(threading.enumerate()) <= before
    menu, (*_, last) = panel.form.children[0], examples
    menu.value, panel.settings["beam_size"].value = last, 1
    panel.wait(60)
    shown = re.sub(r"<[^>]*>", "", panel.details.value.split("overflow-wrap", 1)[1].split('">', 1)[1]).replace("↷", "")
    least = panel.settings["min_length"].value
    for model in models.values():
        assert (
            model.summarize(examples[last], beam_size=1, min_length=least)[0]
            .replace("'", "&#x27;")
            .replace('"', "&quot;")
            in shown
        )

    panel.settings["article"].value = '"><img src=x> $x$ ' + "word " * 500
    panel.wait(60)
    assert menu.value.startswith("Your own") and "first 400 tokens" in panel.summary.value
    assert "<img" not in panel.details.value and "&lt;" in panel.details.value
    assert "Expect nonsense" in panel.summary.value  # these tiny models do not know "word"
    pasted, menu.value = panel.settings["article"].value, last
    panel.summarise_button.click()
    panel.wait(60)
    assert panel.settings["article"].value == examples[last]
    menu.value = summarizers.OWN
    assert panel.settings["article"].value == pasted
    panel.settings["article"].value = " "
    panel.wait(60)
    assert "Paste an article" in panel.summary.value and not panel.details.value


def test_the_explorer_says_when_a_text_is_not_english():
    examples = example_articles()
    examples["German"] = "Nach starkem Regen ist der Fluss über die Ufer getreten, und viele Häuser stehen im Wasser."
    panel = ExplorerPanel(live_summaries.shipped_models(["random"]), examples, "")
    for panel.form.children[0].value in examples:
        panel.wait(60)
        assert ("only English" in panel.summary.value) == (panel.form.children[0].value == "German")


def test_a_finished_pair_is_listed_and_never_trained_again(live, monkeypatch):
    monkeypatch.setattr(TrainingPanel, "CACHED", 1)
    panel = TrainingPanel(live)
    for panel.settings["encoder_size"].value in (8, 16):
        panel.wait(60)
    monkeypatch.setattr(Race, "step", None)
    panel.settings["encoder_size"].value = 8
    panel.wait(60)
    assert panel.status.value == "" and "640 of 640" in panel.summary.value
    assert [run["articles seen"] for run in panel.runs.values()] == ["320", "640", "640"]
    assert panel.details.value.count("<tr>") == 4


def test_a_stopped_pair_keeps_its_curves_and_goes_on_as_if_unbroken(live, monkeypatch):
    panel, step = TrainingPanel(live), Race.step
    assert "320 of 640" in panel.summary.value

    def step_and_stop(race):
        step(race)
        if race.articles == 400:
            panel.stop_button.click()

    monkeypatch.setattr(Race, "step", step_and_stop)
    for expected in ("400 of 640", "640 of 640"):
        panel.train_button.click()
        panel.wait(60)
        assert expected in panel.summary.value
    train, held = live.data.train, live.data.validation
    alone = Summarizer("esn", epochs=4, **live_summaries.SMALL | panel.shown).fit(train.article, train.summary)
    assert f"esn {alone.perplexity(held.article, held.summary):.1f} " in panel.summary.value


@pytest.mark.parametrize("size", [150, 158])
def test_a_pair_whose_batches_miss_the_round_total_is_shown_as_complete(live, size):
    rows = live.data.train
    panel = TrainingPanel(Live(Dataset("toy", "Toy", rows[:size], rows[size:], rows[:0]), "learnt", ()))
    panel.train_button.click()
    panel.wait(60)
    # Four passes of ten batches, then three more batches or one, among which the short one may be.
    seen, total = map(int, re.search(r"(\d+) of (\d+) articles", panel.summary.value).groups())
    assert seen == total and seen in {150: (638, 648), 158: (646, 648)}[size]


def test_on_made_up_spans_the_delay_line_learns_first_unless_its_radius_is_large():
    def ends():
        panel.wait(120)
        return {name: float(value) for name, value in re.findall(r"(\w+) (\d+\.\d\d)", panel.summary.value)}

    panel = CopyingPanel()
    before, panel.settings["spectral_radius"].value = ends(), 3.0
    assert before["delay"] < before["trained"] < before["random"] < ends()["delay"]
    assert ends()["random"] == before["random"]
