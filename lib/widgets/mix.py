"""The parts of the frozen mix, live."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from lib import plots
from lib.classifiers.frozen import READOUTS
from lib.corpora import load_dataset
from lib.evaluation.intervals import GAP, Estimate, interval
from lib.experiments.live import Live
from lib.experiments.live_mix import LiveMix
from lib.plots import Picture, html
from lib.widgets import controls
from lib.widgets.panel import Panel, Values

TASKS = ("trec", "trec-fine", "sms", "mr", "subj", "banking77", "r8", "sick", "snli")
SWITCHES = {
    "reservoir": "Reservoir",
    "mean": "Mean vector",
    "ngrams": "N-grams",
    "maximum": "Maximum",
    "alignment": "Alignment",
}
REFERENCE, SHOWN_TRIES = "the reservoir under a ridge", 6


class MixPanel(Panel):
    """Switch the parts on and off, on `live`'s corpus or another of the nine, which is fetched when it is chosen."""

    def __init__(self, live: Live) -> None:
        self.live = live
        self._mix = lru_cache(2)(self._prepare)
        self._tries: dict[tuple[str, str], Estimate] = {}  # by task and name, with the latest last
        settings = {
            "task": controls.menu("Task", dict.fromkeys([live.data.name, *TASKS])),
            "readout": controls.menu("Readout", READOUTS),
            **{name: controls.switch(label, name in ("reservoir", "ngrams")) for name, label in SWITCHES.items()},
        }
        super().__init__(settings, {}, live.notices)

    def compute(self, **settings: Any) -> tuple[str, float, Estimate]:
        """The choice's name, its accuracy, and its gain over the reservoir."""
        mix, reference = self._mix(settings["task"])
        switches = [name for name in mix.kernels if settings[name]]
        right = mix.right(switches, settings["readout"])
        name = " + ".join(SWITCHES[name] for name in switches).capitalize()
        return f"{name}, {settings['readout']}", right.mean(), interval(right - reference, GAP)

    def show(self, result: tuple[str, float, Estimate], settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        (name, accuracy, gain), task = result, settings["task"]
        mix, _ = self._mix(task)
        for switch in SWITCHES:  # single texts have no alignment, and pairs no maximum
            self.settings[switch].disabled = switch not in mix.kernels
        self._tries.pop((task, name), None)
        self._tries[task, name] = gain
        tries = pd.DataFrame(self._tries, Estimate._fields)[task].T.rename_axis("label").tail(SHOWN_TRIES)
        caption = f"Lines: paired 95% intervals. {mix.live.source}; one seed; equal shares."
        picture = plots.points(
            tries, "mean", zero=True, xlabel=f"Points ahead of {REFERENCE}", caption=caption, height=2.9
        )
        summary = html.note(
            f"That is {gain} points against {REFERENCE}.", f"{name}: validation accuracy {accuracy:.1%}."
        )
        return picture, summary, ""

    def _prepare(self, task: str) -> tuple[LiveMix, np.ndarray]:
        mix = LiveMix(self.live if task == self.live.data.name else replace(self.live, data=load_dataset(task)))
        return mix, mix.right(["reservoir"], "ridge")
