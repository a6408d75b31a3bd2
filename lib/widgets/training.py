"""The second panel of notebook 07: a small trained and frozen pair, trained while you watch."""

from typing import Any

from lib.experiments.live import Live
from lib.experiments.live_summaries import RACE, SMALL, Race
from lib.plots import Picture, html, summaries
from lib.progress import report
from lib.widgets import controls
from lib.widgets.panel import Panel, Values

FIRST = 320  # articles behind the picture that is there from the start


class TrainingPanel(Panel):
    """A slider starts a new pair. Stop keeps the curves, and Train goes on from there."""

    CACHED = 4

    def __init__(self, live: Live) -> None:
        self.live = live
        every = controls.reservoir((8, 16, 32, 64), 32, scaling=1.0, leak=1.0)
        settings = {"encoder_size": every["hidden_size"]} | {n: every[n] for n in ("spectral_radius", "input_scaling")}
        caution = ("On this corpus the pair ends only a few percent apart. The gap is wider on news.",)
        super().__init__(settings, {}, live.notices + caution * (live.data.name == "docstrings"))
        self.train_button = self.add_button("Train", "train")

    def compute(self, **settings: Any) -> Race:
        return Race(self.live, **settings)

    def show(self, result: Race, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        goal = RACE if self.action == "train" else FIRST if self.shown is None else 0
        if not result.articles:  # so that there are curves to draw, however soon Stop comes
            result.step()
        with self.until_stopped():
            while result.articles < goal and not result.finished:
                report("Training", result.articles, RACE)
                result.step()
                if self.preview_is_due:
                    self.preview(*self._so_far(result, settings))
        return *self._so_far(result, settings), ""

    def changed(self, name: str) -> None:
        self.start("train")

    def _so_far(self, race: Race, settings: Values) -> tuple[Picture, str]:
        cut = f"articles cut to {SMALL['article_tokens']} tokens, {SMALL['vocabulary_size']:,} words"
        picture = summaries.race(
            race.histories, RACE, f"{self.live.source}; {cut}; one seed; {controls.describe(settings)}."
        )
        total = race.articles if race.finished else max(RACE, race.articles)  # whole batches seldom end on RACE
        state = f"{race.articles:,} of {total:,} articles seen."
        curves = [history.get("validation_perplexity") for history in race.histories.values()]
        if any(curve is None for curve in curves):
            return picture, html.note("", state)
        trained, frozen = (curve.dropna().iloc[-1] for curve in curves)
        return picture, html.note(
            f"Validation perplexity: trained {trained:.1f}, esn {frozen:.1f} ({frozen / trained - 1:+.0%}).", state
        )
