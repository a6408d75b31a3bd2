"""The frame of every panel: controls, a status line, a picture, and text."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import ipywidgets as widgets
import traitlets
from IPython.display import display

from lib.plots import Picture, html
from lib.plots.style import WIDTH
from lib.progress import Stopped, watched_by
from lib.widgets import controls, notebook
from lib.widgets.worker import Worker

Values = dict[str, Any]
KEPT = "ue-kept"  # marks the text that a notebook saves under the picture; it must not quote a corpus
PATIENCE = 0.5  # seconds before a panel says that it is busy, and between reports of progress
BRIEF = 0.25  # seconds for which a panel that follows a drag goes on with a position that has been left


@dataclass(eq=False)
class Request:
    settings: Values = field(default_factory=dict)
    queries: Values = field(default_factory=dict)
    action: str = ""
    status: str = ""  # what the status line says once it is shown
    stopped: bool = False


class Panel(widgets.VBox):
    """A subclass gives its controls, `compute` and `show`.

    A change to one of the `settings` calls `compute` (unless its result is cached) and then `show`. A change
    to one of the `queries`, such as a typed sentence, only calls `show`. Both run off the main thread, the
    old picture stays until the new one is ready, and the latest values always win. If the work is quick, set
    `FOLLOWS`: the sliders then report while they are dragged, and pictures of the way there are shown too.

    Stop raises `lib.progress.Stopped` at the next step of any tracked loop. If that is under `until_stopped`,
    the work so far is shown. Anywhere else the work is abandoned, and the panel goes back to its last picture.
    """

    CACHED = 32
    FOLLOWS = False
    REDRAW = 2  # seconds between previews
    shown: Any = traitlets.Any()  # the settings behind the picture; None until there is one
    children: tuple[Any, ...]

    def __init__(self, settings: dict[str, Any], queries: dict[str, Any], notices: tuple[str, ...] = ()) -> None:
        self.settings, self.queries = settings, queries
        self.picture = widgets.Image(layout={"width": "100%", "height": "auto", "margin": "0"})
        self.picture.add_class(html.PICTURE)
        self.summary, self.details = widgets.HTML().add_class(KEPT), widgets.HTML()
        self.status = widgets.HTML(layout={"flex": "1"})
        self.progress = widgets.FloatProgress(max=1, layout={"width": "120px", "visibility": "hidden"})
        self.stop_button = widgets.Button(description="Stop", disabled=True, layout={"width": "70px"})
        self._cache: OrderedDict[tuple, Any] = OrderedDict()
        self._lock, self._worker = threading.RLock(), Worker(self._serve)
        self.form = widgets.Box(list(settings.values()), layout={"flex_flow": "row wrap"})
        self._status_row = widgets.HBox([self.status, self.progress, self.stop_button])
        self._latest = self._serving = Request()
        self._busy = self._restoring = False
        self._reported_at = self._drawn_at = self._started_at = 0.0
        self._saved, self._description, self._answered = notebook.SavedCopy(), "", _values(queries)
        self._notices = html.join(*(html.note(notice, alert=True) for notice in notices))
        rows = [
            widgets.HTML(html.join(self._notices, self._saved.hider), layout={"margin": "0 2px"}),
            self.form,
            self._status_row,
            self.picture,
            self.summary,
            *queries.values(),
            self.details,
        ]
        super().__init__(rows, layout={"max_width": f"{100 * WIDTH}px"})
        # The first picture is made here and now: a notebook run without a browser then has one, and no thread.
        self._serve(self._begin(Request(_values(settings), _values(queries))))
        for name, control in settings.items():
            control.observe(lambda _, name=name: self._setting_changed(name), "value")
        for control in queries.values():
            control.observe(self._query_changed, "value")
        for control in (settings | queries).values():
            if self.FOLLOWS and isinstance(control, widgets.SelectionSlider):
                control.continuous_update = True
        self.stop_button.on_click(lambda _: self.stop())
        notebook.register(self)

    def compute(self, **settings: Any) -> Any:
        """The slow part. Loops in it that use `lib.progress.track` show progress and can be stopped."""
        raise NotImplementedError

    def show(self, result: Any, settings: Values, **queries: Any) -> tuple[Picture | None, str, str]:
        """A new picture (None keeps the last), and the HTML above and below the queries."""
        raise NotImplementedError

    def changed(self, name: str) -> None:
        """Called when the reader changes a setting. Override it to start an action, or to start nothing."""
        self.start()

    def describe_progress(self, label: str, done: int, total: int | None) -> tuple[str, float]:
        """The status line and the bar's share, for a step of a tracked loop. Override it to report the whole job."""
        return label, done / (total or done + 1)

    def add_button(self, description: str, action: str, primary: bool = True) -> widgets.Button:
        """Put a button beside Stop that starts `action`."""
        button = widgets.Button(description=description, button_style="primary" if primary else "")
        button.layout.width, button.layout.min_width = "auto", "70px"
        button.on_click(lambda _: self.start(action))
        self._status_row.children += (button,)
        return button

    def start(self, action: str = "") -> None:
        """Compute and show what the controls say, in place of any other work. `show` finds `self.action` set."""
        with self._lock:  # so that requests are queued in the order they were made
            if self.comm:  # not closed
                self._worker.submit(self._begin(Request(_values(self.settings), _values(self.queries), action)))

    @property
    def action(self) -> str:
        """In `compute` and `show`: what `start` was given. It is "" for the first picture."""
        return self._serving.action

    @property
    def is_busy(self) -> bool:
        return self._busy

    @property
    def is_behind(self) -> bool:
        """Whether the picture is of other settings than the controls show."""
        return _values(self.settings) != self.shown

    @property
    def preview_is_due(self) -> bool:
        return self.shown is not None and time.monotonic() - self._drawn_at > self.REDRAW

    def preview(self, picture: Picture, summary: str) -> None:
        """For a `show` that takes long: put up a picture of the work so far."""
        self.picture.value, self.summary.value = picture.png(), summary
        self._drawn_at, self._description = time.monotonic(), picture.description
        self._save_copy(self._serving)

    @contextmanager
    def until_stopped(self) -> Iterator[None]:
        """Stop ends this block, and `show` goes on after it to show what is finished."""
        try:
            yield
        except Stopped:
            with self._lock:
                if self._serving is not self._latest:  # nobody is waiting for this picture
                    raise
                self._latest.stopped = False

    def stop(self) -> None:
        """End the work at its next step."""
        with self._lock:
            if self._busy:
                self._announce("Stopping")
                self._latest.stopped = True

    def wait(self, timeout: float | None = None) -> None:
        """Block until nothing is being computed."""
        self._worker.wait(timeout)

    def close(self) -> None:
        """Stop work, and free the cache and every part."""
        if hasattr(self, "_cache") and self.comm:
            self._latest, self._busy = Request(), False
            self._cache.clear()
            for control in (self.settings | self.queries).values():
                control.unobserve_all()
            _close_parts(self)
        super().close()

    def _setting_changed(self, name: str) -> None:
        with self._lock:
            if not self._restoring:
                self.changed(name)

    def _query_changed(self, _: Any) -> None:
        """Work that is under way goes on, and is then shown with the new queries."""
        with self._lock:
            request = self._latest if self._busy else Request(self._latest.settings)
            self._worker.submit(self._begin(replace(request, queries=_values(self.queries))))

    def _begin(self, request: Request) -> Request:
        self._latest, self._busy, self._reported_at = request, True, time.monotonic()
        return request

    def _serve(self, request: Request) -> None:
        # A quick job is not announced: the browser's repaint would flicker, and compete with it for the cores.
        announcement = threading.Timer(PATIENCE, self._announce, ["Computing"])
        announcement.start()
        self._serving = request
        self._started_at = self._drawn_at = time.monotonic()
        try:
            with watched_by(self._report):
                result = self._result(request.settings)
                if not self._is_wanted(request) or (request.stopped and request.settings != self.shown):
                    raise Stopped
                picture, summary, details = self.show(result, request.settings, **request.queries)
            image = picture.png() if picture else None
            with self._lock:
                if self._is_wanted(request):
                    self.picture.value = image or self.picture.value
                    self.summary.value, self.details.value = summary, details
                    self.shown, self._answered = request.settings, request.queries
                    self._description = picture.description if picture else self._description
                    self._save_copy(request)
                if request is self._latest:
                    self._finish(request.status)
        except Stopped:
            with self._lock:
                if request is self._latest:
                    self._go_back()
        except Exception as error:  # nothing else would ever see it
            with self._lock:
                if request is self._latest:
                    self._drop_old_answer()
                    self._finish(html.note(str(error), f"{type(error).__name__}:", alert=True))
        finally:
            announcement.cancel()
            announcement.join()

    def _is_wanted(self, request: Request) -> bool:
        """If a drag always dropped the work on the position before, no picture would come until it paused."""
        is_brief = time.monotonic() - self._started_at < BRIEF
        return request is self._latest or (self.FOLLOWS and self._busy and is_brief)

    def _drop_old_answer(self) -> None:
        if self._answered != self._latest.queries:
            self.details.value = ""

    def _save_copy(self, request: Request) -> None:
        values = request.settings | request.queries
        plain = {name: value for name, value in values.items() if isinstance(value, str | int | float) and value != ""}
        texts = (part.value for part in (self.summary, self.details) if KEPT in part._dom_classes)
        settings = html.note(controls.describe(plain), "A saved panel. Run its cell to use it.")
        picture = html.image(self.picture.value, self._description) if self.picture.value else html.Html()
        self._saved.renew(html.join(self._notices, settings, picture, *texts))

    def _go_back(self) -> None:
        """Put the controls back to the settings of the picture, unless that would undo the reader's typing."""
        moved = {name: value for name, value in (self.shown or {}).items() if value != self._latest.settings[name]}
        if not moved:
            return self._finish(html.note("Stopped."))
        if any(isinstance(self.settings[name], widgets.Text | widgets.Textarea | widgets.Box) for name in moved):
            return self._finish(html.note("Stopped. The result below is for the earlier settings.", alert=True))
        self._restoring = True
        try:
            for name, value in moved.items():
                self.settings[name].value = value
        finally:
            self._restoring = False
        status = html.note("Stopped. The settings are back at the last that finished.")
        self._worker.submit(self._begin(Request(self.shown, _values(self.queries), status=status)))

    def _result(self, settings: Values) -> Any:
        key = tuple(settings.values())
        result = self._cache.pop(key) if key in self._cache else self.compute(**settings)
        self._cache[key] = result
        if len(self._cache) > self.CACHED:
            self._cache.popitem(last=False)
        return result

    def _report(self, label: str, done: int, total: int | None) -> None:
        with self._lock:
            latest, serving = self._latest, self._serving
            is_same_work = (latest.settings, latest.action) == (serving.settings, serving.action)
            if latest.stopped or not self._busy or not (is_same_work or self._is_wanted(serving)):
                raise Stopped
            label, share = self.describe_progress(label, done, total)
            if time.monotonic() - self._reported_at > PATIENCE:
                self._reported_at = time.monotonic()
                self._announce(label)
                self.progress.value, self.progress.layout.visibility = share, "visible"

    def _announce(self, label: str) -> None:
        with self._lock:
            if self._busy and not self._latest.stopped:
                self.status.value, self.stop_button.disabled = html.note(f"{label}…"), False
                self._drop_old_answer()

    def _finish(self, status: str) -> None:
        self._busy = False
        self.status.value, self.stop_button.disabled, self.progress.layout.visibility = status, True, "hidden"

    def _ipython_display_(self) -> None:
        display(self._repr_mimebundle_() | {"text/plain": ""}, raw=True)
        if self.shown is not None:  # a subclass marks what is kept only after the first picture
            self._save_copy(Request(self.shown, self._answered))
        self._saved.show()


def _close_parts(box: widgets.Box) -> None:
    for part in box.children:
        if isinstance(part, widgets.Box):
            _close_parts(part)
        for piece in (part.layout, getattr(part, "style", part), part):
            piece.close()


def _values(group: dict[str, Any]) -> Values:
    return {name: control.value for name, control in group.items()}
