"""From a grid's rows to examples, with an account of every row that is not one."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field

from lib.corpora.reading import limits, names
from lib.corpora.reading.grid import Grid, Row, cell, extent, is_empty
from lib.corpora.reading.labels import label_key, unlabelled_marks
from lib.progress import track


@dataclass
class Examples:
    values: dict[str, list[str]]  # by the table's column
    lines: list[int] = field(default_factory=list)
    splits: list[str] = field(default_factory=list)  # empty unless the file has such a column
    skipped: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # lines by reason
    spills: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # lines by what was done


def collect(grid: Grid, columns: dict[str, int]) -> Examples:
    examples, width = Examples({role: [] for role in columns}), len(grid.names)
    _account_for_the_rest(grid, examples)
    classes = _classes(grid, columns)
    unlabelled, keys = unlabelled_marks(classes, "premise" in columns), {label_key(label) for label in classes}
    limits.check_classes(len(keys - {*map(label_key, unlabelled)}))
    split = next((c for c, name in enumerate(grid.names) if names.key(name) in names.SPLIT), None)
    header = [grid.names[column].strip() for column in columns.values()] if grid.choices.get("header") else None
    for line, typed in track(grid.body(), "Reading"):
        row, spill = _unspilled(typed, grid, columns, keys) if extent(typed) > width else (typed, "")
        values = [_value(row, column) for column in columns.values()]
        fault = "more cells than columns" if not row else "the header again" if values == header else ""
        if fault := fault or _fault(dict(zip(columns, values, strict=True)), unlabelled):
            examples.skipped[fault].append(line)
            continue
        _check_length(values, line, grid)
        for role, value in zip(columns, values, strict=True):
            examples.values[role].append(value)
        examples.lines.append(line)
        examples.splits += [] if split is None else [cell(row, split).casefold()]
        if spill:
            examples.spills[spill].append(line)
    return examples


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


def _account_for_the_rest(grid: Grid, examples: Examples) -> None:
    for index, (line, row) in enumerate(zip(grid.lines, grid.rows, strict=True)):
        if line in grid.unreadable:
            examples.skipped[grid.unreadable[line]].append(line)
        elif is_empty(row):
            examples.skipped["empty"].append(line)
        elif index < grid.start and line != grid.choices["header"]:
            examples.skipped["above the table"].append(line)


def _classes(grid: Grid, columns: dict[str, int]) -> set[str]:
    """The labels of the rows that have not spilled, and so cannot have shifted."""
    if "label" not in columns:
        return set()
    return {cell(row, columns["label"]) for _, row in grid.body() if extent(row) <= len(grid.names)}


def _unspilled(row: Row, grid: Grid, columns: dict[str, int], classes: set[str]) -> tuple[Row, str]:
    """A row with cells past the last column, and what was done about them. It is empty if there is no telling."""
    extra = extent(row) - len(grid.names)
    text, label = columns.get("text"), columns.get("label")
    in_place = label is not None and label_key(cell(row, label)) in classes
    if text is not None and label is not None:
        pushed = label > text and not in_place and label_key(cell(row, label + extra)) in classes
        if pushed or text == len(grid.names) - 1:
            # A spill in a workbook was made when it was imported from CSV.
            joined = grid.choices.get("separator", ",").join(row[text : text + extra + 1])
            return [*row[:text], joined, *row[text + extra + 1 :]], "joined to the text"
    unshifted = "separator" not in grid.choices or (in_place and label == max(columns.values()))
    return (row, "left out") if unshifted else ([], "")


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


def _check_length(values: list[str], line: int, grid: Grid) -> None:
    if (longest := max(map(len, values))) > limits.CHARACTERS:
        raise ValueError(
            f"The text at {grid.unit} {line} has {longest:,} characters, and the limit is {limits.CHARACTERS:,}. "
            "Shorten or split it."
        )
