"""`untrained compare`"""

import textwrap
from argparse import Namespace
from itertools import combinations

import pandas as pd

from lib.bench.comparison import Comparison
from lib.cli import command_line
from lib.cli.common import READING, answer, given, note, reading
from lib.corpora.reading import read_labelled
from lib.evaluation.splits import headings

ROW = "{:<16}{:<24}{:<14}{:<27}{:>7}"


def main(arguments: Namespace) -> None:
    table = read_labelled(arguments.file, prefer="label", **given(arguments, *READING))
    if "summary" in table:
        raise ValueError(f"{arguments.file} was read as summaries. Name its --label, or use `untrained fit`.")
    test = _test(arguments, table) if arguments.test else None
    found = Comparison(table, test, **given(arguments, "models", "balanced", "embeddings", "device", "seed"))
    show = note if arguments.json else lambda line: print(line, flush=True)
    show(f"\n{found.protocol}\n")
    try:
        for _ in found.running():
            if len(shown := found.described()) == 1:
                show(ROW.format(*shown.columns))
            show(ROW.format(*shown.iloc[-1]))
    finally:  # the finished models still count if another fails, or the user tires of it
        if len(found.scores) > 1 or len(found.scores) == len(found.names):
            _conclude(arguments, found, table)


def _test(arguments: Namespace, table: pd.DataFrame) -> pd.DataFrame:
    options = reading(arguments, arguments.test, headings(table))
    return read_labelled(arguments.test, prefer="label", train=table, **options)


def _conclude(arguments: Namespace, found: Comparison, table: pd.DataFrame) -> None:
    scores = found.scores
    facts = {
        "reading": table.attrs["reading"],
        "protocol": found.protocol,
        "balanced": found.balanced,
        "models": scores.to_dict("index"),
        "unfinished": found.names[len(scores) :],
        "gaps": [{"of": b, "over": a, **found.gap(b, a)._asdict()} for a, b in combinations(scores.index, 2)],
        "recommended": found.recommended,
        "conclusion": found.conclusion,
    }
    lines = [*found.conclusion.splitlines(), found.CAVEAT]
    text = "".join(f"\n{textwrap.fill(line, 100, break_on_hyphens=False)}" for line in lines)
    if model := found.recommended:
        text += f"\n\nTo save it: {_fit(arguments, model)}"
    answer(arguments, facts, text)


def _fit(arguments: Namespace, model: str) -> str:
    words = ["untrained", "fit", str(arguments.file), "--model", model, "--out", "MODEL"]
    words += ["--balanced"] * arguments.balanced
    usual = {"embeddings": "minilm", "seed": 0, "device": "cpu"}
    for name, value in given(arguments, *READING, *usual).items():
        for one in value if name == "text" else [] if name in usual and value == usual[name] else [value]:
            words += [f"--{name}", "tab" if one == "\t" else str(one)]
    return command_line(words)
