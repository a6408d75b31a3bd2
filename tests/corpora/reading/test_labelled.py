"""Choosing columns, accounting for rows, warnings and limits."""

import json
import os
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import lib
from lib.corpora.reading import ReadingWarning, grid, labels, read_rows


def test_columns_are_found_by_content(read, tickets):
    table = pd.DataFrame({"nr": range(15), "Abteilung": tickets.label, "Anliegen": tickets.text})
    rows, report = read(table.to_csv(index=False))
    assert rows == tickets.to_numpy().tolist()
    assert (report["columns"], report["unused"]) == ({"text": "Anliegen", "label": "Abteilung"}, ["nr"])


def test_two_likely_labels_or_texts_name_the_option(read, tickets):
    table = pd.DataFrame({"v1": tickets.text, "v2": tickets.text + " again", "v3": tickets.label, "v4": [*"xyy"] * 5})
    content = table.to_csv(index=False)
    with pytest.raises(ValueError, match=r"'v1'.*'v2'.*Pass text="):
        read(content)
    with pytest.raises(ValueError, match=r"'v3'.*'v4'.*Pass label="):
        read(content, text="v1")
    rows, report = read(content, text=("V2 ", 1), label="4")
    assert (rows[0], list(report["columns"])) == ([table.v2[0], table.v1[0], "x"], ["premise", "hypothesis", "label"])


def test_a_sparse_review_column_does_not_lose_to_a_full_one_unnoticed(read, tickets):
    table = tickets.rename(columns={"text": "product"}).assign(review=["it broke at once"] + [""] * 14)
    with pytest.raises(ValueError, match=r"'product'.*'review'.*Pass text="):
        read(table.to_csv(index=False))


@pytest.mark.parametrize(("labels", "kept"), [("x y z -", 3), ("0 1 2 -1", 3), ("+ - 0", 3), ("1 0 -1", 3)])
def test_pairs_without_a_verdict_are_skipped_but_signs_are_classes(read, labels, kept):
    rows, _ = read("sentence2,gold_label,sentence1\n" + "".join(f"after,{c},before\n" for c in labels.split()))
    assert rows == [["before", "after", label] for label in labels.split()[:kept]]


def test_summaries(read, tickets):
    table = pd.DataFrame({"Highlights": tickets.text * 6, "Story": (tickets.text + "\n") * 7 + "End."})
    rows, report = read(table.to_csv(index=False))
    assert (rows[0], report["columns"]) == (
        [table.Story[0], table.Highlights[0]],
        {"article": "Story", "summary": "Highlights"},
    )
    content = table.assign(label=tickets.label).to_csv(index=False)
    with pytest.raises(ValueError, match="label='label' to classify, or summary='Highlights'"):
        read(content)
    assert read(content, summary="highlights")[0] == rows
    assert read(content, label="label")[1]["columns"] == {"text": "Story", "label": "label"}


def test_a_summary_with_nothing_to_summarise_is_the_text(read, tickets):
    assert read(tickets.rename(columns={"text": "Summary"}).to_csv(index=False))[0] == tickets.to_numpy().tolist()


def test_every_line_is_accounted_for(read):
    rows, report = read('Title\ntext,label\n"two\nlines",a\n\n,b\nunlabelled,\ntext,label\nshort\nlast,b\n')
    assert rows == [["two\nlines", "a"], ["last", "b"]]
    assert report["skipped"] == {
        "above the table": [1],
        "empty": [5],
        "no text": [6],
        "no label": [7, 9],
        "the header again": [8],
    }
    assert "Skipped 2 rows (lines 7, 9): no label." in report["warnings"]


@pytest.mark.parametrize(
    "content",
    [
        "v1,v2,,\na,one two three four,,\nb,four five six seven,,\na,well, yes, no\n",
        "text,label\none two three,a\nfour five six,b\nwell, yes, no,a\n",
    ],
)
def test_a_spilled_text_is_joined_and_reported(read, content):
    rows, report = read(content + content.split("\n", 1)[1])
    assert (rows[2], report["spills"]) == (["well, yes, no", "a"], {"joined to the text": [4, 7]})


