"""An ablation as files: its table, its figure, and a script that gives them again."""

import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from typing import Any

import pandas as pd

from lib.bench import factors
from lib.bench.grid import Cell, Grid
from lib.corpora.reading import write_rows
from lib.evaluation.intervals import Estimate
from lib.evaluation.splits import columns_in
from lib.plots.grids import ablation, level_name
from lib.support.checks import check_number
from lib.support.files import replacing

SCORES = {
    "accuracy": "accuracy (%)",
    "perplexity": "perplexity",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeLsum": "ROUGE-Lsum",
}
ROWS_FILE = "ablation-rows.json"
READING_ROWS = Template("""import json
import pandas as pd

with open($file) as file:  # exported beside this script; run it there
    data = lib.corpora.Dataset("own", $title, *map(pd.DataFrame, json.load(file).values()))""")
LATEX_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "<": r"\textless{}", ">": r"\textgreater{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
)


def write(study: Grid, folder: Path, pins: Sequence[Cell]) -> list[Path]:
    contents = files(study, pins) | ({} if study.source.name else {ROWS_FILE: rows_file(study)})
    for name, content in contents.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(content)
    return [folder / name for name in contents]


def files(study: Grid, pins: Sequence[Cell]) -> dict[str, bytes]:
    """Of the cells finished so far. The script of a user's own data also needs `rows_file`."""
    if len(pins) not in (0, 2):
        raise ValueError(f"Pin two settings, or none; got {len(pins)}.")
    return {
        "ablation.csv": csv(study, pins),
        "ablation.tex": latex(study, pins).encode(),
        "ablation.svg": plot(study).svg(),
        "ablation.py": script(study, pins, from_rows=not study.source.name).encode(),
    }


def rows_file(study: Grid) -> bytes:
    splits = {split: getattr(study.data, split) for split in study.data.sizes}
    rows = {split: table[columns_in(table)].to_dict("list") for split, table in splits.items()}
    return json.dumps(rows, default=str).encode()


def csv(study: Grid, pins: Sequence[Cell]) -> bytes:
    """`study.table`, with the pins and with any scores on the test set."""
    table, file = study.table.round(3), io.BytesIO()
    for name in table.columns[: len(study.factors)]:
        table[name] = [level if isinstance(level, int | float) else level_name(level) for level in table[name]]
    if pins:
        table["pin"] = _pin_names(study, pins)
    for final in _validation_and_test(study)[1:]:
        table = table.join(final.table.loc[:, study.score : "seeds"].round(3).add_prefix("test_"))
    write_rows(table.assign(source=study.caption + _gap(study, pins)), file, "csv")
    return file.getvalue()


def plot(study: Grid, width: float = 3.3, score: str | None = None) -> Any:
    check_number("width", width, most=50)
    table, (score, low, high) = study.table, study.columns_of(score or study.score)
    table = table.assign(low=table[low], high=table[high])
    titles = {name: factors.title(name) for name in study.factors}
    axis = f"{study.scored_on.capitalize()} {SCORES[score]}"
    return ablation(table, titles, next(iter(study.models)), study.caption, width=width, score=score, axis=axis)


def latex(study: Grid, pins: Sequence[Cell] = ()) -> str:
    table = study.table
    columns = {factors.title(name): table.iloc[:, side].map(level_name) for side, name in enumerate(study.factors)}
    if pins:
        columns["Pin"] = _pin_names(study, pins)
    for grid in _validation_and_test(study):
        for score in study.scores:
            estimates = grid.table[study.columns_of(score)].to_numpy()
            heading = f"{grid.scored_on.capitalize()} {SCORES[score]}"
            columns[heading] = ["--" if pd.isna(row[0]) else Estimate(*row).level for row in estimates]
    columns["Seeds"] = [
        f"{done}" if done == due else f"{done} of {due}" for done, due in zip(table.seeds, table.seeds_due, strict=True)
    ]
    caption = f"{study.caption} In brackets: 95% intervals over seeds and rows.{_gap(study, pins)}"
    alignment = ("l" * len(study.factors)).ljust(len(columns), "r")
    cells = pd.DataFrame(columns).map(_escaped).rename(columns=_escaped)
    return cells.to_latex(index=False, caption=_escaped(caption), column_format=alignment).replace(
        "\n", "\n\\centering\n", 1
    )


def script(study: Grid, pins: Sequence[Cell] = (), from_rows: bool = False) -> str:
    """It has the reader's code as it was when the fits were planned, whatever has been edited since."""
    lines = [study.source.code, f"study = lib.Ablation(data, {study.arguments})"]
    if from_rows:
        lines[0] = READING_ROWS.substitute(file=repr(ROWS_FILE), title=repr(study.data.title))
    else:
        lines.append(f'assert study.data.fingerprint == {study.data.fingerprint!r}, "These are not the same rows."')
    if study.unstored:
        lines.insert(0, 'raise SystemExit("The code above may have changed as it ran, and may give another table.")')

    if study.scored_on == "test":
        lines.append(f"study = study.on_test({_cells(study.numbers)})")
    lines.append("print(study.run().table.to_string())")
    if pins:
        lines.append(f"print('A minus B:', study.difference({_cells(map(study.place, pins))}))")
    for final in _validation_and_test(study)[1:]:
        lines.append(f"print(study.on_test({_cells(final.table.query('seeds > 0').index)}).run().table.to_string())")
    imports = "\n".join(dict.fromkeys(study.script.imports))
    return "\n\n\n".join([imports, *study.script.definitions, "\n".join(lines)]) + "\n"


def _cells(numbers: Iterable[int]) -> str:
    return ", ".join(f"study.cells[{number}]" for number in numbers)


def _validation_and_test(study: Grid) -> list[Grid]:
    """The grid, and the same on the test set if any of its cells has been scored there."""
    final = study.on_test(*study.cells)
    return [study, final] if study.scored_on != "test" and len(final.missing) < len(final.fits) else [study]


def _pin_names(study: Grid, pins: Sequence[Cell]) -> list[str]:
    return ["A" * (cell == pins[0]) + "B" * (cell == pins[1]) for cell in study.cells]


def _gap(study: Grid, pins: Sequence[Cell]) -> str:
    if not pins or pins[0] == pins[1]:
        return ""
    grids = [grid for grid in _validation_and_test(study) if grid.shared_seeds(*pins)]
    gaps = " and ".join(f"{grid.difference(pins[0], pins[1])} on {grid.scored_on} rows" for grid in grids)
    return gaps and f" A minus B, paired: {gaps}."


def _escaped(text: object) -> str:
    return str(text).translate(LATEX_ESCAPES)
