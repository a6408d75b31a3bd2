"""An ablation as files: its table, its figure, and a script that gives them again."""

import io
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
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

ROWS_FILE = "ablation-rows.json"
READING_ROWS = """import json
import pandas as pd

with open({file!r}) as file:  # `export` writes it beside this script; run it there
    data = lib.corpora.Dataset("own", {title!r}, *map(pd.DataFrame, json.load(file).values()))"""
LATEX_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "<": r"\textless{}", ">": r"\textgreater{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
)


def write(study: Grid, folder: str | os.PathLike, pins: Iterable[Any] = ()) -> list[Path]:
    """Write the table (CSV and LaTeX), the figure and the code. `pins` are two cells to compare."""
    contents, folder = files(study, [study.cells[study.place(pin)] for pin in pins]), Path(folder).expanduser()
    if not study.corpus:
        contents[ROWS_FILE] = rows_file(study)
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
        "ablation.py": script(study, pins).encode(),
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
    for final in _on_test(study):
        table = table.join(final.table.loc[:, study.score : "seeds"].round(3).add_prefix("test_"))
    write_rows(table.assign(source=study.caption + _gap(study, pins)), file, "csv")
    return file.getvalue()


def plot(study: Grid, width: float = 3.3, score: str | None = None) -> Any:
    """A matplotlib Figure, `width` inches wide: by default, a column of a paper."""
    check_number("width", width, most=50)
    table, (score, low, high) = study.table, study.columns_of(score or study.score)
    table = table.assign(mean=table[score], low=table[low], high=table[high])
    titles = {name: factors.title(name) for name in study.factors}
    return ablation(table, titles, study.caption, heading(study, score), width)


def latex(study: Grid, pins: Sequence[Cell] = ()) -> str:
    """The table with its intervals and caption. It needs the package booktabs."""
    table = pd.DataFrame(study.cells, columns=[*map(factors.title, study.factors)], dtype=object).map(level_name)
    if pins:
        table["Pin"] = _pin_names(study, pins)
    for grid in [study, *_on_test(study)]:
        for score in study.scores:
            table[heading(grid, score)] = intervals(grid, score)
    table["Seeds"] = [f"{done} of {due}" for done, due in study.table[["seeds", "seeds_due"]].to_numpy()]
    caption = f"{study.caption} In brackets: 95% intervals over seeds and rows.{_gap(study, pins)}"
    return table.map(_escaped).rename(columns=_escaped).to_latex(index=False, caption=_escaped(caption))


def heading(study: Grid, score: str) -> str:
    """Such as "Validation ROUGE-1"."""
    return f"{study.scored_on.capitalize()} {score.replace('accuracy', 'accuracy (%)').replace('rouge', 'ROUGE-')}"


def intervals(study: Grid, score: str) -> list[str]:
    """Each cell's score with its interval, as text."""
    estimates = study.table[study.columns_of(score)].to_numpy()
    return ["--" if pd.isna(row[0]) else Estimate(*row).level for row in estimates]


def script(study: Grid, pins: Sequence[Cell] = ()) -> str:
    """The Python that gives the table again, with the reader's code as it was when the fits were planned."""
    lines = [*sorted(study.script.imports), *(f"\n{part}" for part in study.script.definitions), ""]
    if study.unstored:
        lines.append('raise SystemExit("The code above may have changed as it ran, and may give another table.")')

    creation = f"study = lib.Ablation(data, {study.arguments})"
    if study.corpus:
        check = f'assert study.data.fingerprint == {study.data.fingerprint!r}, "These are not the same rows."'
        lines += [f"data = {study.corpus!r}", creation, check]
    else:
        lines += [READING_ROWS.format(file=ROWS_FILE, title=study.data.title), creation]

    if study.scored_on == "test":
        lines.append(f"study = study.on_test({_cells(study.numbers)})")
    lines.append("print(study.run().table.to_string())")
    if pins:
        lines.append(f"print('A minus B:', study.difference({_cells(map(study.place, pins))}))")
    for final in _on_test(study):
        lines.append(f"print(study.on_test({_cells(final.table.query('seeds > 0').index)}).run().table.to_string())")
    return "\n".join(lines) + "\n"


def _cells(numbers: Iterable[int]) -> str:
    return ", ".join(f"study.cells[{number}]" for number in numbers)


def _on_test(study: Grid) -> list[Grid]:
    """The same grid on the test set if any of its cells has been scored there, and otherwise nothing."""
    final = study.on_test(*study.cells)
    return [final] if study.scored_on != "test" and final.missing != final.fits else []


def _pin_names(study: Grid, pins: Sequence[Cell]) -> list[str]:
    return ["A" * (cell == pins[0]) + "B" * (cell == pins[1]) for cell in study.cells]


def _gap(study: Grid, pins: Sequence[Cell]) -> str:
    return "".join(
        f" A minus B, paired, on {grid.scored_on} rows: {grid.difference(pins[0], pins[1])}."
        for grid in [study, *_on_test(study)]
        if pins and pins[0] != pins[1] and grid.shared_seeds(*pins)
    )


def _escaped(text: str) -> str:
    return text.translate(LATEX_ESCAPES)
