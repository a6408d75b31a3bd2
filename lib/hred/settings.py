"""All that can be set: the model and its training, the two presets, and the search for a summary."""

from dataclasses import asdict, dataclass, fields, replace
from difflib import get_close_matches
from numbers import Integral
from typing import Any, TypeVar

from lib.support.checks import check_choice, check_count, check_number

ENCODERS = ("trained", "random", "identity", "esn")  # the paper's
ALL_ENCODERS = (*ENCODERS, "delay")
ADDED_LATER = ("continuation",)  # settings that the first release lacked

# Beyond these a job could only hang or overflow. Whether a smaller one fits in memory is checked by `fit`.
MOST = {
    **dict.fromkeys(["encoder_size", "decoder_size", "embedding_size", "epochs", "coverage_epochs"], 10**6),
    **dict.fromkeys(["vocabulary_size", "article_tokens", "summary_tokens", "batch_size"], 10**12),
    **dict.fromkeys(["min_length", "max_length"], 10_000),
    "beam_size": 1000,
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults are the `study` preset. `Summarizer` describes each."""

    encoder: str = "random"
    encoder_size: int = 64
    decoder_size: int = 64
    embedding_size: int = 64
    vocabulary_size: int = 10_000
    attention: str = "bilinear"
    copying: bool = True
    continuation: bool = False
    sentence_attention: bool = True
    document_encoder: bool = True
    frozen_embeddings: bool = False
    spectral_radius: float | None = 0.9
    input_scaling: float = 1.0
    leak_rate: float = 1.0
    identity_bias: float = 0.0
    article_tokens: int = 400
    summary_tokens: int = 100

    epochs: float | None = None
    coverage_epochs: float = 0.0
    coverage_weight: float = 1.0
    optimizer: str = "adam"
    learning_rate: float = 4e-3
    batch_size: int = 16
    clip: float = 2.0
    averaging: float = 0.995
    record_every: int = 100
    validate_every: int = 500
    random_state: int = 0

    def __post_init__(self) -> None:
        check_choice("encoder", self.encoder, ALL_ENCODERS)
        check_choice("attention", self.attention, ("bilinear", "additive"))
        check_choice("optimizer", self.optimizer, ("adam", "adagrad"))
        _check_fields(self, least={"vocabulary_size": 5, "random_state": 0})
        for name in ("learning_rate", "clip"):
            check_number(name, getattr(self, name))
        for name in ("identity_bias", "coverage_epochs", "coverage_weight"):
            check_number(name, getattr(self, name), zero=True)
        # Single precision overflows sooner in a delay line, where no tanh bounds the word's own half of the state.
        check_number("input_scaling", self.input_scaling, most=1e6 if self.encoder == "delay" else 1e37)
        check_number("leak_rate", self.leak_rate, most=1)
        check_number("averaging", self.averaging, zero=True, most=0.9999)
        if self.epochs is not None:
            check_number("epochs", self.epochs)
        if self.spectral_radius is not None:
            check_number("spectral_radius", self.spectral_radius, zero=True, most=1e6)

    def stored(self) -> dict[str, Any]:
        """As a dict, without the later settings that are at their default, so that older keys and files still match."""
        unused = [name for name in ADDED_LATER if getattr(self, name) == getattr(Settings, name)]
        return {name: value for name, value in asdict(self).items() if name not in unused}


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """The defaults are the paper's. `Summarizer.summarize` describes each."""

    beam_size: int = 4
    min_length: int = 35
    max_length: int = 120
    length_penalty: float = 1.0
    block_trigrams: bool = False
    ban_unknown: bool = False

    def __post_init__(self) -> None:
        _check_fields(self, least={"min_length": 0})
        check_number("length_penalty", self.length_penalty, zero=True, most=10)
        if self.min_length > self.max_length:
            raise ValueError(f"min_length={self.min_length} is above max_length={self.max_length}.")

    def adjusted(self, changes: dict[str, Any]) -> "Decoding":
        """With these changes. If only one of the two lengths is given, the other makes way for it."""
        least, most = changes.get("min_length"), changes.get("max_length")
        if least is None and isinstance(most, Integral):
            changes = {"min_length": min(self.min_length, max(1, int(most)))} | changes
        if most is None and isinstance(least, Integral):
            changes = {"max_length": max(self.max_length, int(least))} | changes
        return changed(self, changes)


S = TypeVar("S", Settings, Decoding)


def changed(settings: S, changes: dict[str, Any]) -> S:
    """Like `dataclasses.replace`, with a better answer to a misspelt name."""
    names = [field.name for field in fields(settings)]
    for name in changes.keys() - names:
        close = get_close_matches(name, names, 1)
        hint = f"Did you mean {close[0]}?" if close else f"There are {', '.join(names)}."
        raise TypeError(f"There is no setting {name!r}. {hint}")
    return replace(settings, **changes)


def _check_fields(settings: Any, least: dict[str, int]) -> None:
    """Counts, switches and upper limits."""
    for field in fields(settings):
        value = getattr(settings, field.name)
        if hasattr(value, "item") and getattr(value, "size", 0) == 1:  # torch and JSON refuse NumPy's numbers
            value = value.item()
            object.__setattr__(settings, field.name, value)
        if field.type is int:
            check_count(field.name, value, least.get(field.name, 1))
        if field.type is bool and not isinstance(value, bool):
            raise ValueError(f"{field.name} must be True or False; got {value!r}.")
        if field.name in MOST and isinstance(value, int | float) and value > MOST[field.name]:
            raise ValueError(f"{field.name} must be at most {MOST[field.name]:,}; got {value:,}.")


PRESETS = {
    "study": Settings(),
    "paper": Settings(
        encoder_size=256,
        decoder_size=256,
        embedding_size=128,
        vocabulary_size=50_000,
        attention="additive",
        epochs=12,
        optimizer="adagrad",
        learning_rate=0.15,
        batch_size=8,
        averaging=0,
        validate_every=5000,
    ),
}
