"""Carrying out an experiment: each run is done once, on one thread, and recorded as it ends."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from lib.classifiers import BiESNClassifier, BiGRUClassifier
from lib.experiments.runs import Run, corpus, execute
from lib.experiments.store import Record, add_record, read_records
from lib.experiments.summary_runs import SummaryRun, execute_summary_run

REPORTED = {
    "accuracy": "{:.1f}%",
    "perplexity": "perplexity {:.1f}",
    "rouge1": "ROUGE-1 {:.1f}",
    "seconds": "in {:.1f} s",
}


class Recorder:
    """Call it with a run to get that run's record, from the file if it is there."""

    def __init__(self, folder: Path, name: str, device: str = "cpu") -> None:
        self.folder, self.path, self.device = folder, folder / f"{name}.jsonl", device

    def beside(self, name: str) -> "Recorder":
        return Recorder(self.folder, name, self.device)

    def records(self, on: str) -> list[Record]:
        """The records so far on one corpus, which must have been made on this machine's copy of it."""
        found = [record for record in read_records(self.path) if record["run"]["corpus"] == on]
        if {record["data"]["fingerprint"] for record in found} - {corpus(on).fingerprint}:
            raise ValueError(
                f"The records in {self.path} come from another copy of {on}. "
                "Keep the two apart: give a new folder with --out."
            )
        return found

    def __call__(self, run: Run | SummaryRun, wait: bool = True) -> Record:
        """Processes share an experiment: one that finds a run under way waits for it, or else raises `Timeout`."""
        if done := self._done(run):
            return done
        claim = self.folder / ".claims" / f"{self.path.stem}-{run.key}.lock"
        with FileLock(claim, blocking=wait):
            return self._done(run) or self._execute(run)

    def each(self, runs: Sequence[Run | SummaryRun]) -> list[Record]:
        """The records of runs that do not depend on each other, doing first those that no other process has begun."""
        for run in runs:
            with suppress(Timeout):
                self(run, wait=False)
        return [self(run) for run in runs]

    def _done(self, run: Run | SummaryRun) -> Record | None:
        return next((record for record in self.records(run.corpus) if record["key"] == run.key), None)

    def _execute(self, run: Run | SummaryRun) -> Record:
        with _one_thread():
            if isinstance(run, SummaryRun):
                record = execute_summary_run(run, self.device)
            else:
                # Neither loading the compiled kernel nor waking torch is part of a model's training time.
                BiESNClassifier(hidden_size=2, embeddings="random").fit(["a", "b"], [0, 1])
                BiGRUClassifier(hidden_size=2, embeddings="random", max_epochs=1, patience=None).fit(["a", "b"], [0, 1])
                record = execute(run, self.device)
        add_record(self.path, record)
        figures = (form.format(record["results"][name]) for name, form in REPORTED.items() if name in record["results"])
        print(f"{run.corpus}, {run.label}, seed {run.seed}: {' '.join(figures)}", file=sys.stderr)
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
