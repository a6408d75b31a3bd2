"""A user's file as a table like the named corpora, with an account of every row and of what could mislead."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import pandas as pd

from lib.corpora.reading.columns import SPLIT, as_columns, choose_columns, key
from lib.corpora.reading.formats import opened
from lib.corpora.reading.grid import Column, Grid, Items, Options, Row, cell, check_length, extent
from lib.corpora.reading.report import listed
from lib.progress import track
from lib.support.checks import check_choice

CLASSES = 10_000  # the most that a file may have
RARE = 5  # with fewer examples, a class is missing from some fold of a five-fold split
SPREADSHEET_ERRORS = frozenset({"#N/A", "#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!"})
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e-?\d+)?", re.IGNORECASE)
_FLAGS = re.compile(r"\[ *[01](\.0?)?([ ,]+[01](\.0?)?)+ *\]|[01](\.0)?(\n[01](\.0)?)+")
_PLACEHOLDERS = {"na", "n/a", "nan", "null", "?"}
_HELD_OUT = {"test", "testing", "validation", "valid", "val", "dev"}
_ANSWERS = {"accept": "", "reject": "rejected by the annotator", "ignore": "ignored by the annotator"}  # Prodigy's


def read_labelled(
    path: str | os.PathLike,
    text: Column | Sequence[Column] | None = None,
    label: Column | None = None,
    *,
    summary: Column | None = None,
    prefer: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    quoting: str | None = None,
    header: bool | int | None = None,
    sheet: str | None = None,
    train: pd.DataFrame | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Read labelled texts, labelled pairs, or documents with their summaries.

    Whatever is left as None is worked out from the file, and the choices are printed on standard error.
    Skipped rows, spills, guesses, duplicates, texts shared with `train` and very rare classes bring a `ReadingWarning`.

    Parameters
    ----------
    text : column, or two columns for pairs, optional
        A column is a name, or a position counted from 1.
    label, summary : column, optional
        Give at most one. With `summary`, `text` is the document. With `label`, "0.25" and "a#b" are classes.
    prefer : {"label", "summary"}, optional
        Which to take from a file that has both, if neither column is named.
    format : {"csv", "tsv", "xlsx", "jsonl", "json", "parquet", "fasttext", "trec", "lines", "text"}, optional
        In "lines", the first word of each line is its label. In "text", each line is a text.
    encoding : str, optional
        Any that Python knows, such as "cp1250".
    separator : str, optional
        One character.
    quoting : {"double", "single", "backslash", "none"}, optional
        The mark around cells, doubled inside them; or " with a backslash before it inside; or no mark.
    header : bool or int, optional
        Whether the table has a header, or the line that it is on, counted from 1.
    sheet : str, optional
        The sheet of a workbook, or the key of a JSON object, that holds the rows.
    train : DataFrame, optional
        The training table, when reading a test file. Shared texts and new classes are reported, and labels
        are spelled as they are there.
    quiet : bool, default False
        Neither print the choices nor warn. The report still has it all.

    Returns
    -------
    DataFrame
        Strings, in the columns text, label | premise, hypothesis, label | article, summary.
        `attrs["reading"]` is the report: a dict that can be printed or given to `json.dumps`.

    Raises
    ------
    ValueError
        If the file is ambiguous, damaged or past a limit. The message names the cause and the remedy.
    OSError, MemoryError
        If the file cannot be opened, or will not fit.
    """
    texts = as_columns(text)
    if summary is not None and (label is not None or len(texts) == 2):
        raise ValueError("summary= goes with one text column and no label=.")
    if prefer is not None:
        check_choice("prefer", prefer, ("label", "summary"))
    options = Options(format, encoding, separator, quoting, header, sheet, expected=(*texts, label, summary))
    with opened(path, options) as grid:
        columns = choose_columns(grid, texts, label, summary, prefer)
        if train is not None and not (isinstance(train, pd.DataFrame) and set(columns) <= set(train.columns)):
            raise ValueError(f"The training table must be a DataFrame with this file's columns: {', '.join(columns)}.")
        settled = set(map(str, train["label"].unique())) if train is not None and "label" in columns else set()
        table, account = _collect(grid, columns, None if label is not None and train is None else settled)
        if "summary" in columns:
            _doubt_lists(grid, columns["summary"], table)
        else:
            _doubt_labels(grid, columns["label"], table, named=label is not None)
        if "label" in columns and quoting is None and grid.is_quoted:
            _check_quotations(grid, columns, table)
    if respelled := _respellings(table["label"].tolist() if "label" in columns else (), sorted(settled)):
        table["label"] = table["label"].map(lambda typed: respelled.get(typed, typed))
    report = grid.report(columns, rows=len(table), **account, respelled=respelled, **_audit(grid, table, train))
    table = table.reset_index(drop=True)
    table.attrs["reading"] = report
    if not quiet:
        report.announce()
    return table


