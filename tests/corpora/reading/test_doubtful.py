"""Files that invite a wrong reading. Each gives the right one, or a refusal that names the choice."""

import json
from pathlib import Path

import pandas as pd
import pytest

import lib

INPUTS = Path(__file__).parents[2] / "fixtures" / "inputs"
FIRST = "I was charged twice for the family plan"


def with_labels(labels):
    return "text,label\n" + "".join(f"this is text {n},{label}\n" for n, label in enumerate(labels))


@pytest.mark.parametrize(
    ("name", "choice", "options", "classes"),
    [
        ("label_suffix_wins.csv", "'category'.*'predicted_label'.*label=", {"label": "category"}, None),
        ("text_suffix_wins.csv", "'message'.*'reply_text'.*text=", {"text": "message"}, None),
        ("labels_differ_by_case.csv", "'m', 'M'.*label='label'", {"label": "label"}, "mMk"),
        ("minus_one_test_rows.csv", None, {}, "012"),
        ("at_separated.txt", None, {}, None),
        ("dates_as_prose.csv", None, {"label": 1}, "024"),
    ],
)
def test_three_classes_of_eight(name, choice, options, classes):
    if choice:
        with pytest.raises(ValueError, match=choice):
            lib.read_labelled(INPUTS / name, quiet=True)
    table = lib.read_labelled(INPUTS / name, quiet=True, **options)
    assert table.label.tolist() == list(classes or ["billing", "delivery", "login"]) * 8
    assert table.text[0].removesuffix(" .") == FIRST


def test_polish():
    assert lib.read_labelled(INPUTS / "polish_cp1250.csv", quiet=True).text[0].startswith("Proszę o zwrot")


@pytest.mark.parametrize("headings", ["Anliegen,replyText,team", "message,team,model.label", "text,team,old_category"])
def test_a_piece_of_a_name_wins_nothing(read, tickets, headings):
    _, second, third = headings.split(",")
    table = pd.concat(
        [tickets.text, tickets.text + " too" if "Text" in second else tickets.label, tickets.label], axis=1
    )
    with pytest.raises(ValueError, match=f"could be .*{second!r}" + ("" if "Text" in second else f".*{third!r}")):
        read(table.to_csv(index=False, header=headings.split(",")))


@pytest.mark.parametrize(
    ("text", "label"),
    [("Customer message", "Ticket category"), ("reviewText", "reviewSentiment"), ("ticket_text", "class_label")],
)
def test_ids_and_dates_are_no_rivals(read, tickets, text, label):
    others = {"Ticket ID": range(15), "customerId": ["C1", "C2", "C3"] * 5, "Date": ["2024-03-01", "3/2/2024", ""] * 5}
    rows, report = read(pd.DataFrame(others | {text: tickets.text, label: tickets.label}).to_csv(index=False))
    assert (rows, list(report["columns"].values())) == (tickets.to_numpy().tolist(), [text, label])


def test_a_whole_name_does_not_beat_a_longer_one_in_silence(read, tickets):
    table = pd.DataFrame({"Customer message": tickets.text, "description": tickets.text, "label": tickets.label})
    with pytest.raises(ValueError, match=r"could be 'Customer message'.*'description'"):
        read(table.to_csv(index=False))


@pytest.mark.parametrize("stray", ["Billing", "BILLING", "billing."])
def test_a_stray_spelling_joins_its_class(read, stray):
    _, report = read(with_labels(["billing"] * 12 + [stray] * 2 + ["login"] * 5))
    assert report["classes"] == {"billing": 14, "login": 5}


def test_classes_that_differ_by_case_stay_apart_in_a_test_file(read):
    rows, _ = read(with_labels(["us", "US", "it"] * 3), label="label")
    train = pd.DataFrame(rows, columns=["text", "label"])
    assert read(with_labels(["us", "US", "IT"]), train=train)[1]["classes"] == {"us": 1, "US": 1, "it": 1}


@pytest.mark.parametrize(
    ("labels", "classes"),
    [("-1 0 1", 3), ("-1 1", 2), ("-2 -1 0 1 2", 5), ("-1 1 2 3", 3), ("-1.0 0.0 1.0 2.0 3.0", 4)],
)
def test_minus_one_is_a_class_only_on_a_scale(read, labels, classes):
    assert len(read(with_labels(labels.split() * 2))[1]["classes"]) == classes


@pytest.mark.parametrize("form", ["{text}@{label}", "{label}@{text}", "{text}~{label}", "{label}^{text}"])
def test_rare_separators(read, tickets, form):
    content = "".join(form.format(text=text, label=label) + "\n" for text, label in tickets.to_numpy())
    assert read(content, "a.txt")[0] == tickets.to_numpy().tolist()


@pytest.mark.parametrize("form", ["write to kim@example.org", "kim@example.org wrote", "thanks @kim", "@kim thanks"])
def test_an_address_or_a_mention_separates_nothing(read, form):
    assert read("".join(f"__label__{n % 2} {form}\n" for n in range(2)), "a.txt")[0][0][0] == form
    with pytest.raises(ValueError, match="Read as text"):
        read(f"{form}\n" * 10, "a.txt")


@pytest.mark.parametrize("form", ["Monday, May {}th, 2020 at 3:10 PM", "lundi le {} mai 2020", "Tue at 9:1{} am UTC"])
def test_times_are_no_text(read, tickets, form):
    table = tickets.assign(when=[form.format(day) for day in range(4, 19)])
    assert read(table.to_csv(index=False, header=False))[0] == tickets.to_numpy().tolist()


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_label_studio_s_flat_exports_do_not_pass_off_an_imported_label(read, tickets, name):
    def export(table):
        table = table.assign(annotator=[1, 2, 2] * 5, annotation_id=range(15), lead_time=2.5)
        return table.to_csv(index=False) if name == "a.csv" else table.to_json(orient="records")

    corrected = tickets.assign(team=tickets.label, label=[*tickets.label[:14], "bug"])
    with pytest.raises(ValueError, match=r"could be 'label'.*'team'.*label="):
        read(export(corrected), name)
    assert read(export(corrected), name, label="team")[0] == tickets.to_numpy().tolist()
    assert read(export(corrected.drop(columns="label")), name)[0] == tickets.to_numpy().tolist()


def test_prodigy_s_correction_beats_an_imported_label(read):
    records = ({"text": f"so {new}", "label": "a", "accept": [new], "answer": "accept"} for new in "ab")
    assert read("\n".join(map(json.dumps, records)), "a.jsonl")[0] == [["so a", "a"], ["so b", "b"]]


@pytest.mark.parametrize("labels", [("very good", "very bad"), ("Credit Card", "Credit Report"), ("late parcel", "ok")])
@pytest.mark.parametrize("case", [str, str.lower])
def test_fasttext_labels_with_spaces_are_not_cut_short(read, labels, case):
    texts = pd.read_csv(INPUTS / "labels_differ_by_case.csv").text
    content = case("".join(f"__label__{labels[n % 2]} {text}\n" for n, text in enumerate(texts)))
    with pytest.raises(ValueError, match=f"may be '({case(labels[0])}|{case(labels[1])})'.*format='fasttext'"):
        read(content, "a.txt")
    assert read(content, "a.txt", format="fasttext")[0][0][1] == case(labels[0]).split()[0]
