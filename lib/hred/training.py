"""The training loop. Its whole state fits in a checkpoint, so a run can stop anywhere and go on unchanged."""

import copy
import math
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils import clip_grad_norm_

from lib.hred.batches import PAD, UNKNOWN, Examples
from lib.hred.checkpoints import claimed, read_checkpoint, write_checkpoint
from lib.hred.monitor import Monitor
from lib.hred.network import HRED
from lib.hred.settings import Settings
from lib.progress import track

WORD_KINDS = ("starts", "continues", "absent")
SAVE_EVERY = 30  # seconds


class Trainer:
    """`network` takes the steps. `average` follows it, and is the one that is validated and kept."""

    def __init__(self, network: HRED, train: Examples, validation: Examples | None, device: str) -> None:
        s = self.settings = network.settings
        self.average = (copy.deepcopy(network) if s.averaging else network).to(device)
        self.network, self.train, self.validation, self.device = network.to(device), train, validation, device
        self.trained, self.averaged = _trained(network), _trained(self.average)
        self.optimizer: torch.optim.Optimizer
        if s.optimizer == "adam":
            self.optimizer = torch.optim.Adam(self.trained, s.learning_rate, fused=True)
        else:
            self.optimizer = torch.optim.Adagrad(self.trained, s.learning_rate, initial_accumulator_value=0.1)
        self.monitor = Monitor(network)
        self.updates, self.articles, self.seconds = 0, 0, 0.0
        per_epoch = math.ceil(len(train.usable) / s.batch_size)
        epochs = s.epochs or np.clip(math.ceil(1000 / per_epoch), 1, 30)
        self.coverage_from = math.ceil(round(epochs * per_epoch, 6))
        self.total = self.coverage_from + math.ceil(round(s.coverage_epochs * per_epoch, 6))

    def run(self, checkpoint: Path | None = None) -> Iterator[None]:
        """Train to the end, pausing whenever the monitor has a new row."""
        with claimed(checkpoint) if checkpoint else nullcontext():
            if checkpoint and checkpoint.exists():
                self._resume(checkpoint)
            elif checkpoint:
                self._save(checkpoint)  # so that a bad path fails now
            if self.updates < self.total:
                yield from self._train(checkpoint)
            elif self.monitor.rows and self.monitor.rows[-1]["update"] == self.total:
                self._validate()  # the run that finished may have had no validation data
            else:
                self._record(whole=False)

    def _train(self, checkpoint: Path | None) -> Iterator[None]:
        s = self.settings
        batches = (rows for epoch in count() for rows in self.train.epoch(epoch, s.batch_size, s.random_state))
        saved = time.monotonic()
        for rows in track(islice(batches, self.updates, self.total), "Training", self.total - self.updates):
            self.update(rows)
            whole, last = self.updates % s.record_every == 0, self.updates == self.total
            if recorded := whole or last or self._validates(self.updates):
                self._record(whole)
            if checkpoint and (last or (time.monotonic() - saved > SAVE_EVERY)):
                self._save(checkpoint)
                saved = time.monotonic()
            if recorded:
                yield

    def update(self, rows: np.ndarray) -> None:
        started, s = time.process_time(), self.settings
        self.network.covering = self.average.covering = self.updates >= self.coverage_from
        batch = self.train.batch(rows, self.device)
        loss, surprise = self.network.loss(batch)
        self.optimizer.zero_grad()
        loss.backward()
        self.updates, self.articles = self.updates + 1, self.articles + len(rows)
        if self.updates == 1 or self._validates(self.updates):
            self.monitor.look(self.updates)
        clip_grad_norm_(self.trained, s.clip, foreach=True)
        self.optimizer.step()
        if s.averaging:  # over a short span at first, so that the start is soon forgotten
            with torch.no_grad():
                torch._foreach_lerp_(self.averaged, self.trained, max(1 - s.averaging, 10 / (self.updates + 9)))
        self.monitor.add(surprise, len(batch.steps))
        self.seconds += time.process_time() - started

    def _validates(self, update: int) -> bool:
        return update % self.settings.validate_every == 0 or update == self.total

    def _record(self, whole: bool) -> None:
        known = {"update": self.updates, "articles": self.articles, "seconds": self.seconds}
        self.monitor.row(whole, **known)
        self._validate()

    def _validate(self) -> None:
        if self.validation and self._validates(self.updates):
            found = surprises(self.average, self.validation, self.device)
            self.monitor.rows[-1]["validation_perplexity"] = perplexity(found)

    def _identity(self) -> dict[str, object]:
        """What must not change between a run and its continuation."""
        free = ("epochs", "coverage_epochs", "validate_every")
        fixed = {name: value for name, value in asdict(self.settings).items() if name not in free}
        data = {"training data": self.train, "validation data": self.validation}
        fixed["sentence_encoder"] = self.network.custom.identity() if self.network.custom else None
        return fixed | {name: examples.texts.fingerprint for name, examples in data.items() if examples}

    def _save(self, path: Path) -> None:
        if not self.network.embeddings.isfinite().all():
            raise ValueError(f"Training diverged by update {self.updates}. Choose a smaller learning_rate.")
        moments = {
            f"{n}.{name}": t for n, own in self.optimizer.state_dict()["state"].items() for name, t in own.items()
        }
        facts: dict[str, object] = {"identity": self._identity(), "done": [self.updates, self.articles, self.seconds]}
        facts |= {"plain": min(self.updates, self.coverage_from)}  # updates without coverage
        facts |= {"rows": self.monitor.rows, "histograms": self.monitor.histograms}
        if self.network.custom:
            facts["sample"] = self.network.custom.sample()
        networks = {"network": self.network.state_dict(), "average": self.average.state_dict()}
        write_checkpoint(path, facts, networks | {"optimizer": moments, "monitor": self.monitor.tensors})

    def _resume(self, path: Path) -> None:
        facts, groups = read_checkpoint(path)
        remedy = "Name another checkpoint, or delete this one to start again."
        theirs = asdict(Settings()) | {"sentence_encoder": None} | facts["identity"]  # older ones lack some
        if other := [name for name, value in self._identity().items() if theirs.get(name, value) != value]:
            if any(name.endswith("data") for name in other):  # the first release gave the news in its files' order
                remedy += ' If it was on the published news, try load_dataset("cnn_dailymail", shuffle=False).'
            raise ValueError(f"{path} is from a run that differs in {' and '.join(other)}. {remedy}")
        self.updates, self.articles, self.seconds = facts["done"]
        if self.updates > self.total or facts["plain"] != min(self.updates, self.coverage_from):
            raise ValueError(f"{path} has gone past these epochs, or began coverage at another point. {remedy}")
        self.network.load_state_dict(groups["network"])
        if self.network.custom:
            self.network.custom.check_sample(facts["sample"])
        self.average.load_state_dict(groups["average"])
        self.network.covering = self.average.covering = self.updates > self.coverage_from
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, tensor in groups.get("optimizer", {}).items():
            number, _, name = key.partition(".")
            state.setdefault(int(number), {})[name] = tensor
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        self.monitor.rows, self.monitor.histograms = facts["rows"], facts["histograms"]
        self.monitor.tensors = {name: tensor.to(self.device) for name, tensor in groups["monitor"].items()}


