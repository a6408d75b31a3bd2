"""Your own torch module in place of equation 1: running it, checking it, and building it again from a saved model."""

import copy
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lib.hred.encoders import sentence_vectors
from lib.hred.fast import first_places, read_groups

WEIGHTS_PREFIX = "encoder.sentence.module."  # of the names that the module's weights have in the whole network


class CustomEncoder(nn.Module):
    """A copy of a module that maps (sentences, words, E) to (sentences, words, `width`).

    Each call gives it sentences of one length, so it never sees padding.
    """

    @torch.no_grad()
    def __init__(self, module: nn.Module, embedding_size: int) -> None:
        super().__init__()
        self.module, self.name = copy.deepcopy(module).cpu().eval(), type(module).__name__
        for layer in self.module.modules():
            if isinstance(layer, nn.RNNBase):  # on a GPU these have a gradient only in training mode
                layer.train().dropout = 0.0
            if loose := [name for name, value in vars(layer).items() if isinstance(value, Tensor | np.ndarray)]:
                raise ValueError(
                    f"{self.name} keeps {loose[0]} as a plain attribute, which torch neither saves nor moves. "
                    "Make it an nn.Parameter, or use register_buffer."
                )
        self.example = torch.arange(2.0 * 5 * embedding_size).square().sin().view(2, 5, embedding_size)
        self.width = 0  # until the first call tells
        together = self._states(self.example)
        self.width = together.shape[2]
        alone = torch.cat([self._states(sentence[None]) for sentence in self.example])
        if not _alike(together, alone):
            raise ValueError(
                f"{self.name} gives a sentence other states alone than beside another. Its input is (sentences, "
                "words, features): torch's layers need batch_first=True. It must keep no state and add no noise."
            )

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        first = first_places(lengths, embedded.shape[1])
        groups = [first[lengths == size, None] + np.arange(size) for size in np.unique(lengths[lengths > 0])]
        words = read_groups(self._states, embedded, groups)
        return words, sentence_vectors(words, lengths)

    def identity(self) -> dict[str, Any]:
        """Its class, the constructor's arguments that it keeps as plain attributes, and the shapes of its weights."""
        arguments = {}
        for name in inspect.signature(type(self.module)).parameters:
            with suppress(AttributeError, TypeError):
                value = getattr(self.module, name)
                arguments[name] = json.loads(json.dumps(value.item() if isinstance(value, np.generic) else value))
        shapes = {name: list(weights.shape) for name, weights in self.module.state_dict().items()}
        return {"class": self.name, "arguments": arguments, "shapes": shapes}

    @torch.no_grad()
    def sample(self) -> list[float]:
        """Some of its states for a fixed input. Code is never stored, so these show whether it has changed."""
        states = copy.deepcopy(self).cpu()._states(self.example).flatten()
        return states[np.linspace(0, len(states) - 1, 64).astype(int)].tolist()

    def check_sample(self, stored: list[float]) -> None:
        if not _alike(torch.tensor(self.sample()), torch.tensor(stored)):
            raise ValueError(f"With the stored weights, {self.name} no longer gives the states that it gave.")

    def _states(self, sentences: Tensor) -> Tensor:
        given = tuple(sentences.shape)
        try:
            states = self.module(sentences.clone())  # it may work in place
        except (RuntimeError, TypeError, ValueError, IndexError) as error:
            raise ValueError(f"{self.name} failed on (sentences, words, embedding_size) = {given}: {error}") from error
        shape = tuple(states.shape) if isinstance(states, Tensor) else ()
        if len(shape) != 3 or not shape[2] or shape != (*given[:2], self.width or shape[2]):
            raise ValueError(
                f"{self.name} was given {given}, and must return a tensor with a state for each word: "
                f"({given[0]}, {given[1]}, {self.width or 'any width'}). It returned {shape or type(states).__name__}."
            )
        if not states.isfinite().all() and sentences.isfinite().all():  # else training has diverged, and says so
            raise ValueError(f"{self.name} returned states that are NaN or infinite.")
        return states.to(sentences.dtype)


def rebuilt(make: Callable[..., nn.Module], description: dict[str, Any], weights: dict[str, Tensor]) -> CustomEncoder:
    """From its class, a saved summariser's description, and that summariser's weights."""
    stored = description["sentence_encoder"]
    try:
        with torch.random.fork_rng(devices=[]):  # a constructor draws weights, which are then replaced
            module = make(**stored["arguments"])
        module.load_state_dict({name: weights[WEIGHTS_PREFIX + name] for name in stored["shapes"]})
        custom = CustomEncoder(module, description["settings"]["embedding_size"])
        custom.check_sample(stored["sample"])
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(
            f"{stored['class']} cannot be built again from the arguments {stored['arguments']}: {error}\n"
            "An argument is saved if it is a number, a string or a list, and is kept as an attribute of the same "
            f"name. Otherwise give load_model, in classes, a function called {stored['class']} that builds the module."
        ) from error
    return custom


def _alike(first: Tensor, second: Tensor) -> bool:
    """Equal but for rounding, whatever their scale."""
    return bool(abs(first - second).max() <= 1e-3 * abs(second).max())
