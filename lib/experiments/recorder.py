"""Carrying out an experiment: each run is done once, on one thread, and recorded as it ends."""

import sys
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from pathlib import Path

from lib.corpora import corpus
from lib.evaluation.store import Record, Store
from lib.evaluation.workers import Workers, one_thread
from lib.experiments.runs import Run, execute
from lib.experiments.summary_runs import SummaryRun, execute_summary_run

REPORTED = {
    "accuracy": "{:.1f}%",
    "perplexity": "perplexity {:.1f}",
    "rouge1": "ROUGE-1 {:.1f}",
    "seconds": "in {:.1f} s",
}


class Recorder:
    """Call it with a run to get that run's record, from the file if it is there.

    `jobs` local processes, or the workers of the Dask cluster at `scheduler`, share the runs given to `each`.
    Only this process writes records.
    """

    def __init__(
        self, folder: Path, name: str, device: str = "cpu", jobs: int = 1, scheduler: str | None = None
    ) -> None:
        self.folder, self.device, self.workers = folder, device, Workers(jobs, scheduler)
        self.store = Store(folder / f"{name}.jsonl")

    @property
    def path(self) -> Path:
        return self.store.path

    def beside(self, name: str) -> "Recorder":
        other = copy(self)
        other.store = Store(self.folder / f"{name}.jsonl")
        return other

    def records(self, on: str) -> list[Record]:
        """The records so far on one corpus, which must have been made on this machine's copy of it."""
        found = [record for record in self.store.refresh().values() if record["run"]["corpus"] == on]
        if {record["data"]["fingerprint"] for record in found} - {corpus(on).fingerprint}:
            raise ValueError(
                f"The records in {self.path} come from another copy of {on}. "
                "Keep the two apart: give a new folder with --out."
            )
        return found

    def __call__(self, run: Run | SummaryRun, wait: bool = True) -> Record:
        """Processes share an experiment: one that finds a run under way waits for it, or else raises `Timeout`."""
        if not wait and run.key not in self.store.refresh():
            with self.store.claim(run.key):
                pass
        return self.each([run])[0]

    def each(self, runs: Sequence[Run | SummaryRun]) -> list[Record]:
        """The records of runs that do not depend on each other."""
        done = {record["key"] for name in {run.corpus for run in runs} for record in self.records(name)}
        tasks = {run.key: self._task(run) for run in runs if run.key not in done}
        if len(tasks) > 1:
            print(f"{self.path.stem}: {len(tasks)} runs to do", file=sys.stderr)
        for record in self.workers.fill(self.store, tasks):
            scores = record["results"]
            figures = (form.format(scores[name]) for name, form in REPORTED.items() if name in scores)
            print("{corpus}, {label}, seed {seed}:".format(**record["run"]), *figures, file=sys.stderr)
        return [self.store.records[run.key] for run in runs]

    def _task(self, run: Run | SummaryRun) -> Callable[[], Record]:
        return partial(_carry_out, run, self.device, corpus(run.corpus).fingerprint)


def _carry_out(run: Run | SummaryRun, device: str, fingerprint: str) -> Record:
    with one_thread():
        corpus(run.corpus, fingerprint)
        return execute_summary_run(run, device) if isinstance(run, SummaryRun) else execute(run, device)