def _collect(grid: Grid, columns: dict[str, int], whole: set[str] | None) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The examples by line, and the lines that were skipped or spill. Labels in `whole` (None: all) are not split."""
    examples, skipped, outcomes = {}, grid.passed_over(), {}
    # Only in rows that have not spilled is the label sure to be in its place.
    in_place = (cell(row, columns["label"]) for _, row in grid.body() if "label" in columns and not grid.excess(row))
    known = set(map(_class_key, set(in_place)))
    header = [grid.names[column].strip() for column in columns.values()] if grid.choices.get("header") else None
    for line, row in track(grid.body(), "Reading"):
        if grid.excess(row):
            row, outcomes[line] = _unspilled(row, grid, columns, known)
        values = [_value(row, column) for column in columns.values()]
        check_length(max(map(len, values)), f"{grid.unit} {line}")
        if not row:
            skipped["more cells than columns"].append(line)
        elif values == header:
            skipped["the header again"].append(line)
        else:
            examples[line] = values
    table = pd.DataFrame(list(examples.values()), index=list(examples), columns=list(columns), dtype=str)
    faults = _settle_labels(grid, columns, table, whole) if "label" in columns else pd.Series("", table.index)
    for role in columns:
        faults[(faults == "") & (table[role] == "")] = f"no {role}"
    for line, fault in faults[faults != ""].items():
        skipped[fault].append(line)
    table = table[faults == ""]
    if table.empty:
        reasons = "; ".join(f"{reason} in {grid.locate(lines)}" for reason, lines in skipped.items())
        raise ValueError(f"No row can be used: {reasons}. If the columns are wrong, pass text= and label=.")
    spills = defaultdict(list)
    for line, outcome in outcomes.items():
        if outcome and line in table.index:
            spills[outcome].append(line)
    return table, {"skipped": dict(skipped), "spills": dict(spills)}


def _settle_labels(grid: Grid, columns: dict[str, int], table: pd.DataFrame, whole: set[str] | None) -> pd.Series:
    """Put each row's class in the place of its label cell. Return why a row has none, or else ""."""
    classes = _classes_in(table["label"].unique().tolist(), pairs="premise" in columns)
    if joined := _joined([typed for typed, own in classes.items() if own == [typed]]):
        grid.doubts.append(f"{listed([*joined])} may be several labels. With label=, a training file keeps them.")
        classes |= {typed: own for typed, own in joined.items() if whole is not None and typed not in whole}
    single = {typed: own[0] for typed, own in classes.items() if len(own) == 1}
    if (count := len(set(map(_class_key, single.values())))) > CLASSES:
        raise ValueError(f"It has {count:,} classes, and the limit is {CLASSES:,}. Pass the right label=.")
    reasons = {typed: "several labels" if own else f"no label, only {typed!r}" for typed, own in classes.items()}
    faults = table["label"].map(reasons | dict.fromkeys(single, "") | {"": "no label"})
    table["label"] = table["label"].map(single)
    answers = _beside(grid, table, {"answer"}, but=columns["label"])
    if grid.choices["format"] == "jsonl" and answers.isin(_ANSWERS).any() and answers.isin(["", *_ANSWERS]).all():
        if len(set(single.values())) == 1:  # every text was asked about one label, so "reject" is the other class
            table.loc[answers == "reject", "label"] = "not " + table["label"]
            answers = answers.replace("reject", "accept")
        faults = faults.mask(answers.isin(["reject", "ignore"]), answers.map(_ANSWERS))
    return faults


