import threading

import nbformat
import numpy as np
import pandas as pd
import pytest

import lib
from lib.corpora import Dataset, make_probe
from lib.experiments.live import Live, live_data, try_bi_esn
from lib.widgets import AttentionPanel, ClassifierPanel, DynamicsPanel, ImbalancePanel
from tools.notebooks import NOTEBOOKS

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


@pytest.mark.parametrize("panel", ["classifier", "imbalance", "attention", "pairs"], indirect=True)
def test_an_empty_or_overlong_text_gets_no_answer(panel):
    for text in [" ", *["word " * 101] * isinstance(panel, AttentionPanel)]:
        list(panel.queries.values())[-1].value = text
        panel.wait(60)
        assert "Answer" not in panel.details.value
        assert ("up to 100 words" if text.strip() else "Type a text") in panel.details.value


def test_kept_projections_give_the_scores_of_a_fresh_fit(toy):
    live = live_on(toy)
    for changes in ({}, {"input_scaling": 0.3}, {"spectral_radius": 0, "input_scaling": 10}, {"random_state": 1}):
        settings = {"hidden_size": 32, "ridge": 32} | changes
        fresh = lib.BiESNClassifier(embeddings="random", **settings).fit(toy.text[:120], toy.label[:120])
        found = try_bi_esn(live, **settings).answers.score
        np.testing.assert_allclose(found, fresh.decision_function(toy.text[120:])[:, -1], atol=1e-3)
    (texts,) = live.texts[0].embedded.values()
    W, product = texts.products[0]
    assert len(texts.products) == 2 and texts.projected(2 * W)[0] is product


def test_a_picture_that_moved_is_the_one_that_would_be_drawn_anew():
    moved, fresh = DynamicsPanel("random"), DynamicsPanel("random")
    for each in (moved, fresh):
        each.settings["spectral_radius"].value = 3.0
        each.wait(60)
    fresh._figure.redraw_all()
    assert moved.picture.value == fresh._figure.png()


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


def test_a_probe_has_its_own_classes_and_trail_and_a_hidden_opening_value_is_kept():
    texts = pd.DataFrame({"text": [f"a b c d {row}" for row in range(200)], "label": ["odd", "even"] * 100})
    live, opening = live_on(texts), {"hidden_size": 16, "leak_rate": 0.5}
    panel = ClassifierPanel(live, only=["task", "hidden_size"], opening=opening)
    panel.settings["task"].value = "first"
    panel.queries["text"].value = "A b c d, HORSE apple!"
    panel.wait(60)
    data = make_probe(live.data, "first")
    model = lib.BiESNClassifier(**opening, ridge=16, embeddings="random").fit(data.train.text, data.train.label)
    assert f"accuracy {model.score(data.validation.text, data.validation.label):.1%}" in panel.summary.value
    assert "Guessing scores 50%" in panel.summary.value and list(panel.trail.task) == ["labels", "first"]
    assert f">{model.decision_function(['a b c d horse apple'])[0]:.2f}<" in panel.details.value
    assert panel.details.value.split("The latest tries")[1].count("<tr>") == 2  # the heading, and one try


def test_a_probe_of_too_few_texts_and_an_impossible_opening_say_why(toy):
    panel = ClassifierPanel(live_on(toy[:130]), only=["task"])
    panel.settings["task"].value = "back"
    panel.wait(60)
    assert "needs 20 different texts" in panel.status.value
    for opening, cause in [({"leak": 1}, "must be one of 'task'"), ({"leak_rate": 0.9}, "leak_rate must be one of")]:
        with pytest.raises(ValueError, match=cause):
            ClassifierPanel(live_on(toy), opening=opening)


@pytest.mark.parametrize("path", [NOTEBOOKS[0], NOTEBOOKS[2]], ids=lambda path: path.stem)
def test_a_notebooks_panel_opens_where_each_slider_moves_the_result(real, path):
    real("trec"), real("minilm")
    (cell,) = (cell.source for cell in nbformat.read(path, as_version=4).cells if "ClassifierPanel(" in cell.source)
    made = []
    exec(cell, {"live": live_data(), "ClassifierPanel": lambda *a, **k: made.append(ClassifierPanel(*a, **k))})
    (panel,) = made
    for change in ({"spectral_radius": 0}, {"input_scaling": 10}, {"hidden_size": 64}):
        trial = panel.compute(**panel.shown | change)
        assert panel.trail.accuracy[1] - trial.accuracy > 2 * trial.margin
