"""What the bench can vary on a model, and the names that it goes by."""

from typing import Any, NamedTuple

from sklearn.base import clone

from lib.encoders import Encoder
from lib.evaluation.models import MODELS
from lib.reservoirs.topologies import TOPOLOGIES
from lib.support.checks import check_choice
from lib.support.parameters import is_estimator
from lib.text.embeddings import check_embeddings

OF_THE_ROWS: dict[str, Any] = {
    "training_size": None,
    "word_order": "as written",
}  # factors of any model, with their defaults


class Factor(NamedTuple):
    title: str
    levels: tuple[Any, ...]  # a sensible first try, where the corpus does not decide it
    caution: str = ""


FACTORS = {
    "spectral_radius": Factor("Spectral radius", (0, 0.5, 0.9, 1.5, 3)),
    "input_scaling": Factor("Input scaling", (0.1, 1, 3, 10)),
    "leak_rate": Factor("Leak rate", (0.03, 0.1, 0.3, 1)),
    "hidden_size": Factor("Hidden size (units per direction)", (16, 64, 256)),
    "topology": Factor("Topology", tuple(TOPOLOGIES)),
    "direction": Factor("Direction", ("both", "forward", "backward"), "One direction has half the features of both."),
    "pooling": Factor("Pooling", ("final", "mean", "max")),
    "readout": Factor("Readout", ("ridge", "logistic")),
    "embeddings": Factor("Embeddings", ("minilm", "random")),
    "training_size": Factor("Training-set size (rows)", (), "Each seed draws its own rows."),
    "word_order": Factor("Word order", ("as written", "shuffled"), "Both fitted and scored texts are shuffled."),
    "encoder": Factor("Encoder", ("frozen", "trained")),
}


def title(name: str) -> str:
    return FACTORS[name].title if name in FACTORS else name.replace("__", ": ").replace("_", " ").capitalize()


def as_model(given: Any) -> Any:
    """An unfitted copy of an estimator, or the small form of one of the study's models."""
    if isinstance(given, str):
        check_choice("The model", given, MODELS)
        return MODELS[given].small()
    if isinstance(given, Encoder):
        raise ValueError(f"An encoder needs a readout. Give the bench lib.FrozenClassifier({given!r}).")
    if isinstance(given, type) or not hasattr(given, "fit") or not (hasattr(given, "predict") or summarises(given)):
        wanted = f"one of {', '.join(map(repr, MODELS))}, a Summarizer, or an object with fit and predict"
        raise ValueError(f"The model must be {wanted}; got {given!r:.80}.")
    return clone(given, safe=False)


def summarises(model: Any) -> bool:
    return hasattr(model, "surprises")


def label_of(model: Any) -> str:
    """The study's label for it, or else the names of its encoders or of its class."""
    kind = type(model).__name__
    if kind == "FrozenClassifier":
        listed = model.encoder if isinstance(model.encoder, list | tuple) else [model.encoder]
        return " + ".join(type(encoder).__name__ for encoder in listed)
    alike = [label for label, known in MODELS.items() if known.kind == kind]
    return next((label for label in reversed(alike) if _has(model, MODELS[label].settings)), kind)


def _has(model: Any, settings: tuple[tuple[str, Any], ...]) -> bool:
    return all(getattr(model, name, None) == value for name, value in settings)


def defaults(model: Any) -> dict[str, Any]:
    """Every factor of a model under its shortest name, with its value there. The usual factors come first."""
    model = as_model(model)
    own = {path.split("__")[-1]: value for path, value in reversed(_settings(model).items())} | OF_THE_ROWS
    if "frozen" in own and "encoder" not in own:
        own["encoder"] = "frozen" if own.pop("frozen") else "trained"
    return {name: own[name] for name in [*FACTORS, *reversed(own)] if name in own and name != "random_state"}


def with_settings(model: Any, settings: dict[str, Any]) -> tuple[Any, set[str]]:
    """A copy with those of the settings that it has, and their names. A wrong value is refused here."""
    model, found = clone(model, safe=False), set()
    # The model's own come first, since one of them may be the encoder that the others belong to.
    for name in sorted(settings, key=lambda name: name not in _settings(model)):
        changes = dict.fromkeys(_paths(model, name), settings[name])
        if name == "encoder" and not changes and "frozen" in _settings(model):
            check_choice("encoder", settings[name], FACTORS["encoder"].levels)
            changes = {"frozen": settings[name] == "frozen"}
        if changes:
            model.set_params(**clone(changes, safe=False))
            found.add(name)
    for path in _paths(model, "embeddings") if hasattr(model, "_check_settings") else []:
        check_embeddings(_settings(model)[path])
    if hasattr(model, "_check_settings"):
        model._check_settings()
    return model, found


def with_seed(model: Any, seed: int) -> Any:
    return with_settings(model, {"random_state": seed})[0]


def is_seeded(model: Any) -> bool:
    """Whether any part of it takes a `random_state`."""
    return bool(_paths(model, "random_state"))


def _settings(model: Any) -> dict[str, Any]:
    return model.get_params(deep=True) if is_estimator(model) else {}


def _paths(model: Any, name: str) -> list[str]:
    """A short name stands for that setting in every part that has it, such as `encoder__spectral_radius`."""
    paths = list(_settings(model))
    if name in paths and name != "random_state":
        return [name]
    return [path for path in paths if path == name or path.endswith(f"__{name}")]
