"""From a grid's rows to examples, with an account of every row that is not one."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from lib.corpora.reading import limits, names
from lib.corpora.reading.grid import Grid, Row, cell, extent
from lib.progress import track

SPREADSHEET_ERRORS = frozenset({"#N/A", "#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!"})


@dataclass
class Examples:
    values: dict[str, list[str]]  # by the table's column
    skipped: dict[str, list[int]]  # lines by reason
    spills: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # lines by what was done
    lines: list[int] = field(default_factory=list)
    splits: list[str] = field(default_factory=list)  # "" unless the file has such a column


def collect(grid: Grid, columns: dict[str, int]) -> Examples:
    examples = Examples({role: [] for role in columns}, grid.passed_over())
    # Only in rows that have not spilled is the label sure to be in its place.
    classes = {cell(row, columns["label"]) for _, row in grid.body() if "label" in columns and not grid.excess(row)}
    unlabelled, keys = _unlabelled_marks(classes, "premise" in columns), set(map(_key, classes))
    limits.check_classes(len(keys - set(map(_key, unlabelled))))
    split = next((c for c, name in enumerate(grid.names) if names.key(name) in names.SPLIT), None)
    header = [grid.names[column].strip() for column in columns.values()] if grid.choices.get("header") else None
    for line, typed in track(grid.body(), "Reading"):
        row, spill = _unspilled(typed, grid, columns, keys) if grid.excess(typed) else (typed, "")
        values = [_value(row, column) for column in columns.values()]
        fault = "more cells than columns" if not row else "the header again" if values == header else ""
        if fault := fault or _fault(dict(zip(columns, values, strict=True)), unlabelled):
            examples.skipped[fault].append(line)
            continue
        limits.check_length(max(map(len, values)), f"{grid.unit} {line}")
        for role, value in zip(columns, values, strict=True):
            examples.values[role].append(value)
        examples.lines.append(line)
        examples.splits.append("" if split is None else cell(row, split).casefold())
        if spill:
            examples.spills[spill].append(line)
    if not examples.lines:
        reasons = "; ".join(f"{reason} in {grid.locate(lines)}" for reason, lines in examples.skipped.items())
        raise ValueError(f"No row can be used: {reasons}. If the columns are wrong, pass text= and label=.")
    return examples


def spellings(labels: Iterable[str], settled: Iterable[str]) -> dict[str, str]:
    """Each label's spelling in `settled`, else its commonest."""
    counts, groups = Counter(labels), defaultdict[str, Counter[str]](Counter)
    for label, count in counts.items():
        groups[_key(label)][_tidied(label)] += count
    best = {key: max((count, spelling) for spelling, count in group.items())[1] for key, group in groups.items()}
    best |= {_key(label): label for label in settled}
    return {label: best[_key(label)] for label in counts}


def check_quotations(grid: Grid, columns: dict[str, int], examples: Examples) -> None:
    """Two stray quotation marks make valid CSV, in which the rows between them have become one text."""
    if "label" not in columns or grid.choices.get("quoting") in (None, "none"):
        return
    labels, separator = set(examples.values["label"]), grid.choices["separator"]
    for role in columns.keys() - {"label"}:
        for line, text in zip(examples.lines, examples.values[role], strict=True):
            if "\n" not in text:
                continue
            # The marks' own rows lose their outer cells, so the label is inside only on one side.
            inner = text.split("\n")[1:] if columns["label"] < columns[role] else text.split("\n")[:-1]
            cells = [part.split(separator) for part in inner if part]
            if all(len(parts) > 1 and not labels.isdisjoint(parts) for parts in cells):
                raise ValueError(
                    f"The quoted text at line {line} seems to hold other rows. Pass quoting='none' if quotation "
                    f"marks are part of the texts, or quoting={grid.choices['quoting']!r} if it is one text."
                )


def _unspilled(row: Row, grid: Grid, columns: dict[str, int], classes: set[str]) -> tuple[Row, str]:
    """A row with cells past the last column, and what was done about them. It is empty if there is no telling."""
    text, label, last = columns.get("text"), columns.get("label"), len(grid.names) - 1
    in_place = label is not None and (_key(cell(row, label)) in classes or label == 0)
    if text is not None and label is not None:
        pushed = label > text and not in_place and _key(cell(row, label + grid.excess(row))) in classes
        if pushed or (text == last and in_place):
            return grid.joined(row, text), "joined to the text"
    unshifted = "separator" not in grid.choices or (in_place and label == max(columns.values()))
    # Only a cell that holds something is worth a report.
    return (row, "left out" if extent(row) > last + 1 else "") if unshifted else ([], "")


def _value(row: Row, column: int) -> str:
    value = unicodedata.normalize("NFC", cell(row, column))  # a Mac may store an accent apart from its letter
    return re.sub(r"\r\n?", "\n", value) if "\r" in value else value


def _fault(example: dict[str, str], unlabelled: set[str]) -> str:
    if (label := example.get("label")) is not None:
        if label in unlabelled:
            return "no label" if not label else f"no label, only {label!r}"
        if "\n" in label:
            return "several labels"
    return next((f"no {role}" for role, value in example.items() if not value), "")


def _unlabelled_marks(labels: Collection[str], pairs: bool) -> set[str]:
    marks = {"", *SPREADSHEET_ERRORS}
    # SNLI marks a pair without a verdict "-", and Hugging Face's copy -1. Elsewhere both can be classes.
    if "+" not in labels and len({*labels} - marks) > 2:
        marks.add("-")
    if pairs and {*labels} - marks == {"-1", "0", "1", "2"}:
        marks.add("-1")
    return marks


def _key(label: str) -> str:
    """What the spellings of a class share."""
    key = _tidied(unicodedata.normalize("NFKC", label)).casefold()
    return key.removesuffix(".") or key


def _tidied(label: str) -> str:
    label = " ".join(unicodedata.normalize("NFC", label).replace("\u200b", "").split())
    return re.sub(r"^(-?\d+)\.0+$", r"\1", label)  # what 1 becomes in a column that has a gap