def _classes_in(cells: Collection[str], pairs: bool) -> dict[str, list[str]]:
    """The classes that each of a column's distinct cells stands for."""
    classes: dict[str, list[str]] = {mark: [] for mark in _unlabelled_marks(cells, pairs)}
    flags = {typed: re.findall(r"(?<!\.)[01]", typed) for typed in cells if typed not in classes}
    if all(map(_FLAGS.fullmatch, flags)) and len(set(map(len, flags.values()))) == 1:
        # One-hot lists name no classes, so a class is called by its list.
        return classes | {typed: [f"[{', '.join(own)}]"] * own.count("1") for typed, own in flags.items()}
    for typed in flags:
        printed = re.fullmatch(r"""\[['"].*['"]\]""", typed)  # a list, as Python prints one
        classes[typed] = [item for _, item in re.findall(r"""(['"])(.*?)\1""", typed)] if printed else typed.split("\n")
    return classes


def _joined(labels: list[str]) -> dict[str, list[str]]:
    """Labels made of others: "Food, drink" if both parts are classes too. With doccano's "#", one is enough."""
    parts = {typed: re.split("[#|;,]", typed.strip("[]")) for typed in labels}
    alone = {_class_key(own[0]) for own in parts.values() if len(own) == 1}
    known = {t: (any if re.search(r"\w#\w", t) else all)(_class_key(p) in alone for p in parts[t]) for t in labels}
    return {} if all(map(_NUMBER.fullmatch, labels)) else {t: own for t, own in parts.items() if own[1:] and known[t]}


def _doubt_labels(grid: Grid, column: int, table: pd.DataFrame, named: bool) -> None:
    """Annotations may disagree with the labels. Fractions up to 1 are scores, and larger ones may also be codes."""
    title, labels = grid.titles[column], table["label"].unique().tolist()
    for rival in () if named and column in grid.rivals else grid.rivals:
        if lines := [n for n in table.index if cell(grid.rows[n], rival) not in ("", cell(grid.rows[n], column))]:
            grid.doubts.append(f"{title!r} was taken, but {grid.titles[rival]!r} differs in {grid.locate(lines)}.")
    sizes = {label: abs(float(label.replace(",", "."))) for label in labels if _NUMBER.fullmatch(label)}
    if not named and len(sizes) == len(labels) > 2 and len(fractions := [n for n in labels if sizes[n] % 1]) > 1:
        advice = f"such as {listed(fractions[:3])}. Round them, or pass label={title!r} to make a class of each value."
        if max(sizes.values()) <= 1:
            raise ValueError(f"{title!r} holds scores, not classes, {advice}")
        grid.doubts.append(f"{title!r} was read as classes, but may hold scores, {advice}")


def _respellings(labels: Iterable[str], settled: Iterable[str]) -> dict[str, str]:
    """The labels that are to take their class's spelling: the one in `settled`, else its commonest."""
    counts, groups = Counter(labels), defaultdict[str, Counter[str]](Counter)
    for label, count in counts.items():
        groups[_class_key(label)][_tidied(label)] += count
    best = {key: max((count, spelling) for spelling, count in group.items())[1] for key, group in groups.items()}
    best |= {_class_key(label): label for label in settled}
    return {label: best[_class_key(label)] for label in counts if label != best[_class_key(label)]}


def _unlabelled_marks(labels: Collection[str], pairs: bool) -> set[str]:
    marks = {"", "[]", *SPREADSHEET_ERRORS}
    # SNLI marks a pair without a verdict "-", and Hugging Face's copy -1. Elsewhere both can be classes.
    if "+" not in labels and len({*labels} - marks) > 2:
        marks.add("-")
    if pairs and {*labels} - marks == {"-1", "0", "1", "2"}:
        marks.add("-1")
    return marks


def _class_key(label: str) -> str:
    """What the spellings of a class share."""
    key = _tidied(unicodedata.normalize("NFKC", label)).casefold()
    return key.removesuffix(".") or key


def _tidied(label: str) -> str:
    label = " ".join(unicodedata.normalize("NFC", label).replace("\u200b", "").split())
    return re.sub(r"^(-?\d+)\.0+$", r"\1", label)  # what 1 becomes in a column that has a gap


