"""A grid of models and their settings. Each fit is stored as it ends, and is never computed again."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import fmean
from typing import Self

from lib.bench import export as exports
from lib.bench.grid import Grid
from lib.bench.stored import list_grids, remember_grid, reopen_grid
from lib.evaluation.identity import identity
from lib.evaluation.store import Record
from lib.evaluation.workers import Workers
from lib.progress import track


class Ablation(Grid):
    """A score on validation data for every combination of some factors' levels: accuracy, or a summariser's perplexity.

    Parameters
    ----------
    data : a corpus's name, a `Dataset`, or a table from `read_labelled`
        A table is split into three fifths to fit, a fifth to validate and a fifth to test.
    model : an estimator that reads strings, a `Summarizer`, a label such as "Bi-ESN", or a dict of these by name
        With a dict, the model is the first factor.
    factors : dict from a factor's name to its levels
        One or two of the model's parameters, or of its parts' under their short names; `training_size`; `word_order`
        ("as written", "shuffled"); and for the Bi-GRU `encoder` ("frozen", "trained").
        A model in a dict that lacks a factor has the same score at each level.
    seeds : a number of seeds, or the seeds themselves
        Each becomes every `random_state` in the model.
    rouge : bool or int
        Score a summariser by ROUGE too, on 500 articles or on as many as given.
    **fixed
        Other factors, held away from the model's own values.
    """

    stored = staticmethod(list_grids)
    reopen = classmethod(reopen_grid)
    plot, to_latex, code, export = exports.plot, exports.latex, property(exports.script), exports.write

    def run(self, jobs: int = 1, scheduler: str | None = None) -> Self:
        """Do the missing fits: here, in `jobs` processes, or on the Dask cluster at `scheduler`."""
        for _ in track(self.running(jobs, scheduler), "Ablation", len(self.missing)):
            pass
        return self

    def running(self, jobs: int = 1, scheduler: str | None = None) -> Iterator[Record]:
        """Yield the record of each fit as it ends."""
        workers = Workers(jobs, scheduler)
        self._plan()  # again, since what a reader's class refers to may have been edited
        if self.scored_on == "validation":
            remember_grid(self)
        fits = {fit.key: fit for fit in self.missing}

        def keep(record: Record) -> None:
            """A fit by other code than was planned must not be filed under the plan's key."""
            fit = fits[record["key"]]
            if record.pop("source") == self._library and identity(fit.model) == fit.identity:
                self._store.add(record)
            else:
                self.unstored[fit.key] = record

        rows = self.corpus or self.data  # a worker loads a named corpus itself, which spares sending it
        tasks = {key: partial(fit.execute, rows, self.data.fingerprint) for key, fit in fits.items()}
        yield from workers.fill(self._store, tasks, keep)

    @property
    def seconds_left(self) -> float:
        """A rough estimate, from each model's fits so far. Until it has one, a fit on a few rows is timed."""
        paces = defaultdict(list)  # seconds for each training row
        for fit in self.fits:
            if record := self.records.get(fit.key):
                paces[fit.label].append(record["results"]["seconds"] / record["data"]["fitted_rows"])
        seconds, rows = 0.0, len(self.data.before(self.scored_on))
        for fit in self.missing:
            if not paces[fit.label]:
                paces[fit.label].append(fit.pilot(self.data))
            seconds += fmean(paces[fit.label]) * (fit.training_size or rows)
        return seconds
