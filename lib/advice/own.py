"""What notebook 10 runs on: our example file, and a user's table in the form that the attention panel takes."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lib.advice.splits import FOLDS, checked, fold_numbers
from lib.corpora import Dataset
from lib.experiments.live import Live, live_embeddings
from lib.files import study_folder


@dataclass(frozen=True, repr=False)
class Example:
    path: Path
    embeddings: str
    notices: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n\n".join([*self.notices, f"Live cells run on {self.path.name}; {self.embeddings} embeddings."])


def live_example() -> Example:
    """The default embeddings where they can be had; otherwise random ones, under a notice."""
    return Example(study_folder() / "data" / "examples" / "tickets-model-labelled.csv", *live_embeddings())


def live_table(table: pd.DataFrame, embeddings: str = "minilm") -> Live:
    """At most 5,000 rows to fit on and 1,000 to validate on. The example is the start of a held-out text."""
    title, table = table.attrs.get("reading", {}).get("file", "Your table"), checked(table)
    is_held = fold_numbers(table, 0) == FOLDS - 1
    data = Dataset("own", title, table[~is_held], table[is_held], table[:0])
    example = tuple(" ".join(text.split()[:30])[:200] for text in table[is_held].iloc[0, :-1])
    return Live(data, embeddings, example).sampled(5000, 1000)
