"""An ablation as files: its table, its figure, and a script that gives them again."""

import io
import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from lib.bench import factors
from lib.bench.script import Script
from lib.corpora.reading import write_rows
from lib.evaluation.intervals import Estimate
from lib.evaluation.splits import columns_in
from lib.plots.grids import ablation, level_name
from lib.support.checks import check_choice, check_number
from lib.support.files import replacing

if TYPE_CHECKING:
    from lib.bench.ablation import Ablation

SCORES = {"accuracy": "accuracy (%)", "perplexity": "perplexity", "rouge1": "ROUGE-1", "rouge2": "ROUGE-2"}
SCORES |= {"rougeLsum": "ROUGE-Lsum"}
ROWS_FILE = "ablation-rows.json"
_LATEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}"}


def write(study: "Ablation", folder: Path, pins: Sequence[tuple]) -> list[Path]:
    contents = files(study, pins) | ({} if study.source.name else {ROWS_FILE: rows_file(study)})
    for name, content in contents.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(content)
    return [folder / name for name in contents]


def files(study: "Ablation", pins: Sequence[tuple]) -> dict[str, bytes]:
    """Of the cells finished so far. The script of a user's own data also needs `rows_file`."""
    if len(pins) not in (0, 2):
        raise ValueError(f"Pin two settings, or none; got {len(pins)}.")
    table, csv = whole_table(study, pins).round(3), io.BytesIO()
    for name in table.columns[: len(study.factors)]:
        table[name] = [level if isinstance(level, int | float) else level_name(level) for level in table[name]]
    write_rows(table.assign(source=study.caption + _on_pins(study, pins)), csv, "csv")
    return {
        "ablation.csv": csv.getvalue(),
        "ablation.tex": latex(study, pins).encode(),
        "ablation.svg": study.plot().svg(),
        "ablation.py": script(study, pins, from_rows=not study.source.name).encode(),
    }


def rows_file(study: "Ablation") -> bytes:
    splits = {split: getattr(study.data, split) for split in study.data.sizes}
    rows = {split: table[columns_in(table)].to_dict("list") for split, table in splits.items()}
    return json.dumps(rows, default=str).encode()


def whole_table(study: "Ablation", pins: Sequence[tuple] = ()) -> pd.DataFrame:
    """`study.table`, with the pins and with any scores on the test set."""
    table = study.table
    if pins:
        table["pin"] = ["".join(name for name, pin in zip("AB", pins, strict=True) if pin == c) for c in study.cells]
    if _tested(study):
        final = study.on_test(*study.cells).table.iloc[:, len(study.factors) :]
        table = table.join(final.drop(columns=["seeds_due", "seconds"]).add_prefix("test_"))
    return table


def plot(study: "Ablation", width: float, score: str | None) -> Any:
    check_number("width", width, most=50)
    table, score = study.table, score or study.score
    check_choice("score", score, [name for name in SCORES if name in table])
    if score != study.score:
        table = table.assign(low=table[f"{score}_low"], high=table[f"{score}_high"])
    titles = {name: factors.title(name) for name in study.factors}
    axis = f"{study.scored_on.capitalize()} {SCORES[score]}"
    return ablation(table, titles, next(iter(study.models)), study.caption, width=width, score=score, axis=axis)


def latex(study: "Ablation", pins: Sequence[tuple] = ()) -> str:
    table, count = whole_table(study, pins), len(study.factors)
    columns = {factors.title(name): table.iloc[:, side].map(level_name) for side, name in enumerate(study.factors)}
    columns |= {"Pin": table.pin} if pins else {}
    for prefix, split in (("", study.scored_on), ("test_", "test")):
        for score in (name for name in SCORES if prefix + name in table.columns[count:]):
            ends = ("low", "high") if score == study.score else (f"{score}_low", f"{score}_high")
            found = table[[prefix + name for name in (score, *ends)]].to_numpy()
            columns[f"{split.capitalize()} {SCORES[score]}"] = [
                "--" if pd.isna(x[0]) else Estimate(*x).level for x in found
            ]
    columns["Seeds"] = [
        f"{n}" if n == due else f"{n} of {due}" for n, due in zip(table.seeds, table.seeds_due, strict=True)
    ]
    head, *body = (" & ".join(map(_escaped, row)) + r" \\" for row in [columns, *zip(*columns.values(), strict=True)])
    caption = f"{study.caption} In brackets: 95% intervals over seeds and rows.{_on_pins(study, pins)}"
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{_escaped(caption)}}}"]
    lines += [rf"\begin{{tabular}}{{{'l' * count}{'r' * (len(columns) - count)}}}", r"\toprule", head, r"\midrule"]
    return "\n".join([*lines, *body, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def script(study: "Ablation", pins: Sequence[tuple] = (), from_rows: bool = False) -> str:
    code = Script()
    arguments = ["data", code.of(study.model), code.of(study.varied), f"seeds={study.seeds}"]
    arguments += [f"rouge={study.rouge}"] if study.rouge else []
    arguments += [f"{name}={code.of(value)}" for name, value in study.fixed.items()]
    lines = [study.source.code, f"study = lib.Ablation({', '.join(arguments)})"]
    if from_rows:
        code.imports += [
            "import json",
            "from pathlib import Path",
            "import pandas as pd",
            "from lib.corpora import Dataset",
        ]
        lines[:1] = [
            f"rows = json.loads(Path({ROWS_FILE!r}).read_text())  # exported beside this script; run it there",
            f"data = Dataset('own', {study.data.title!r}, *map(pd.DataFrame, rows.values()))",
        ]
    else:
        lines.append(f'assert study.data.fingerprint == {study.data.fingerprint!r}, "These are not the same rows."')

    def cells(some: Sequence[tuple]) -> str:
        every = list(product(*study.factors.values()))
        return ", ".join(f"study.cells[{every.index(cell)}]" for cell in some)

    if study.scored_on == "test":
        lines.append(f"study = study.on_test({cells(study.cells)})")
    lines.append("print(study.run().table.to_string())")
    if pins:
        lines.append(f"print('A minus B:', study.difference({cells(pins)}))")
    if tested := _tested(study):
        lines.append(f"print(study.on_test({cells(tested)}).run().table.to_string())")
    return code.before("\n".join(lines))


def _tested(study: "Ablation") -> list[tuple]:
    """The cells of a validation grid that have been scored on the test set."""
    final = study.on_test(*study.cells)
    return [cell for cell in study.cells if study.scored_on != "test" and final.shared_seeds(cell, cell)]


def _on_pins(study: "Ablation", pins: Sequence[tuple]) -> str:
    if not pins or pins[0] == pins[1]:
        return ""
    splits = {one.scored_on: one for one in (study, study.on_test(*pins))}
    gaps = [
        f"{one.difference(pins[0], pins[1])} on {split} rows"
        for split, one in splits.items()
        if one.shared_seeds(*pins)
    ]
    return f" A minus B, paired: {' and '.join(gaps)}." if gaps else ""


def _escaped(text: object) -> str:
    return str(text).translate(str.maketrans(_LATEX))
