"""The rows that a grid is run on."""

from contextlib import suppress
from typing import Any

import pandas as pd

from lib.corpora import NAMES, Dataset, corpus
from lib.evaluation.splits import as_dataset, checked
from lib.support.checks import check_choice


def dataset_and_name(given: Any) -> tuple[Dataset, str]:
    """The name is the one that `load_dataset` takes. It is empty unless the rows are a whole corpus."""
    if isinstance(given, pd.DataFrame):
        return as_dataset(given), ""
    if not isinstance(given, Dataset):
        check_choice("The corpus", str(given).partition(":")[0], NAMES)
        return corpus(given), given
    checked(given.train, "training split", summaries=True)
    with suppress(OSError):  # a stand-in or a sample keeps its corpus's name, but is not that corpus
        if given.name in NAMES and corpus(given.name).fingerprint == given.fingerprint:
            return given, given.name
    return given, ""
