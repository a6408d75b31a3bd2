"""Whether a ridge hides what a frozen encoder knows when the classes are many."""

from itertools import product

from lib.evaluation.models import MODELS
from lib.experiments.recorder import Recorder
from lib.experiments.runs import Run


def readouts(record: Recorder) -> None:
    """Ridge against logistic regression, with 6 classes (TREC) and with 77 (Banking77), on 3,000 training rows."""
    runs = []
    for corpus, readout in product(("trec", "banking77"), ("ridge", "logistic")):
        for label, seeds in (("Mean embedding", 1), ("Bi-ESN", 3)):
            settings, kind = {"embeddings": "minilm", "readout": readout}, MODELS[label].kind
            runs += [Run(label, corpus, kind, settings, seed, rows=3000) for seed in range(seeds)]
    record.each(runs)
