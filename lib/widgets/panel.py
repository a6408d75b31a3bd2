"""The frame of every panel: controls, a status line, a picture, and text."""

import base64
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any, ClassVar

import ipywidgets as widgets
from IPython import get_ipython

from lib.plots import Picture, html
from lib.plots.style import WIDTH
from lib.progress import Stopped, watched_by
from lib.widgets.worker import Worker

Values = dict[str, Any]
KEPT = "ue-kept"  # marks the text that the shipped notebooks save under a picture; it must not quote a corpus
PATIENCE = 0.5  # seconds before a panel says that it is busy, and between reports of progress


@dataclass(frozen=True, eq=False)
class Request:
    settings: Values
    queries: Values
    status: str = ""  # what the status line says once it is shown


class Panel(widgets.VBox):
    """A subclass gives its controls, `compute` and `show`.

    A change to one of the `settings` calls `compute` (unless its result is cached) and then `show`. A change
    to one of the `queries`, such as a typed sentence, only calls `show`. Both run off the main thread, the
    old picture stays until the new one is ready, and only the latest values are ever shown.
    """

    CACHED = 32
    REDRAW = 2  # seconds between previews
    shown: Values | None = None  # the settings behind the picture
    _by_cell: ClassVar[dict[str, tuple[int, list["Panel"]]]] = {}

    def __init__(self, settings: dict[str, Any], queries: dict[str, Any], notices: tuple[str, ...] = ()) -> None:
        self.settings, self.queries = settings, queries
        self.picture = widgets.Image(layout={"width": "100%", "height": "auto", "margin": "0"})
        self.summary, self.details = widgets.HTML().add_class(KEPT), widgets.HTML()
        self.status = widgets.HTML(layout={"flex": "1"})
        self.progress = widgets.FloatProgress(max=1, layout={"width": "120px", "visibility": "hidden"})
        self.stop_button = widgets.Button(description="Stop", disabled=True, layout={"width": "70px"})
        self._cache: OrderedDict[tuple, Any] = OrderedDict()
        self._lock, self._worker = threading.RLock(), Worker(self._serve)
        self._latest: Request | None = None
        self._reported = 0.0
        rows = [
            widgets.HTML(html.join(*(html.note(notice, alert=True) for notice in notices))),
            widgets.Box(list(settings.values()), layout={"flex_flow": "row wrap"}),
            widgets.HBox([self.status, self.progress, self.stop_button]),
            self.picture,
            self.summary,
            *queries.values(),
            self.details,
        ]
        super().__init__(rows, layout={"max_width": f"{100 * WIDTH}px"})
        # The first picture is made here and now: a notebook run without a browser then has one, and no thread.
        self._serve(self._request())
        for control in (settings | queries).values():
            control.observe(self._changed, "value")
        self.stop_button.on_click(lambda _: self.stop())
        self._replace_earlier()

    def compute(self, **settings: Any) -> Any:
        """The slow part. Loops in it that use `lib.progress.track` show progress and can be stopped."""
        raise NotImplementedError

    def show(self, result: Any, settings: Values, **queries: Any) -> tuple[Picture | None, str, str]:
        """A new picture (None keeps the last), and the HTML above and below the queries."""
        raise NotImplementedError

    @property
    def preview_is_due(self) -> bool:
        return self.shown is not None and time.monotonic() - self._drawn > self.REDRAW

    @property
    def is_behind(self) -> bool:
        """Whether it still shows earlier settings than those it is working on."""
        with self._lock:
            return self._latest is not None and self._latest.settings != self.shown

    def preview(self, picture: Picture, summary: str) -> None:
        """For a `show` that takes long: put up a picture of the work so far."""
        self.picture.value, self.summary.value = picture.png(), summary
        self._drawn: float = time.monotonic()

    def stop(self) -> None:
        """Abandon the computation, and put the controls back to the settings of the picture."""
        with self._lock:
            if self._latest is None or self.shown is None:
                return self._finish("")
            for name, value in self.shown.items():
                self.settings[name].value = value
            self._worker.submit(self._request(html.note("Stopped. The settings are back at the last that finished.")))

    def wait(self, timeout: float | None = None) -> None:
        """Block until nothing is being computed."""
        self._worker.wait(timeout)

    def close(self) -> None:
        """Stop work, and free the cache and every part."""
        if hasattr(self, "_cache") and self.comm:
            self._latest = None
            self._cache.clear()
            for control in (self.settings | self.queries).values():
                control.unobserve_all()
            for part in self.children:
                for widget in (*getattr(part, "children", ()), part):
                    for piece in (widget.layout, getattr(widget, "style", widget), widget):
                        piece.close()
        super().close()

    def _changed(self, _: Any) -> None:
        with self._lock:  # so that requests are queued in the order they were made
            self._worker.submit(self._request())

    def _request(self, status: str = "") -> Request:
        with self._lock:
            settings, queries = (
                {name: control.value for name, control in group.items()} for group in (self.settings, self.queries)
            )
            self._latest = Request(settings, queries, status)
            self._reported = time.monotonic()
            return self._latest

    def _serve(self, request: Request) -> None:
        # A quick job is not announced: the browser's repaint would flicker, and compete with it for the cores.
        announcement = threading.Timer(PATIENCE, self._announce, ["Computing"])
        announcement.start()
        self._drawn = time.monotonic()
        try:
            with watched_by(lambda *step: self._report(request, *step)):
                result = self._result(request.settings)
                if request is not self._latest:
                    return
                picture, summary, details = self.show(result, request.settings, **request.queries)
            image = picture.png() if picture else None
            with self._lock:
                if request is self._latest:
                    self.picture.value = image or self.picture.value
                    self.summary.value, self.details.value = summary, details
                    self.shown = request.settings
                    self._finish(request.status)
        except Stopped:
            pass
        except Exception as error:  # nothing else would ever see it
            with self._lock:
                if request is self._latest:
                    self._finish(html.note(str(error), f"{type(error).__name__}:", alert=True))
        finally:
            announcement.cancel()
            announcement.join()

    def _result(self, settings: Values) -> Any:
        key = tuple(settings.values())
        result = self._cache.pop(key) if key in self._cache else self.compute(**settings)
        self._cache[key] = result
        if len(self._cache) > self.CACHED:
            self._cache.popitem(last=False)
        return result

    def _report(self, request: Request, label: str, done: int, total: int | None) -> None:
        with self._lock:
            if self._latest is None or self._latest.settings != request.settings:
                raise Stopped
            if time.monotonic() - self._reported > PATIENCE:
                self._reported = time.monotonic()
                self._announce(label)
                self.progress.value, self.progress.layout.visibility = done / (total or done + 1), "visible"

    def _announce(self, label: str) -> None:
        with self._lock:
            if self._latest is not None:
                self.status.value, self.stop_button.disabled = html.note(f"{label}…"), False

    def _finish(self, status: str) -> None:
        self._latest = None
        self.status.value, self.stop_button.disabled, self.progress.layout.visibility = status, True, "hidden"

    def _replace_earlier(self) -> None:
        """Close the panels from earlier runs of this notebook cell, which would otherwise live on unseen."""
        shell = get_ipython()
        if cell := getattr(shell, "parent_header", {}).get("metadata", {}).get("cellId"):
            run, panels = self._by_cell.get(cell, (0, []))
            while run != shell.execution_count and panels:
                panels.pop().close()
            self._by_cell[cell] = shell.execution_count, [*panels, self]

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """With the picture as a fallback, for readers without a kernel."""
        picture = base64.b64encode(self.picture.value).decode()
        bundle = super()._repr_mimebundle_(**options) | {"text/plain": type(self).__name__}
        return bundle | {"image/png": picture} if picture else bundle