def _trained(network: HRED) -> list[torch.Tensor]:
    return [weights for weights in network.parameters() if weights.requires_grad]


@torch.no_grad()
def surprises(network: HRED, examples: Examples, device: str, by_kind: bool = False) -> np.ndarray:
    """(rows, 2): each summary's total -log P and its number of words, STOP included. Empty rows have zeros.

    With `by_kind`, (rows, 3, 2): the same for each kind of word.
    """
    found = np.zeros((len(examples.texts), len(WORD_KINDS) if by_kind else 1, 2))
    for rows in track(examples.by_length(examples.usable, 32 if device == "cpu" else 128), "Scoring"):
        batch = examples.batch(rows, device)
        counted = word_kinds(batch.source, batch.target) if by_kind else batch.target[:, None] != PAD
        surprise = -network(batch)[0][:, None] * counted
        found[rows] = torch.stack([surprise.sum(2), counted.sum(2)], 2).cpu().numpy()
    return found if by_kind else found[:, 0]


def word_kinds(source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """(B, 3, T): whether each target word starts a copied span, continues one, or is absent from the article.

    It continues one if the article has it after the same word as the summary does. STOP is absent; padding is none.
    """
    real = target != PAD
    same = (target[..., None] == source[:, None]) & (real & (target != UNKNOWN))[..., None]  # (B, T, K)
    present, continues = same.any(2), torch.zeros_like(real)
    continues[:, 1:] = (same[:, 1:, 1:] & same[:, :-1, :-1]).any(2)
    return torch.stack([present & ~continues, continues, real & ~present], 1)


def perplexity(surprises: np.ndarray) -> float:
    surprise, words = surprises.sum(0)
    return math.exp(surprise / words)