@pytest.mark.parametrize("form", ["{label},{text}", "{label},{text},,", "{text},{label}", "7,{text},{label},"])
@pytest.mark.parametrize("typed", ["Dear all,", "well, yes,", "so,,", "well, yes"])
def test_an_unquoted_text_keeps_its_commas(read, form, typed):
    wanted = [["one two", "a"], ["three four", "b"], [typed, "a"], ["five six", "b"]]
    header = form.format(text="text", label="label").replace("7", "id") + "note" * form.startswith("7")
    rows, report = read("\n".join([header, *(form.format(text=text, label=label) for text, label in wanted)]))
    assert rows == wanted
    assert report["spills"] == {"joined to the text": [4]}


def test_a_separator_that_ends_every_row_is_no_part_of_the_texts(read):
    rows, report = read("label,text\na,one,\nb,two,\n")
    assert rows == [["one", "a"], ["two", "b"]]
    assert report["spills"] == {}


def test_a_spill_before_the_label_is_not_joined_to_the_text(read):
    rows, report = read("who,label,text\nAl,a,one\nBo,b,two\nLee, Kim,a,three\n")
    assert (len(rows), report["skipped"]) == (2, {"more cells than columns": [4]})


def test_a_spill_that_could_belong_to_either_text_skips_the_row(read):
    rows, report = read("label,premise,hypothesis\na,one,two\nb,three,four\na,well, yes,no\n")
    assert (len(rows), report["skipped"]) == (2, {"more cells than columns": [4]})


def test_labels_get_one_spelling(read):
    rows, report = read("text,label\nq,Spam\nr,spam\ns,ham\nt,1.0\nu,1\nv,1.10\nw,01\n")
    assert [label for _, label in rows] == ["spam", "spam", "ham", "1", "1", "1.10", "01"]
    assert report["respelled"] == {"Spam": "spam", "1.0": "1"}


def test_duplicates_and_rare_classes_are_kept_and_reported(read, tickets):
    rows, report = read(tickets.to_csv(index=False) + "new one,bug\nNew  ONE,bug\nnew one,N/A\n")
    assert (len(rows), report["duplicates"], report["conflicts"]) == (18, [18, 19], [19])
    assert report["rare"] == report["placeholders"] == ["N/A"]


def test_overlap_with_a_training_table(read, tickets):
    rows, report = read(f"text,label\nsomething new,BUG\n{tickets.text[2].upper()},praise\n", train=tickets)
    assert (rows[0][1], report["overlap"], report["unseen"]) == ("bug", [3], ["praise"])
    assert any("also occurs in the training data in 1 row (line 3)" in warning for warning in report["warnings"])


def test_overlap_between_a_file_s_own_splits(read):
    _, report = read("split,text,label\ntest,one,a\ntrain,one,a\ntrain,two,b\ntest,three,b\n")
    assert report["overlap"] == [2]


