"""Whether a trained encoder mostly learns which words came just before, and whether frozen parts can supply that."""

from dataclasses import replace
from itertools import product
from typing import Any

from lib.experiments.pilault import runs as pilault
from lib.experiments.recorder import Recorder
from lib.experiments.summary_runs import SummaryRun

CENTRE = {"spectral_radius": 0.9, "input_scaling": 1.0}
AROUND = {"spectral_radius": (0.5, 1.3), "input_scaling": (0.5, 2.0)}
SEEDS = 3
MODELS = (  # (encoder, continuation); those that decide the question go first
    ("delay", True),
    ("trained", True),
    ("random", True),
    ("delay", False),
    ("trained", False),
    ("random", False),
    ("esn", True),
    ("esn", False),
)


def delay_line(record: Recorder) -> None:
    """The delay line's spectral radius and input scaling, one at a time, on validation data."""
    best_delay_line(record)


def table(record: Recorder) -> None:
    """Trained, random, ESN and delay encoders, with and without continuation: perplexity by kind of word, and ROUGE."""
    chosen, rouge = best_delay_line(record), record.beside("news-continuation-rouge")
    for seed, (encoder, continuation) in product(range(SEEDS), MODELS):
        label = f"{encoder} + continuation" if continuation else encoder
        settings = pilault.SHORT | {"continuation": continuation} | (chosen if encoder == "delay" else {})
        model = pilault._run(record, label, encoder, settings, seed)
        record(model)
        rouge(replace(model, decoding=pilault.DECODINGS[-1], rows=pilault.SCORED))
    rouge(SummaryRun("lead-3", scored_on="test", decoding={}, rows=pilault.SCORED))


def best_delay_line(record: Recorder) -> dict[str, Any]:
    """The knobs with the lowest validation perplexity, without continuation."""
    trials = [CENTRE, *(CENTRE | {name: value} for name, values in AROUND.items() for value in values)]
    runs = [pilault._run(record, "delay", "delay", pilault.SHORT | knobs) for knobs in trials]
    found = record.beside("news-delay").each([replace(run, scored_on="validation") for run in runs])
    perplexities = [trial["results"]["perplexity"] for trial in found]
    return trials[perplexities.index(min(perplexities))]
