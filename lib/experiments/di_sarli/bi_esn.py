"""The experiments behind notebooks 00 and 02."""

from itertools import product
from typing import Any

from lib.classifiers import BiESNClassifier
from lib.experiments.di_sarli.runs import baselines
from lib.experiments.recorder import Recorder
from lib.experiments.runs import Run

_RECORDED = (
    "hidden_size",
    "spectral_radius",
    "input_scaling",
    "leak_rate",
    "standardize",
    "embeddings",
)
SLIDERS: dict[str, tuple[float, ...]] = {
    "spectral_radius": (0.0, 0.5, 0.9, 1.5, 3.0, 5.0),
    "input_scaling": (0.1, 0.3, 1.0, 3.0, 10.0, 30.0),
    "hidden_size": (16, 64, 256, 1000),
}
_ON_QUESTIONS = {"pooling": "final"}  # what "auto" comes to on texts as short as TREC's


def esn_settings(**changes: Any) -> dict[str, Any]:
    """The defaults written out, so that a record says what it ran and a changed default is a new run."""
    return {name: getattr(BiESNClassifier, name) for name in _RECORDED} | _ON_QUESTIONS | changes


def defaults(record: Recorder) -> None:
    """Candidates for the default settings, by leave-one-out accuracy on four tasks."""
    centre = {"hidden_size": 2000, "spectral_radius": 0.9, "input_scaling": 3.0, "leak_rate": "spread"}
    candidates: list[dict[str, Any]] = [
        {},
        *({"spectral_radius": radius} for radius in (0.0, 2.0)),
        *({"input_scaling": scaling} for scaling in (1.5, 6.0)),
        *({"leak_rate": leak} for leak in (0.05, 0.2, (0.03, "spread"), (0.03, 0.3))),
        {"leak_rate": (0.03, 0.3), "spectral_radius": 2.0},
        *({"pooling": pooling} for pooling in ("mean", "max")),
        {"standardize": False},
    ]
    runs = []
    for corpus, changes in product(("trec", "sms", "docstrings", "snli"), candidates):
        label = ", ".join(f"{name}={value}" for name, value in changes.items()) or "centre"
        settings = centre | {"pooling": "final", "standardize": True, "embeddings": "minilm"} | changes
        view = "hypothesis" if corpus == "snli" else None
        runs.append(Run(label, corpus, "BiESNClassifier", settings, 0, "leave-one-out", view, rows=5500))
    record.each(runs)


def radius_scaling(record: Recorder) -> None:
    """Spectral radius against input scaling on TREC, with the default leak rate and with no leak."""
    radii, scalings = (0.0, 0.5, 0.9, 1.5, 3.0, 6.0), (0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
    runs = []
    for seed, leak, radius, scaling in product(range(3), (BiESNClassifier.leak_rate, 1.0), radii, scalings):
        settings = esn_settings(hidden_size=256, leak_rate=leak, spectral_radius=radius, input_scaling=scaling)
        runs.append(Run("No leak" if leak == 1 else "Default leak", "trec", "BiESNClassifier", settings, seed))
    record.each(runs)


def sliders(record: Recorder) -> None:
    """The three sliders of notebook 00 at every stop that the static pages offer."""
    runs = []
    for values in product(*SLIDERS.values()):
        settings = esn_settings(leak_rate=1.0, **dict(zip(SLIDERS, values, strict=True)))
        runs.append(Run("No leak", "trec", "BiESNClassifier", settings | {"ridge": settings["hidden_size"]}))
    record.each(runs)


def sizes(record: Recorder) -> None:
    """Accuracy against reservoir size on TREC."""
    grid = product(range(3), (16, 32, 64, 128, 256, 500, 1000, 2000, 5000, 10_000))
    record.each([Run("Bi-ESN", "trec", "BiESNClassifier", esn_settings(hidden_size=size), seed) for seed, size in grid])


def controls(record: Recorder) -> None:
    """The Bi-ESN on TREC with one ingredient removed at a time, and the baselines."""
    baselines(record, "trec", "validation")
    variants: dict[str, dict[str, Any]] = {
        "Bi-ESN": {},
        "Shuffled words": {},
        "No recurrence (ρ = 0)": {"spectral_radius": 0.0},
        "No memory (ρ = 0, a = 1, mean)": {"spectral_radius": 0.0, "leak_rate": 1.0, "pooling": "mean"},
        # Twice the units, so that every variant has as many features.
        "Forward only": {"direction": "forward", "hidden_size": 2000},
        "Backward only": {"direction": "backward", "hidden_size": 2000},
        "Random embeddings": {"embeddings": "random"},
    }
    runs = []
    for seed, (label, changes) in product(range(5), variants.items()):
        settings = esn_settings(hidden_size=1000) | changes
        view = "shuffled" if label == "Shuffled words" else None
        runs.append(Run(label, "trec", "BiESNClassifier", settings, seed, view=view))
    record.each(runs)


def headline(record: Recorder) -> None:
    """The default Bi-ESN at 10,000 units, and the baselines, on the TREC test set."""
    baselines(record, "trec", "test")
    settings = esn_settings(hidden_size=10_000)
    record.each([Run("Bi-ESN", "trec", "BiESNClassifier", settings, seed, "test") for seed in range(10)])
