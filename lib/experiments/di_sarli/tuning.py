"""What is searched for each model of Di Sarli et al., and the settings that the search settles on."""

from typing import Any

from lib.evaluation.models import MODELS
from lib.experiments.recorder import Recorder
from lib.experiments.runs import Run
from lib.experiments.search import Space, between, one_of, search

BERT = "contextual:google-bert/bert-base-uncased"
# Units each way under a ridge: the paper's choice, except on SNLI, where it has 2,500.
RIDGE_UNITS = {"trec": 10_000, "sms": 10_000, "snli": 500}
ATTENTION_UNITS = {"trec": (250, 500, 1000), "sms": (250, 500, 1000), "snli": (125, 250)}

_RESERVOIR: Space = {
    "input_scaling": (between(0.3, 30), between(0.3, 30)),
    "spectral_radius": (between(0.03, 4), between(0.03, 4)),
    "leak_rate": (between(0.02, 1), between(0.02, 1)),
    "input_density": (between(0.1, 1, log=False), between(0.1, 1, log=False)),
}
_TRAINING: Space = {
    "weight_decay": between(1e-7, 1e-2),
    "dropout": between(0, 0.6, log=False),
}


def class_of(label: str) -> str:
    return MODELS[label.removeprefix("Frozen ").removesuffix(" on BERT")].kind


def tuned(record: Recorder, corpus: str, label: str) -> dict[str, Any]:
    """The best settings on validation data, searching first if need be. A network's include its epochs."""
    if label == "Bi-ESN ensemble":
        return tuned(record, corpus, "Bi-ESN") | {"n_members": 10}
    first, space = _frozen_gru(record, corpus) if label == "Frozen Bi-GRU" else _SEARCHES[label](corpus)
    base = Run(label, corpus, class_of(label), {"embeddings": "minilm"} | first)
    best = search(record.beside(f"{corpus}-search"), base, space)
    epochs = {"max_epochs": best["results"]["epochs"], "patience": None} if "epochs" in best["results"] else {}
    return best["run"]["settings"] | epochs


def resized(settings: dict[str, Any], units: int) -> dict[str, Any]:
    """The same settings for another size. The penalty keeps its ratio to the number of features."""
    ridge = {"ridge": settings["ridge"] * units / settings["hidden_size"]} if "ridge" in settings else {}
    return settings | ridge | {"hidden_size": units}


def _reservoir(leak_rate: float) -> dict[str, Any]:
    first = {"input_scaling": 3.0, "spectral_radius": 0.9, "leak_rate": leak_rate, "input_density": 1.0}
    return {name: [value, value] for name, value in first.items()} | {"standardize": True}


def _training(corpus: str, learning_rate: float) -> dict[str, Any]:
    # A small corpus needs small batches and more patience, because its epochs are few updates.
    batch_size, patience, epochs = {"trec": (64, 4, 30), "sms": (32, 5, 40), "snli": (128, 2, 15)}[corpus]
    stopping = {"batch_size": batch_size, "patience": patience, "max_epochs": epochs}
    return stopping | {"learning_rate": learning_rate, "weight_decay": 1e-6, "dropout": 0.2}


def _bi_esn(corpus: str) -> tuple[dict[str, Any], Space]:
    units = RIDGE_UNITS[corpus]
    first = _reservoir(0.2) | {"hidden_size": units, "ridge": float(units), "pooling": "final"}
    return first, _RESERVOIR | {"ridge": between(units / 20, units * 20)}


def _on_bert(corpus: str) -> tuple[dict[str, Any], Space]:
    first = _reservoir(0.2) | {"embeddings": BERT, "hidden_size": 2000, "ridge": 2000.0, "pooling": "mean"}
    return first, _RESERVOIR | {"ridge": between(100, 40_000), "pooling": one_of("final", "mean", "max")}


def _attention(corpus: str) -> tuple[dict[str, Any], Space]:
    units = ATTENTION_UNITS[corpus]
    first = _reservoir(0.5) | _training(corpus, 1e-3) | {"hidden_size": units[1], "projection_size": 128, "heads": 1}
    sizes: Space = {"hidden_size": one_of(*units), "projection_size": one_of(128, 256)}
    return first, _RESERVOIR | _TRAINING | sizes | {"learning_rate": between(1e-4, 5e-3)}


def gru_space(corpus: str) -> tuple[dict[str, Any], Space]:
    first = _training(corpus, 3e-3) | {"hidden_size": 96, "input_scaling": 8.0, "pooling": "max"}
    shape: Space = {"hidden_size": one_of(48, 96, 160), "pooling": one_of("final", "mean", "max")}
    return first, _TRAINING | shape | {"input_scaling": between(1, 30), "learning_rate": between(5e-4, 2e-2)}


def _frozen_gru(record: Recorder, corpus: str) -> tuple[dict[str, Any], Space]:
    """The tuned GRU's own architecture, so that the pair is matched. Only its training is searched again."""
    first = tuned(record, corpus, "Bi-GRU") | _training(corpus, 3e-2) | {"frozen": True, "dropout": 0.0}
    return first, _TRAINING | {"learning_rate": between(3e-3, 0.3)}


_SEARCHES = {"Bi-ESN": _bi_esn, "Bi-ESN on BERT": _on_bert, "Bi-ESN-Att": _attention, "Bi-GRU": gru_space}
