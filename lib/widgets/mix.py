"""The parts of the frozen mix, live."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from lib import plots
from lib.classifiers.frozen import READOUTS
from lib.corpora import load_dataset
from lib.encoders import AlignmentEncoder
from lib.evaluation.intervals import GAP, Estimate, interval
from lib.experiments.live import Live
from lib.experiments.live_mix import LiveMix
from lib.plots import Picture, html
from lib.plots.mix import TRIES
from lib.text import load_embeddings
from lib.widgets import controls
from lib.widgets.panel import Panel, Values

TASKS = {
    "trec": "TREC",
    "trec-fine": "TREC, 50 classes",
    "sms": "SMS",
    "mr": "MR",
    "subj": "SUBJ",
    "banking77": "Banking77",
    "r8": "R8",
    "sick": "SICK",
    "snli": "SNLI",
}
SWITCHES = {"reservoir": "Reservoir", "mean": "Mean vector", "ngrams": "N-grams", "maximum": "Maximum"}
SWITCHES |= {"alignment": "Alignment"}
MOST_TOKENS = 30


class MixPanel(Panel):
    """Switch the parts on and off, on `live`'s corpus or another of the nine, which is fetched when it is chosen."""

    def __init__(self, live: Live) -> None:
        self.live = live
        self._mix = lru_cache(2)(self._prepare)
        self._tries: dict[str, dict[str, np.ndarray]] = {}  # by task, then by name, with the latest last
        tasks = {live.data.name: live.data.title} | {
            task: name for task, name in TASKS.items() if task != live.data.name
        }
        settings = {"task": controls.menu("Task", [(name, task) for task, name in tasks.items()])}
        settings["readout"] = controls.menu("Readout", READOUTS)
        settings |= {name: controls.switch(label, name in ("reservoir", "ngrams")) for name, label in SWITCHES.items()}
        super().__init__(settings, {}, live.notices)

    def _prepare(self, task: str) -> LiveMix:
        return LiveMix(self.live if task == self.live.data.name else replace(self.live, data=load_dataset(task)))

    def compute(self, **settings: Any) -> tuple[str, np.ndarray]:
        mix, readout = self._mix(task := settings["task"]), settings["readout"]
        if task not in self._tries:
            self._tries[task] = {_name(["reservoir"], "ridge"): mix.right(["reservoir"], "ridge")}
        switches = [name for name in mix.kernels if settings[name]]
        return _name(switches, readout), mix.right(switches, readout)

    def show(self, result: tuple[str, np.ndarray], settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        mix, tries, (name, right) = self._mix(settings["task"]), self._tries[settings["task"]], result
        for switch in SWITCHES:  # single texts have no alignment, and pairs no maximum
            self.settings[switch].disabled = switch not in mix.kernels
        first, reference = next(iter(tries.items()))
        if name != first:
            tries.pop(name, None)
            tries[name] = right
        shown = [first, *list(tries)[1:][1 - TRIES :]]
        gaps = [interval(tries[own] - reference, GAP) if own != first else Estimate(0, 0, 0) for own in shown]
        table = pd.DataFrame(gaps, shown).assign(accuracy=[100 * tries[own].mean() for own in shown])
        gap = "" if name == first else f"That is {gaps[-1]} points against the reservoir under a ridge."
        summary = html.note(gap, f"{name}: validation accuracy {right.mean():.1%}.")
        return plots.mix_tries(table, f"{mix.live.source}; one seed; equal shares."), summary, ""


def _name(switches: list[str], readout: str) -> str:
    return " + ".join(SWITCHES[name].lower() for name in switches).capitalize() + f", {readout}"


class AlignmentPanel(Panel):
    """How `AlignmentEncoder` matches a hypothesis's tokens with a premise's. Nothing is fitted."""

    FOLLOWS = True

    def __init__(self, live: Live) -> None:
        self.table = load_embeddings(live.embeddings)
        boxes = zip(("Premise", "Hypothesis"), live.example, strict=True)
        sharpness = controls.slider("Sharpness", (0, 1, 3, 5, 10, 20, 50), AlignmentEncoder.sharpness)
        super().__init__({"sharpness": sharpness}, {name: controls.text_box(name, text) for name, text in boxes})

    def compute(self, **settings: Any) -> AlignmentEncoder:
        return AlignmentEncoder(**settings)

    def show(self, result: AlignmentEncoder, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        texts = queries["Hypothesis"], queries["Premise"]
        tokens, others = map(self.table.tokenize, texts)
        if not all(0 < len(own) <= MOST_TOKENS for own in (tokens, others)):
            return plots.Picture(3.9, ""), html.note(f"Type 1 to {MOST_TOKENS} tokens in each box.", alert=True), ""
        vectors = self.table.embed(texts)
        caption = f"The two texts in the boxes; {self.table.name} embeddings; sharpness {result.sharpness:g}."
        return plots.alignment(tokens, others, *result.align(vectors[0], vectors[1]), caption), "", ""
