"""Carrying out an experiment: each run is done once, on one thread, and recorded as it ends."""

import platform
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial
from pathlib import Path

import torch
from filelock import BaseFileLock, FileLock, Timeout
from threadpoolctl import threadpool_limits

from lib.classifiers import BiESNClassifier, BiGRUClassifier
from lib.experiments.runs import Run, corpus, execute
from lib.experiments.store import Record, add_record, read_records
from lib.experiments.summary_runs import SummaryRun, execute_summary_run
from lib.experiments.workers import Workers

REPORTED = {
    "accuracy": "{:.1f}%",
    "perplexity": "perplexity {:.1f}",
    "rouge1": "ROUGE-1 {:.1f}",
    "seconds": "in {:.1f} s",
}
_ONE_AT_A_TIME = threading.Lock()  # a Dask worker may have threads, but the timer and thread limits are its process's


class Recorder:
    """Call it with a run to get that run's record, from the file if it is there.

    `jobs` local processes, or the workers of the Dask cluster at `scheduler`, share the runs given to `each`.
    Only this process writes records.
    """

    def __init__(
        self, folder: Path, name: str, device: str = "cpu", jobs: int = 1, scheduler: str | None = None
    ) -> None:
        self.folder, self.path, self.device = folder, folder / f"{name}.jsonl", device
        self.workers = Workers(jobs, scheduler)

    def beside(self, name: str) -> "Recorder":
        other = copy(self)
        other.path = self.folder / f"{name}.jsonl"
        return other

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
        with self._claim(run, wait):
            if not self._done(run):
                self.workers.share([self._task(run)], self._keep, alone=True)
        return self(run)

    def each(self, runs: Sequence[Run | SummaryRun]) -> list[Record]:
        """The records of runs that do not depend on each other, doing first those that no other process has begun."""
        missing = {run.key: run for run in runs if not self._done(run)}
        claims = {key: self._claim(run, wait=False) for key, run in missing.items()}

        def tasks() -> Iterator[Callable[[], Record]]:
            for key, run in missing.items():
                with suppress(Timeout):
                    claims[key].acquire()
                    if self._done(run):
                        claims[key].release()
                    else:
                        yield self._task(run)

        def keep(record: Record) -> None:
            self._keep(record)
            claims[record["key"]].release()

        try:
            if len(missing) > 1:
                print(f"{self.path.stem}: {len(missing)} runs to do", file=sys.stderr)
                self.workers.share(tasks(), keep)
        finally:
            for claim in claims.values():
                claim.release()
        return [self(run) for run in runs]

    def _done(self, run: Run | SummaryRun) -> Record | None:
        return next((record for record in self.records(run.corpus) if record["key"] == run.key), None)

    def _claim(self, run: Run | SummaryRun, wait: bool) -> BaseFileLock:
        # joblib asks for the next task in a thread of its own, so one thread takes a claim and another releases it.
        return FileLock(self.folder / ".claims" / f"{self.path.stem}-{run.key}.lock", blocking=wait, thread_local=False)

    def _task(self, run: Run | SummaryRun) -> Callable[[], Record]:
        return partial(_carry_out, run, self.device, corpus(run.corpus).fingerprint)

    def _keep(self, record: Record) -> None:
        add_record(self.path, record)
        figures = (form.format(record["results"][name]) for name, form in REPORTED.items() if name in record["results"])
        print("{corpus}, {label}, seed {seed}:".format(**record["run"]), *figures, file=sys.stderr)


def _carry_out(run: Run | SummaryRun, device: str, fingerprint: str) -> Record:
    with _ONE_AT_A_TIME, _one_thread():
        if corpus(run.corpus).fingerprint != fingerprint:
            raise ValueError(
                f"A worker on {platform.node()} has another copy of {run.corpus}. "
                "Give it the same files and package versions as this machine, and restart it."
            )
        if isinstance(run, SummaryRun):
            return execute_summary_run(run, device)
        # Neither loading the compiled kernel nor waking torch is part of a model's training time.
        BiESNClassifier(hidden_size=2, embeddings="random").fit(["a", "b"], [0, 1])
        BiGRUClassifier(hidden_size=2, embeddings="random", max_epochs=1, patience=None).fit(["a", "b"], [0, 1])
        return execute(run, device)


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
