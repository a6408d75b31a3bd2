"""What takes a live panel's place on a static page: sliders that turn the pages of pictures made beforehand."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from html import escape
from itertools import product
from pathlib import Path
from typing import Any

from lib import plots
from lib.experiments import load_results
from lib.experiments.live_summaries import example_articles, shipped_models
from lib.hred.settings import ENCODERS
from lib.plots import html
from lib.plots.explorer import explorer
from lib.plots.panels import Sweeps
from lib.progress import track
from lib.support.checks import spelled
from lib.widgets import DynamicsPanel

SLIDERS = {
    "spectral_radius": (0.0, 0.5, 0.9, 1.5, 3.0, 5.0),
    "input_scaling": (0.1, 0.3, 1.0, 3.0, 10.0, 30.0),
    "hidden_size": (16, 64, 256, 1000),
}
OPENING = {"spectral_radius": 0.9, "input_scaling": 1.0, "hidden_size": 256}


class StandIns:
    """Their pictures go into `folder`/pictures."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def of(self, code: str) -> str:
        """For the panel that a cell's code opens. Other panels keep their saved picture."""
        made = {"ClassifierPanel(": "classifier", "DynamicsPanel(": "dynamics", "ExplorerPanel(": "explorer"}
        return "".join(getattr(self, name) for call, name in made.items() if call in code)

    @cached_property
    def classifier(self) -> str:
        runs = load_results("trec-sliders")
        accuracy = runs.set_index(list(SLIDERS)).accuracy.sort_index()
        figure = Sweeps(accuracy, f"Recorded. {plots.source_of(runs)} Leak rate 1.")

        def frame(settings: dict[str, Any]) -> tuple[bytes, str]:
            found = f"Validation accuracy {accuracy[tuple(settings.values())]:.1f}%."
            return figure.showing(settings).png(), html.note(
                "Each curve moves one slider, and holds the others.", found
            )

        return self._flip_book("classifier", SLIDERS, frame, figure.description)

    @cached_property
    def dynamics(self) -> str:
        panel = DynamicsPanel("random")  # the one table that needs no download

        def frame(settings: dict[str, Any]) -> tuple[bytes, str]:
            settings |= {"leak_rate": 1.0}
            picture, summary, _ = panel.show(panel.compute(**settings), settings, sentence=sentence)
            return picture.png(), summary + html.note("The leak rate is 1.")

        sentence, stops = panel.queries["sentence"].value, SLIDERS | {"hidden_size": (16, 64, 256)}
        return self._flip_book("dynamics", stops, frame, plots.Dynamics().description)

    @cached_property
    def explorer(self) -> str:
        models, articles = shipped_models([*ENCODERS, "best-frozen"]), example_articles()
        options = "".join(f"<option>{escape(headline)}</option>" for headline in articles)
        views: list[str] = []
        for text in articles.values():
            traces = {name: model.trace(text)[0] for name, model in models.items()}
            views.append(f"<div{' hidden' * bool(views)}>{explorer(traces)}</div>")
        label = html.note("The shipped models wrote these summaries of our invented articles.", "Recorded.")
        return f'<div class="chooser">{label}<label>Article <select>{options}</select></label>{"".join(views)}</div>'

    def _flip_book(
        self,
        name: str,
        stops: Mapping[str, Sequence[float]],
        frame: Callable[[dict[str, Any]], tuple[bytes, str]],
        description: str,
    ) -> str:
        """The frames are numbered as `product` counts, which site.js relies on."""
        texts = []
        for number, values in enumerate(track(list(product(*stops.values())), "Drawing")):
            png, text = frame(dict(zip(stops, values, strict=True)))
            (self.folder / "pictures" / f"{name}-{number}.png").write_bytes(png)
            texts.append(text)
        sliders = "".join(
            f'<label><span>{setting.replace("_", " ").capitalize()}</span><input type="range" max="{len(values) - 1}" '
            f'value="{values.index(OPENING[setting])}" data-stops="{" ".join(map(spelled, values))}">'
            "<output></output></label>"
            for setting, values in stops.items()
        )
        label = html.note("These sliders step through results that were computed beforehand.", "Recorded.")
        return (
            f'<div class="flip-book" data-name="{name}" data-texts="{escape(json.dumps(texts))}">{label}{sliders}'
            f'<img class="{html.PICTURE}" width="900" alt="{escape(description)}"><div aria-live="polite"></div></div>'
        )
