import re
import threading

import pandas as pd
import pytest

from lib.corpora import Dataset
from lib.experiments import live_summaries
from lib.experiments.live import Live
from lib.experiments.live_summaries import example_articles
from lib.hred import Summarizer
from lib.widgets import CopyingPanel, ExplorerPanel, TrainingPanel, explorer, training


@pytest.fixture
def live(toy, monkeypatch):
    monkeypatch.setattr(training, "LIVE_ARTICLES", 640)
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

    assert "<img" in panel.saved_copy.content  # another example is as public as the first
    panel.settings["article"].value = '"><img src=x> $x$ ' + "word " * 500
    panel.wait(60)
    assert menu.value.startswith("Your own") and "first 400 tokens" in panel.summary.value
    assert "<img" not in panel.details.value and "&lt;" in panel.details.value
    assert "<img" not in panel.saved_copy.content and "word word" not in panel.saved_copy.content
    assert "Expect nonsense" in panel.summary.value  # these tiny models do not know "word"
    pasted, menu.value = panel.settings["article"].value, last
    panel.summarise_button.click()
    panel.wait(60)
    assert panel.settings["article"].value == examples[last]
    menu.value = explorer.PASTED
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


def test_a_stopped_pair_goes_on_as_if_unbroken_and_only_what_a_slider_affects_is_trained_again(live, monkeypatch):
    panel, step, stepped = TrainingPanel(live), training.Training.step, set()
    assert "320 of 640" in panel.summary.value

    def step_and_stop(run):
        step(run)
        stepped.add(run)
        if run.seen == 400 and "320 of" in panel.summary.value:
            panel.stop_button.click()

    monkeypatch.setattr(training.Training, "step", step_and_stop)
    monkeypatch.setattr(TrainingPanel, "REDRAW", 600)
    for expected in ("384 of 640", "640 of 640"):
        panel.train_button.click()
        panel.wait(60)
        assert expected in panel.summary.value

    stepped.clear()
    panel.settings["spectral_radius"].value = 3.0
    panel.wait(60)
    assert len(stepped) == 1 and [run["articles seen"] for run in panel.runs.values()] == [640, 640]
    assert "spectral radius 3" in panel.saved_copy.content.split("Your runs")[1]
    train, held = live.data.train, live.data.validation
    for encoder in ("trained", "esn"):
        alone = Summarizer(encoder, epochs=4, **training.ON_NEWS | panel.shown).fit(train.article, train.summary)
        assert f"{encoder} {alone.perplexity(held.article, held.summary):.2f}," in panel.summary.value


def test_on_made_up_spans_the_delay_line_learns_first_unless_its_radius_is_large():
    def ends():
        panel.wait(120)
        return {name: float(value) for name, value in re.findall(r"(\w+) (\d+\.\d\d)", panel.summary.value)}

    panel = CopyingPanel()
    before, panel.settings["spectral_radius"].value = ends(), 3.0
    assert before["delay"] < before["trained"] < before["random"] < ends()["delay"]
    assert ends()["random"] == before["random"]
