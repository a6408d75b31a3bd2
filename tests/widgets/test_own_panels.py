import threading
from datetime import datetime

import pandas as pd
import pytest

import lib
from lib.advice import comparison
from lib.advice.own import live_table
from lib.files import shipped_study
from lib.progress import report
from lib.widgets import AttentionPanel, ComparisonPanel, SummariserPanel
from lib.widgets.chooser import FileChooser

TICKETS = shipped_study() / "data" / "examples" / "tickets-model-labelled.csv"


def upload(chooser, name, text):
    content = memoryview(text.encode())
    chooser.upload.value = [{"name": name, "type": "", "size": 0, "content": content, "last_modified": datetime.now()}]
    chooser.wait(60)


def test_a_file_counts_only_once_its_columns_are_confirmed(toy):
    chooser = FileChooser(TICKETS, "label", "Go")
    assert [menu.value for menu in chooser.menus] == ["message", None, "category"]
    rows = toy.assign(text="<b>" + toy.text, size=["big", "small"] * 90).rename(columns={"label": "kind"})
    upload(chooser, "mine.csv", rows.to_csv(index=False))
    assert chooser.button.disabled and "Not read" in chooser.report.value
    chooser.menus[0].value, chooser.menus[2].value = "text", "size"
    chooser.wait(60)
    assert "&lt;b&gt;" in chooser.report.value and chooser.value.name == TICKETS.name
    chooser.button.click()
    chooser.wait(60)
    assert chooser.value.name == "mine.csv" and set(chooser.value.table.label) == {"big", "small"}
    chooser.path.value = "nowhere.csv"
    chooser.wait(60)
    assert chooser.button.disabled and "There is no file" in chooser.report.value


@pytest.mark.parametrize("typed", ["2023", "'2023'", ' "2023" '])
def test_a_message_unfolds_the_option_it_names_and_its_value_can_be_copied(toy, tmp_path, typed):
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        toy.to_excel(book, sheet_name="Winter", index=False)
        toy[:30].to_excel(book, sheet_name="2023", index=False)
    chooser = FileChooser(TICKETS, "label", "Go")
    folded = chooser.children[2]
    assert folded.selected_index is None
    chooser.path.value = str(tmp_path / "two.xlsx")
    chooser.wait(60)
    assert chooser.button.disabled and folded.selected_index == 0
    chooser.options["sheet"].value = typed
    chooser.wait(60)
    assert "30 rows" in chooser.report.value and not chooser.button.disabled


@pytest.mark.parametrize(("separator", "typed"), [("\t", "tab"), ("\t", r"\t"), ("\t", r"'\t'"), ("~", "'~'")])
def test_a_separator_can_be_typed_as_the_messages_spell_it(toy, separator, typed):
    chooser = FileChooser(TICKETS, "label", "Go")
    upload(chooser, "mine.txt", "An export\n" + toy.to_csv(index=False, sep=separator))
    chooser.options["separator"].value, chooser.options["header"].value = typed, "2"
    chooser.wait(60)
    chooser.button.click()
    chooser.wait(60)
    assert chooser.value.table.equals(toy)


def test_an_edited_file_is_read_again(toy, tmp_path):
    toy.to_csv(path := tmp_path / "toy.csv", index=False)
    chooser = FileChooser(path, "label", "Go")
    toy[:50].to_csv(path, index=False)
    chooser.button.click()
    chooser.wait(60)
    assert len(chooser.value.table) == 50


def test_stop_keeps_finished_models_and_saving_overwrites_nothing(toy, tmp_path, monkeypatch):
    hold, held = threading.Event(), threading.Event()

    def fit(table, model, **_):
        while model == "gru" and hold.is_set():
            held.set()
            report("Epoch", 0)
        return lib.TfidfClassifier(C=1).fit(table.text, table.label)

    monkeypatch.setattr(comparison, "quick_fit", fit)
    panel = ComparisonPanel(TICKETS, "random")
    assert "Bi-GRU" in panel.summary.value and panel.model.value == "tfidf"
    hold.set()
    upload(panel.chooser, "toy.csv", toy.to_csv(index=False))
    panel.chooser.button.click()
    assert held.wait(60)
    panel.stop_button.click()
    panel.wait(60)
    assert "Stopped" in panel.details.value and "Bi-ESN" in panel.summary.value and "Bi-GRU" not in panel.summary.value
    hold.clear()
    panel.chooser.button.click()
    panel.chooser.wait(60)
    panel.wait(60)
    assert "Stopped" not in panel.details.value and "Bi-GRU" in panel.summary.value
    toy[:10].to_csv(tmp_path / "few.csv", index=False)
    panel.chooser.path.value = str(tmp_path / "few.csv")
    panel.chooser.wait(60)
    panel.chooser.button.click()
    panel.chooser.wait(60)
    panel.wait(60)
    assert "needs 20 different texts" in panel.status.value and len(panel.table) == len(toy)
    panel.saver.folder.value = str(tmp_path / "kept")
    for expected in ("fitted to toy.csv", "tick Replace"):
        panel.saver.button.click()
        panel.saver.wait(60)
        assert expected in panel.saver.status.value
    assert lib.load_model(tmp_path / "kept").predict(["old zinc"]) == ["metal"]


@pytest.mark.parametrize("target", ["label", "summary"])
def test_the_last_file_is_not_saved_in_place_of_one_still_being_worked_on(target, tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "quick_fit", lambda t, *_, **__: lib.TfidfClassifier(C=1).fit(t.text, t.label))
    tickets = pd.read_csv(TICKETS).rename(columns={"message": "text", "category": "label", "gist": "summary"})
    rows, go = tickets[["text", target]], threading.Event()
    rows[::4].to_csv(path := tmp_path / "first.csv", index=False)
    panel = ComparisonPanel(path, "random") if target == "label" else SummariserPanel(path)
    compute = panel.compute
    monkeypatch.setattr(panel, "compute", lambda **settings: go.wait(60) and compute(**settings))
    rows[1::4].to_csv(path := tmp_path / "second.csv", index=False)
    panel.chooser.path.value = str(path)
    panel.chooser.wait(60)
    panel.saver.folder.value = str(tmp_path / "kept")
    panel.chooser.button.click()
    panel.saver.button.click()
    panel.saver.wait(60)
    go.set()
    assert "still working on second.csv" in panel.saver.status.value and not (tmp_path / "kept").exists()
    panel.wait(60)
    panel.saver.button.click()
    panel.saver.wait(60)
    assert "Saved." in panel.saver.status.value and "second.csv" in panel.saver.status.value


def test_attention_on_a_table_of_long_texts_and_many_classes(toy):
    table = toy.assign(text=toy.text + " here" * 110, label=toy.label + (toy.index % 5).astype(str))
    panel = AttentionPanel(live_table(table, "random"))
    assert panel.status.value == "" and "Attention, head 2" in panel.details.value


def test_the_summariser_trains_on_a_file_and_is_saved(tmp_path):
    typed = "My <i>bell</i> costs $5 and is broken."
    panel = SummariserPanel(TICKETS, text="message", summary="gist")
    assert "copying the start" in panel.summary.value and "Held-out documents" in panel.details.value
    panel.queries["document"].value = typed
    panel.wait(60)
    assert "&lt;i&gt;bell" in panel.details.value
    panel.saver.folder.value = str(tmp_path / "brief")
    panel.saver.button.click()
    panel.saver.wait(60)
    assert lib.load_model(tmp_path / "brief").summarize(typed) == panel.trial.model.summarize(typed)
