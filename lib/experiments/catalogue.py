"""Every experiment, under the name that `untrained run` and `load_results` know it by."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lib.experiments.beyond import continuation, ladder, radius, readouts
from lib.experiments.di_sarli import bi_esn
from lib.experiments.di_sarli import runs as di_sarli
from lib.experiments.pilault import runs as pilault
from lib.experiments.recorder import Recorder
from lib.experiments.records import results_folder
from lib.support.checks import check_choice

Experiment = Callable[[Recorder], None]


def _described(experiment: Experiment, description: str) -> Experiment:
    experiment.__doc__ = description
    return experiment


def _table(corpus: str, tuned_on: str) -> Experiment:
    description = f"The paper's four models on {corpus.upper()}, with settings searched on {tuned_on.upper()}."
    return _described(partial(di_sarli.table, corpus=corpus, tuned_on=tuned_on), description)


def _frontier(corpus: str) -> Experiment:
    return _described(partial(di_sarli.frontier, corpus=corpus), f"Accuracy against training time on {corpus.upper()}.")


EXPERIMENTS: dict[str, Experiment] = {
    "defaults": bi_esn.defaults,
    "trec-radius-scaling": bi_esn.radius_scaling,
    "trec-sliders": bi_esn.sliders,
    "trec-sizes": bi_esn.sizes,
    "trec-controls": bi_esn.controls,
    "trec-headline": bi_esn.headline,
    "trec-table": _table("trec", "trec"),
    "trec-frozen-gru": di_sarli.frozen_gru,
    "trec-random-encoders": di_sarli.random_encoders,
    "trec-contextual": di_sarli.contextual,
    "trec-frontier": _frontier("trec"),
    "sms-table": _table("sms", "sms"),
    "sms-transferred": _table("sms", "trec"),
    "sms-baselines": di_sarli.sms_baselines,
    "sms-frontier": _frontier("sms"),
    "snli-table": _table("snli", "snli"),
    "snli-transferred": _table("snli", "trec"),
    "snli-controls": di_sarli.snli_controls,
    "snli-sizes": di_sarli.snli_sizes,
    "transfer-matrix": di_sarli.transfer,
    "readouts": readouts.readouts,
    "tasks-ladder": ladder.ladder,
    "tasks-width": ladder.width,
    "tasks-race": ladder.race,
    "radius-maps": radius.maps,
    "radius-reviews": radius.reviews,
    "news-learning-rates": pilault.learning_rates,
    "news-table": pilault.table,
    "news-rouge": pilault.table_rouge,
    "news-longer": pilault.longer,
    "news-sizes": pilault.sizes,
    "news-wide-rates": pilault.wide_rates,
    "news-ablations": pilault.ablations,
    "news-paper": pilault.full_size,
    "news-delay": continuation.delay_line,
    "news-continuation": continuation.table,
    "news-probes": continuation.probes,
    "news-widths": continuation.widths,
    "news-removal": continuation.removal,
    "news-best": continuation.best,
}


def run_experiment(
    name: str,
    folder: str | os.PathLike | None = None,
    device: str = "cpu",
    *,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Path:
    """Do an experiment's missing runs, in `jobs` processes or on a Dask cluster, and return the file of its records."""
    check_choice("The experiment", name, EXPERIMENTS)
    recorder = Recorder(Path(folder or results_folder()), name, device, jobs, scheduler)
    EXPERIMENTS[name](recorder)
    return recorder.path
