"""What the bench can vary, and on which models."""

from typing import Any, NamedTuple

import lib
from lib.checks import check_choice, check_count
from lib.reservoirs.topologies import TOPOLOGIES
from lib.text.embeddings import check_embeddings

# Small enough to sweep while you wait. Any of these settings can be fixed at another value, or varied.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "Bi-ESN": ("BiESNClassifier", {"hidden_size": 256}),
    "Bi-ESN-Att": ("BiESNAttentionClassifier", {"hidden_size": 128}),
    "Bi-GRU": ("BiGRUClassifier", {"hidden_size": 32}),
    "Mean embedding": ("MeanEmbeddingClassifier", {}),
    "TF-IDF + SVM": ("TfidfClassifier", {}),
}


class Factor(NamedTuple):
    title: str
    levels: tuple[Any, ...]  # a sensible first try, where the corpus does not decide it
    caution: str = ""


FACTORS = {
    "spectral_radius": Factor("Spectral radius", (0, 0.5, 0.9, 1.5, 3)),
    "input_scaling": Factor("Input scaling", (0.1, 1, 3, 10)),
    "leak_rate": Factor("Leak rate", (0.03, 0.1, 0.3, 1)),
    "hidden_size": Factor("Hidden size (units each way)", (16, 64, 256)),
    "topology": Factor("Topology", tuple(TOPOLOGIES)),
    "direction": Factor("Direction", ("both", "forward", "backward"), "One direction has half the features of both."),
    "pooling": Factor("Pooling", ("final", "mean", "max")),
    "embeddings": Factor("Embeddings", ("minilm", "random")),
    "training_size": Factor("Training-set size (rows)", (), "Each seed draws its own rows."),
    "word_order": Factor("Word order", ("as written", "shuffled"), "Both fitted and scored texts are shuffled."),
    "encoder": Factor(
        "Frozen or trained", ("frozen", "trained"), "Both start alike. A narrow frozen GRU is weak: vary the size too."
    ),
}


def title(name: str) -> str:
    return FACTORS[name].title if name in FACTORS else name.replace("_", " ").capitalize()


def defaults(model: str) -> dict[str, Any]:
    """Every factor of a model with its base value: the usual factors, and then the classifier's other arguments."""
    check_choice("The model", model, MODELS)
    kind, base = MODELS[model]
    own = getattr(lib, kind)(**base).get_params(deep=False) | {"training_size": None, "word_order": "as written"}
    if "frozen" in own:
        own["encoder"] = "trained"
    return {name: own[name] for name in [*FACTORS, *own] if name in own.keys() - {"frozen", "random_state", "device"}}


def build(model: str, settings: dict[str, Any], seed: int) -> Any:
    """The unfitted classifier for a value of each factor. A wrong value is refused here, before anything is run."""
    arguments = dict(settings)
    check_choice("word_order", arguments.pop("word_order"), FACTORS["word_order"].levels)
    if (rows := arguments.pop("training_size")) is not None:
        check_count("training_size", rows, least=2)
    if "embeddings" in arguments:
        check_embeddings(arguments["embeddings"])
    if "encoder" in arguments:
        check_choice("encoder", arguments["encoder"], FACTORS["encoder"].levels)
        arguments["frozen"] = arguments.pop("encoder") == "frozen"
    classifier = getattr(lib, MODELS[model][0])(**arguments)
    if hasattr(classifier, "random_state"):
        classifier.set_params(random_state=seed)
    classifier._check_settings()
    return classifier


def is_random(model: str, settings: dict[str, Any]) -> bool:
    """Whether the seed makes any difference."""
    return model.startswith("Bi-") or settings["training_size"] is not None or settings["word_order"] == "shuffled"
