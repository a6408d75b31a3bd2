"""`untrained compare`"""

import shlex
import textwrap
from argparse import Namespace
from itertools import combinations

from lib.advice.comparison import Comparison
from lib.cli.common import READING, answer, given, note
from lib.corpora.reading import read_labelled

ROW = "{:<16}{:<24}{:<14}{:<27}{:>7}"


def main(arguments: Namespace) -> None:
    table = read_labelled(arguments.file, **given(arguments, *READING))
    if "summary" in table:
        raise ValueError(f"{arguments.file} was read as summaries. Name its --label, or use `untrained fit`.")
    test = read_labelled(arguments.test, **given(arguments, *READING), train=table) if arguments.test else None
    found = Comparison(table, test, **given(arguments, "models", "balanced", "embeddings", "device", "seed"))
    show = note if arguments.json else lambda line: print(line, flush=True)
    show(f"\n{found.protocol}\n")
    for _ in found.running():
        if len(shown := found.described()) == 1:
            show(ROW.format(*shown.columns))
        show(ROW.format(*shown.iloc[-1]))
    scores = found.scores
    facts = {
        "reading": table.attrs["reading"],
        "protocol": found.protocol,
        "balanced": found.balanced,
        "models": scores.to_dict("index"),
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
    for name, value in given(arguments, *READING, *["embeddings"] * (arguments.embeddings != "minilm")).items():
        words += [word for one in (value if name == "text" else [value]) for word in (f"--{name}", str(one))]
    return shlex.join(words)