def _beside(grid: Grid, table: pd.DataFrame, names: set[str], but: int | None = None) -> pd.Series:
    """For each example, its cell in another column that has one of these names; "" if there is none."""
    column = next((c for c, name in enumerate(grid.names) if key(name) in names and c != but), None)
    cells = "" if column is None else [cell(grid.rows[line], column).casefold() for line in table.index]
    return pd.Series(cells, table.index, dtype=str)


def _unspilled(row: Row, grid: Grid, columns: dict[str, int], classes: set[str]) -> tuple[Row, str]:
    """A row with cells past the last column, and what was done about them. It is empty if there is no telling."""
    text, label, last = columns.get("text"), columns.get("label"), len(grid.names) - 1
    in_place = label is not None and (_class_key(cell(row, label)) in classes or label == 0)
    if text is not None and label is not None:
        pushed = label > text and not in_place and _class_key(cell(row, label + grid.excess(row))) in classes
        if pushed or (text == last and in_place):
            return grid.joined(row, text), "joined to the text"
    unshifted = "separator" not in grid.choices or (in_place and label == max(columns.values()))
    # Only a cell that holds something is worth a report.
    return (row, "left out" if extent(row) > last + 1 else "") if unshifted else ([], "")


def _value(row: Row, column: int) -> str:
    value = unicodedata.normalize("NFC", cell(row, column))  # a Mac may store an accent apart from its letter
    return re.sub(r"\r\n?", "\n", value) if "\r" in value else value


def _doubt_lists(grid: Grid, summary: int, table: pd.DataFrame) -> None:
    if lines := [line for line in table.index if isinstance(grid.rows[line][summary], Items)]:
        grid.doubts.append(
            f"The summary is a list in {grid.locate(lines)}, and its items became the lines of one summary. "
            "If a second item is another reference, and not the next sentence, remove it."
        )


def _check_quotations(grid: Grid, columns: dict[str, int], table: pd.DataFrame) -> None:
    """Two stray quotation marks make valid CSV, in which the rows between them have become one text."""
    labels, separator = set(table["label"].unique()), grid.choices["separator"]
    for role in columns.keys() - {"label"}:
        for line, text in table[role][table[role].str.contains("\n", regex=False)].items():
            # The marks' own rows lose their outer cells, so the label is inside only on one side.
            inner = text.split("\n")[1:] if columns["label"] < columns[role] else text.split("\n")[:-1]
            cells = [part.split(separator) for part in inner if part]
            if all(len(parts) > 1 and not labels.isdisjoint(parts) for parts in cells):
                raise ValueError(
                    f"The quoted text at line {line} seems to hold other rows. Pass quoting='none' if quotation "
                    f"marks are part of the texts, or quoting={grid.choices['quoting']!r} if it is one text."
                )


def _audit(grid: Grid, table: pd.DataFrame, train: pd.DataFrame | None) -> dict[str, Any]:
    """What would make a score on these examples mislead, as lists of lines and of classes."""
    inputs, lines = list(table.columns[:-1]), table.index
    texts, splits = _hashed(table[inputs]), _beside(grid, table, SPLIT)
    labels = table["label"] if "label" in table else pd.Series("", lines)
    classes = Counter(labels.tolist() if "label" in table else [])
    seen = set(classes if train is None or not classes else train["label"].astype(str))
    overlap = splits.isin(_HELD_OUT) & texts.isin(texts[splits.str.startswith("train")])
    if train is not None:
        overlap |= texts.isin(_hashed(train[inputs]))
    return {
        "classes": dict(classes.most_common()),
        "rare": [label for label, count in classes.items() if count < RARE],
        "unseen": [label for label in classes if label not in seen],
        "placeholders": [label for label in classes if label.casefold() in _PLACEHOLDERS],
        "duplicates": lines[texts.duplicated()].tolist(),
        "conflicts": lines[labels != labels.groupby(texts).transform("first")].tolist(),
        "overlap": lines[overlap].tolist(),
        "errors": lines[table[inputs[0]].isin(SPREADSHEET_ERRORS)].tolist(),
    }


def _hashed(texts: pd.DataFrame) -> pd.Series:
    """Equal for rows that differ only in case and spacing. Hashed, so as not to hold the corpus twice."""
    rows = texts.itertuples(index=False, name=None)
    return pd.Series([hash(tuple(" ".join(str(text).casefold().split()) for text in row)) for row in rows], texts.index)
