import threading

import numpy as np
import pytest

import lib
from lib.corpora import Dataset
from lib.experiments.live import Live, live_data
from lib.widgets import AttentionPanel, ClassifierPanel, DynamicsPanel, ImbalancePanel

HOSTILE = "<img src=x> $x^$ \\(a\\) 雪😀 " + "w" * 300


def live_on(table, example=("old iron",)):
    return Live(Dataset("toy", "Toy", table[:120], table[120:], table[:0]), "random", example)


@pytest.fixture(params=["dynamics", "classifier", "imbalance", "attention", "pairs"])
def panel(request, toy):
    before = set(threading.enumerate())
    pairs = toy.rename(columns={"text": "hypothesis"}).assign(premise="the old")
    made = {
        "dynamics": lambda: DynamicsPanel("random"),
        "classifier": lambda: ClassifierPanel(live_on(toy)),
        "imbalance": lambda: ImbalancePanel(live_on(toy.assign(label=np.where(toy.label == "metal", "spam", "ham")))),
        "attention": lambda: AttentionPanel(live_on(toy)),
        "pairs": lambda: AttentionPanel(live_on(pairs, ("the old", "iron"))),
    }[request.param]()
    assert set(threading.enumerate()) <= before
    return made


def test_each_control_works_at_both_ends(panel):
    size = panel.picture.value[16:24]
    for control in (panel.settings | panel.queries).values():
        start = control.value
        for index in (0, len(control.options) - 1) if hasattr(control, "options") else ():
            before, moved = panel.picture.value, index != control.index
            control.index = index
            panel.wait(120)
            assert panel.status.value == ""
            assert (panel.picture.value != before) == moved and panel.picture.value[16:24] == size
        control.value = start
        panel.wait(120)


@pytest.mark.parametrize("text", ["", HOSTILE], ids=["empty", "markup"])
def test_typed_text_stays_text(panel, text):
    list(panel.queries.values())[-1].value = text
    panel.wait(60)
    assert panel.status.value == "" and "<img" not in panel.details.value
    if text and isinstance(panel, DynamicsPanel | AttentionPanel):
        assert "w" * 300 in panel.details.value and "&lt;" in panel.details.value


def test_two_real_panels_at_once_report_the_models_own_accuracy(toy):
    live = live_on(toy)
    panels = {4: ClassifierPanel(live), 2000: ClassifierPanel(live, only=["hidden_size"])}
    for size, each in panels.items():
        each.settings["hidden_size"].value = size
    for size, each in panels.items():
        each.wait(60)
        model = lib.BiESNClassifier(hidden_size=size, ridge=size, embeddings="random").fit(
            toy.text[:120], toy.label[:120]
        )
        assert f"accuracy {model.score(toy.text[120:], toy.label[120:]):.1%}" in each.summary.value
        assert list(each.trail.hidden_size) == [256, size]
    assert "Answer: metal" in panels[2000].details.value


@pytest.mark.parametrize("name", ["trec", "sms", "snli"])
def test_stand_ins_are_never_under_the_real_name(name):
    live = live_data(name)
    assert live.source.startswith("Built-in docstrings") and live.embeddings == "random"
    assert f"NOT {name.upper()}" in repr(live) and "NOT MiniLM" in repr(live)


def test_typing_does_not_draw_the_classifiers_picture_again(toy, monkeypatch):
    panel, drawn = ClassifierPanel(live_on(toy), only=["hidden_size"]), []
    monkeypatch.setattr(lib.plots.FitSummary, "showing", lambda *_: drawn.append(1))
    panel.queries["text"].value = "new pear"
    panel.wait(60)
    assert "Answer: fruit" in panel.details.value and not drawn