def test_the_user_sees_the_choices_and_the_report_travels(tmp_path, tickets, capsys):
    path = tmp_path / "t.csv"
    path.write_text(tickets.to_csv(index=False, sep=";", lineterminator="\n") + "no label here;\n", "utf-8")
    with pytest.warns(ReadingWarning) as caught:
        table = lib.read_labelled(path)
    assert [(str(w.message), w.filename) for w in caught] == [("t.csv: Skipped 1 row (line 17): no label.", __file__)]
    assert capsys.readouterr().err.splitlines() == [
        "t.csv: 15 rows in 3 classes",
        "  Read as csv, encoding 'utf-8', separator ';', quoting 'double', header in line 1",
        "  Took text from 'text', label from 'label'",
        "  Skipped rows: no label: 1",
    ]
    pd.testing.assert_frame_equal(table, tickets)
    table.head().to_parquet(tmp_path / "t.parquet")
    assert pd.read_parquet(tmp_path / "t.parquet").attrs == table.attrs == json.loads(json.dumps(table.attrs))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "body"}, "text='body' is not among its columns: 'text'"),
        ({"label": 0}, "counted from 1"),
        ({"text": 1, "label": "text"}, "named twice"),
        ({"text": [1, 2, 3]}, "one column, or two"),
        ({"label": 1, "summary": 2}, "no label="),
        ({"prefer": "text"}, "prefer must be one of"),
        ({"header": 0}, "at least 1"),
        ({"header": 99}, "not there"),
        ({"encoding": "klingon"}, "no encoding 'klingon'"),
        ({"separator": ", "}, "one character"),
        ({"format": "xls"}, "format must be one of"),
        ({"sheet": "a"}, "sheet= does not apply"),
        ({"train": "train.csv"}, "must be a DataFrame"),
    ],
)
def test_a_wrong_option_is_named(read, tickets, options, message):
    with pytest.raises(ValueError, match=message):
        read(tickets.to_csv(index=False), **options)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match="no file"):
        lib.read_labelled(tmp_path / "absent.csv")
    with pytest.raises(FileNotFoundError, match="no file"):
        lib.read_labelled(tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("ROWS", 16, "more than 15 rows"), ("CLASSES", 3, "3 classes"), ("COLUMNS", 2, "more than 1 column")],
)
def test_a_file_at_a_limit_is_read_and_one_past_it_refused(read, tickets, monkeypatch, limit, value, message):
    module = labels if limit == "CLASSES" else grid
    monkeypatch.setattr(module, limit, value)
    assert len(read(tickets.to_csv(index=False))[0]) == 15
    monkeypatch.setattr(module, limit, value - 1)
    with pytest.raises(ValueError, match=message):
        read(tickets.to_csv(index=False))


def test_the_longest_text(read):
    longest = "x" * grid.CHARACTERS
    assert read(f"text,label\n{longest},a\n")[0] == [[longest, "a"]]
    with pytest.raises(ValueError, match="line 2 has 1,000,001 characters"):
        read(f"text,label\n{longest}x,a\n")


def test_size_is_judged_before_reading_and_as_unpacked(read, monkeypatch):
    def packed(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("xl/workbook.xml", " " * 3_000_000)

    monkeypatch.setattr(grid, "BYTES", 1_000_000)
    repeated = pd.DataFrame({"text": ["x" * 3000] * 1000, "label": "a"})
    for content in (bytes(3_000_000), packed, repeated.to_parquet):
        with pytest.raises(ValueError, match=r"holds 3,0..,... bytes, and the limit is 1,000,000"):
            read(content)


SAMPLES = Path(os.environ.get("UNTRAINED_DATA", "absent"))


@pytest.mark.parametrize(
    ("name", "rows", "classes", "spills"),
    [
        ("samples/kaggle_spam.csv", 5572, {"ham": 4825, "spam": 747}, 50),
        ("samples/spam.xlsx", 5572, {"ham": 4825, "spam": 747}, 50),
        ("samples/trec_lmbff_test.csv", 500, 6, 0),
        ("samples/trec_train_5500_variant.label", 5452, 6, 0),
        ("samples/pang_lee_fasttext_labels.txt", 200, {"neg": 100, "pos": 100}, 0),
        ("samples/msr_paraphrase_bom_test.tsv", 1725, {"0": 578, "1": 1147}, 0),
        ("samples/snli_1.0_dev.sample200.jsonl", 189, 3, 0),
        ("sms/SMSSpamCollection", 5574, {"ham": 4827, "spam": 747}, 0),
    ],
)
def test_real_files(name, rows, classes, spills):
    if not (SAMPLES / name).is_file():
        pytest.skip(f"{name} is not in $UNTRAINED_DATA")
    table = lib.read_labelled(SAMPLES / name, quiet=True)
    counts = table.label.value_counts().to_dict()
    assert (len(table), counts if isinstance(classes, dict) else len(counts)) == (rows, classes)
    assert sum(map(len, table.attrs["reading"]["spills"].values())) == spills
    assert ("premise" in table) == ("msr" in name or "snli" in name)
    whole = read_rows(SAMPLES / name, pairs="premise" in table, quiet=True)
    assert len(whole.table) == rows + sum(map(len, table.attrs["reading"]["skipped"].values()))
    assert whole.table.iloc[0, whole.text[0]].strip() == table.iloc[0, 0]
