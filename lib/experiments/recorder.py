"""Carrying out an experiment: each run is done once, on one thread, and recorded as it ends."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from lib.classifiers import BiESNClassifier, BiGRUClassifier
from lib.experiments.runs import Run, corpus, execute
from lib.experiments.store import Record, add_record, read_records


class Recorder:
    """Call it with a run to get that run's record, from the file if it is there."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.path = folder, folder / f"{name}.jsonl"

    def beside(self, name: str) -> "Recorder":
        return Recorder(self.folder, name)

    def records(self, on: str) -> list[Record]:
        """The records so far on one corpus, which must have been made on this machine's copy of it."""
        found = [record for record in read_records(self.path) if record["run"]["corpus"] == on]
        if {record["data"]["fingerprint"] for record in found} - {corpus(on).fingerprint}:
            raise ValueError(
                f"The records in {self.path} come from another copy of {on}. "
                "Keep the two apart: give a new folder with --out."
            )
        return found

    def __call__(self, run: Run) -> Record:
        if done := [record for record in self.records(run.corpus) if record["key"] == run.key]:
            return done[0]
        with _one_thread():
            # Neither loading the compiled kernel nor waking torch is part of a model's training time.
            BiESNClassifier(hidden_size=2, embeddings="random").fit(["a", "b"], [0, 1])
            BiGRUClassifier(hidden_size=2, embeddings="random", max_epochs=1, patience=None).fit(["a", "b"], [0, 1])
            record = execute(run)
        add_record(self.path, record)
        accuracy, seconds = record["results"]["accuracy"], record["results"]["seconds"]
        print(f"{run.corpus}, {run.label}, seed {run.seed}: {accuracy:.1f}% in {seconds:.1f} s", file=sys.stderr)
        return record


@contextmanager
def _one_thread() -> Iterator[None]:
    """Times are then comparable between models, and experiments can run side by side."""
    threads = torch.get_num_threads()
    with threadpool_limits(1):
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
