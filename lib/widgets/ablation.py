"""The ablation bench: design a grid, watch it fill, pin two settings, export, and at last score the test set."""

import math
from typing import Any

import ipywidgets as widgets

from lib.bench import export, factors
from lib.bench.ablation import Ablation
from lib.evaluation.intervals import Estimate
from lib.experiments.live import live_data
from lib.plots import Picture, html
from lib.plots.grids import level_name
from lib.plots.style import WIDTH
from lib.support.checks import counted
from lib.widgets import controls
from lib.widgets.design import Design
from lib.widgets.panel import Panel, Values

MOST_LINKED = 5e6  # bytes of a reader's rows that a download link may carry
CAUTIONS = {
    "direction": "One direction has half the features of both.",
    "training_size": "Each seed draws its own rows.",
    "word_order": "Both fitted and scored texts are shuffled.",
    "encoder": "A narrow frozen encoder is weak: vary the size too.",
}


class AblationPanel(Panel):
    """Starts from `study`, or else on TREC. A change to the design only plans; Run computes what is missing."""

    CACHED, REDRAW = 0, 1  # planning is quick, and must see any edit to a reader's class

    def __init__(self, study: Ablation | None = None) -> None:
        notices: tuple[str, ...] = ()
        if study is None:
            live = live_data("trec")
            levels = {"leak_rate": factors.LEVELS["leak_rate"]}
            study, notices = Ablation(live.data, "Bi-ESN", levels, embeddings=live.embeddings), live.notices
        self.study, self.design, self._doing, self._first_rows = study, Design(study), "", study.source
        self.pins = [controls.menu(name, []) for name in ("Pin A", "Pin B")]
        self.gap, self.tested, self.exports, self.rows_link, self.opened = (widgets.HTML() for _ in range(5))
        self.test_button = controls.button("Score A and B on the test set", lambda: self.start("test"))
        self.stored = controls.menu("Grid", [], width="700px")
        self.open_button = controls.button("Open", self._open)
        super().__init__({"design": self.design}, {}, notices)
        self.run_button = self.add_button("Run", "run")
        advice = "Run both pinned settings on validation data first. This refits them on training and validation rows."
        self.folded = widgets.Accordion(
            [
                controls.column(self.rows_link, self.exports),
                controls.column(widgets.HTML(html.note(advice)), self.test_button, self.tested),
                controls.column(controls.wrapped(self.stored, self.open_button), self.opened),
            ],
            titles=["Export", "The test set", "Stored grids"],
        )
        self.children += (controls.wrapped(*self.pins), self.gap, self.folded)
        for pin in self.pins:
            pin.observe(self._pin_moved, "value")

    def is_private(self, values: Values) -> bool:
        """The picture and the summary have settings and scores, and never a row."""
        return False

    def compute(self, **settings: Any) -> Ablation:
        return self.design.build(settings["design"])

    def show(self, result: Ablation, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        self._adopt(result)
        cells, action = self._pinned(result), self.action
        if action == "test" and not result.shared_seeds(*cells):  # an edit may have moved the pins under the click
            action = ""
        work = result.on_test(*cells) if action == "test" else result
        try:
            with self.until_stopped():
                self._doing = _progress(work)
                for _ in work.running() if action else ():
                    self._doing = _progress(work)
                    if work is result and self.preview_is_due:
                        self.preview(*self._so_far(result))
        except Exception:  # a fit that fails does not hide the finished ones
            self.preview(*self._so_far(result))
            raise
        return *self._so_far(result), ""

    def describe_progress(self, label: str, done: int, total: int | None) -> tuple[str, float]:
        """That of the whole grid, not of one fit's inner loop."""
        return self._doing if self.action else "Planning", 1 - len(self.study.missing) / len(self.study.fits)

    def _adopt(self, study: Ablation) -> None:
        """Keep each pin where it is, if that setting is still there."""
        if self.shown is None or study.data is not self.study.data:
            self.rows_link.value = _rows_link(study)
        self.study, names = study, [_name(study, cell) for cell in study.cells]
        self._is_adopting = True
        for pin, default in zip(self.pins, (0, len(names) - 1), strict=True):
            place = names.index(pin.label) if pin.label in names else default
            pin.options = list(zip(names, study.cells, strict=True))
            pin.index = place
        self._is_adopting = False

    def _pinned(self, study: Ablation) -> list[tuple]:
        return [study.cells[pin.index] for pin in self.pins]

    def _pin_moved(self, _: Any) -> None:
        if not self._is_adopting:
            self._show_pins(self.study)

    def _so_far(self, study: Ablation) -> tuple[Picture, str]:
        self._show_pins(study)
        self._list_stored()
        cautions = (CAUTIONS.get(name, "") for name in study.factors)
        return study.plot(WIDTH), html.note(" ".join(cautions).strip(), _progress(study) + ".")

    def _show_pins(self, study: Ablation) -> None:
        """And all that depends on them: the gap, the test scores and the export."""
        cells = self._pinned(study)
        self.gap.value, self.test_button.disabled = _gap(study, *cells), not study.shared_seeds(*cells)
        self.tested.value = _test_scores(study.on_test(*cells))
        # The links carry their content, so that nothing is written until the reader says where.
        files = export.files(study, cells)
        links = (html.download(name, content) for name, content in files.items())
        self.exports.value = html.join(*links, html.code(files["ablation.py"].decode()))

    def _list_stored(self) -> None:
        """Two grids may differ only in the code of a class, so each also has the start of its key."""
        grids = Ablation.stored().iterrows()
        options = [(f"{grid['run at']} · {key[:4]} · {grid.data} · {grid.grid}", key) for key, grid in grids]
        if list(self.stored.options) != options:
            self.stored.options = options
            self.stored.index = 0 if options else None
        self.open_button.disabled = not options

    def _open(self) -> None:
        try:
            self.design.take(Ablation.reopen(self.stored.value, self._first_rows))
            self.opened.value = ""
        except Exception as error:  # a button would swallow it
            self.opened.value = html.note(str(error), "Not opened.", alert=True)


def _test_scores(final: Ablation) -> html.Html:
    count = final.tested
    used = f"Settings scored on this test set so far: {count}. Choosing among them would make it a validation set."
    warning = html.note(used * (count > 0), alert=count > 2)
    if final.missing:
        return html.join(html.note(f"Not scored: {counted(len(final.missing), 'fit')} to do."), warning)
    rows = zip("AB", final.table[final.columns_of(final.score)].to_numpy(), strict=False)
    scores = "; ".join(f"{pin} {Estimate(*row).level}" for pin, row in rows)
    heading = f"Test {export.SCORES[final.score]}:"
    gap = _gap(final, final.cells[0], final.cells[-1])
    return html.join(html.note(f"{scores}.", heading), gap, html.note(final.caption), warning)


def _name(study: Ablation, cell: tuple) -> str:
    return controls.describe(dict(zip(study.factors, map(level_name, cell), strict=True))).removeprefix("model ")


def _progress(study: Ablation) -> str:
    planned, left, seconds = len(study.fits), len(study.missing), study.seconds_left
    rough = f", roughly {controls.duration(seconds)} to go" if left and math.isfinite(seconds) else ""
    return f"{planned - left} of {counted(planned, 'fit')} done{rough}"


def _gap(study: Ablation, first: tuple, second: tuple) -> html.Html:
    if first == second:
        return html.note("Pin two different settings to compare them.")
    if not (seeds := study.shared_seeds(first, second)):
        return html.note("These two settings have no finished seed in common yet.")
    gap = study.difference(first, second)
    higher, lower = "AB" if study.score == "accuracy" else "BA"  # a lower perplexity is better
    verdict = (
        "This cannot tell them apart." if gap.low <= 0 <= gap.high else f"{higher if gap.mean > 0 else lower} is ahead."
    )
    note = f"{verdict} Paired by row and seed, with a 95% interval."
    if len(seeds) == 1:
        note += " With one seed, the luck of any random draw is not in the interval."
    return html.note(note, f"A minus B: {gap} points of {study.score}.")


def _rows_link(study: Ablation) -> html.Html:
    """The script needs the rows, unless they are a corpus that it can load."""
    if study.source.name:
        return html.Html()
    if len(rows := export.rows_file(study)) > MOST_LINKED:
        return html.note("The script needs your rows, which are too many for a link. Use panel.study.export(folder).")
    return html.download(export.ROWS_FILE, rows)
