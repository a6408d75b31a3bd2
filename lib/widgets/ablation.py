"""The ablation bench: design a grid, watch it fill, pin two settings, export, and at last score the test set."""

import io
from typing import Any

import ipywidgets as widgets

from lib import plots
from lib.ablation import Ablation, factors
from lib.corpora.reading import write_rows
from lib.experiments.live import live_data
from lib.plots import Picture, html
from lib.plots.grids import level_name
from lib.widgets import controls
from lib.widgets.design import Design
from lib.widgets.panel import Panel, Values


class AblationPanel(Panel):
    """Starts from `study`, or else on TREC. A change to the design only plans; Run computes what is missing."""

    CACHED = REDRAW = 1

    def __init__(self, study: Ablation | None = None) -> None:
        notices: tuple[str, ...] = ()
        if study is None:
            live = live_data("trec")
            levels = {"leak_rate": factors.FACTORS["leak_rate"].levels}
            study, notices = Ablation(live.data, "Bi-ESN", levels, embeddings=live.embeddings), live.notices
        self.study, self.design, self._doing = study, Design(study), ""
        self.pins = [controls.menu(name, []) for name in ("Pin A", "Pin B")]
        self.gap, self.tested, self.exports = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self.test_button = widgets.Button(description="Score A and B on the test set", layout={"width": "240px"})
        super().__init__({"design": self.design}, {}, notices)
        self.run_button = self.add_button("Run", "run")
        advice = "Run both pinned settings on validation data first. This refits them on training and validation rows."
        final = controls.column(widgets.HTML(html.note(advice)), self.test_button, self.tested)
        folded = widgets.Accordion([self.exports, final], titles=["Export", "The test set"])
        self.children += (controls.wrapped(*self.pins), self.gap, folded)
        self.test_button.on_click(lambda _: self.start("test"))
        for pin in self.pins:
            pin.observe(lambda _: self._show_pins(), "value")

    def compute(self, **settings: Any) -> Ablation:
        return self.design.build(settings["design"])

    def show(self, result: Ablation, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        goal = self.action
        result.refresh()
        self._adopt(result)
        cells = [pin.value for pin in self.pins]
        if goal == "test" and not result.shared_seeds(*cells):  # an edit may have moved the pins under the click
            goal = ""
        work = result.on_test(*cells) if goal == "test" else result
        try:
            with self.until_stopped():
                self._doing = _progress(work)
                for _ in work.running() if goal else ():
                    self._doing = _progress(work)
                    if work is result and self.preview_is_due:
                        self.preview(*self._so_far(result))
        except (ValueError, OSError, MemoryError):  # a fit that fails does not hide the finished ones
            self.preview(*self._so_far(result, export=True))
            raise
        return *self._so_far(result, export=True), ""

    def describe_progress(self, label: str, done: int, total: int | None) -> tuple[str, float]:
        """That of the whole grid, not of one fit's inner loop."""
        return self._doing if self.action else label, 1 - len(self.study.missing) / len(self.study.fits)

    def _adopt(self, study: Ablation) -> None:
        """Keep each pin where it is, if that setting is still there."""
        self.study, options = study, [(_name(study, cell), cell) for cell in study.cells]
        for pin, default in zip(self.pins, (0, len(options) - 1), strict=True):
            if list(pin.options) != options:
                kept = options.index((pin.label, pin.value)) if (pin.label, pin.value) in options else default
                pin.options = options
                pin.index = kept

    def _so_far(self, study: Ablation, export: bool = False) -> tuple[Picture, str]:
        self._show_pins()
        titles = {name: factors.title(name) for name in study.factors}
        cautions = " ".join(factors.FACTORS[name].caution for name in study.factors if name in factors.FACTORS)
        picture = plots.ablation(study.table, titles, study.model, study.caption)
        if export:
            self.exports.value = _exports(study, picture)
        return picture, html.note(cautions, _progress(study) + ".")

    def _show_pins(self) -> None:
        study, cells = self.study, [pin.value for pin in self.pins]
        if not set(cells) <= set(study.cells):
            return
        self.gap.value, self.test_button.disabled = _gap(study, *cells), not study.shared_seeds(*cells)
        final, count = study.on_test(*cells), study.tested
        final.refresh()
        used = f"Settings scored on this test set so far: {count}. Choosing among them would make it a validation set."
        if final.missing:
            result = html.note(f"Not scored: {_progress(final)}.")
        else:
            scores = (f"{row.accuracy:.1f}% ({row.low:.1f} to {row.high:.1f})" for row in final.table.itertuples())
            both = "; ".join(f"{pin} {score}" for pin, score in zip("AB", scores, strict=False))
            result = html.join(html.note(f"{both}.", "Test accuracy:"), _gap(final, *cells), html.note(final.caption))
        self.tested.value = html.join(result, html.note(used * (count > 0), alert=count > 2))


def _name(study: Ablation, cell: tuple) -> str:
    return controls.describe(dict(zip(study.factors, map(level_name, cell), strict=True)))


def _progress(study: Ablation) -> str:
    planned, left, seconds = len(study.fits), len(study.missing), study.seconds_left
    rough = f"{max(1, seconds):.0f} s" if seconds < 90 else f"{seconds / 60:,.0f} minutes"
    return f"{planned - left} of {planned} fits done" + f", roughly {rough} to go" * (left > 0)


def _gap(study: Ablation, first: tuple, second: tuple) -> html.Html:
    if first == second:
        return html.note("Pin two different settings to compare them.")
    try:
        gap = study.difference(first, second)
    except LookupError as error:
        return html.note(str(error))
    reading = "A is ahead." if gap.low > 0 else "B is ahead." if gap.high < 0 else "This cannot tell them apart."
    is_lucky = len(study.shared_seeds(first, second)) == 1 and any(map(study.is_random, (first, second)))
    caveat = " With one seed, the luck of the draw is not in the interval." * is_lucky
    return html.note(f"{reading} Paired by row and seed, with a 95% interval.{caveat}", f"A less B: {gap} points.")


def _exports(study: Ablation, picture: Picture) -> html.Html:
    """Links that carry their content, so that nothing is written until the reader says where."""
    table = io.BytesIO()
    write_rows(study.table.round(3).assign(source=study.caption), table, "csv")
    files = {"ablation.csv": table.getvalue(), "ablation.svg": picture.svg(), "ablation.py": study.code.encode()}
    return html.join(*(html.download(name, content) for name, content in files.items()), html.code(study.code))
