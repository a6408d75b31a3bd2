"""What ties a panel to its notebook: the copy that is saved with it, the cell that made it, and Interrupt Kernel."""

import threading
import uuid
from typing import Any
from weakref import WeakSet

from IPython import get_ipython
from IPython.display import DisplayHandle, display

from lib.plots import html

SAVED = "ue-saved"
SETTLED = 0.3  # seconds without a change before the copy is renewed, so that it never slows a drag
# A reopened notebook has no widgets, and would show an error in their place.
_HIDE_DEAD_WIDGETS = f".jp-OutputArea-child:has(+ * .{SAVED}):not(:has(.widget-vbox)){{display:none}}"
_by_cell: dict[str, tuple[int, list[Any]]] = {}
_panels: WeakSet[Any] = WeakSet()


class SavedCopy:
    """An ordinary output under a panel, which a saved notebook keeps. It is hidden while the panel itself shows."""

    def __init__(self) -> None:
        self._name = f"ue-{uuid.uuid4().hex}"
        self._content, self._outputs = html.Html(), list[DisplayHandle]()
        self._timer: threading.Timer | None = None

    @property
    def hider(self) -> html.Html:
        """To put inside the panel."""
        return html.Html(f"<style>.{self._name},.jp-OutputArea-child:has(.{self._name}){{display:none}}</style>")

    @property
    def markup(self) -> html.Html:
        return html.Html(f'<div class="{SAVED} {self._name}"><style>{_HIDE_DEAD_WIDGETS}</style>{self._content}</div>')

    def show(self) -> None:
        self._outputs.append(display(self.markup, display_id=True))

    def renew(self, content: html.Html) -> None:
        self._content = content
        if self._timer:
            self._timer.cancel()
        if self._outputs:
            self._timer = threading.Timer(SETTLED, self._send)
            self._timer.start()

    def _send(self) -> None:
        for output in self._outputs:
            output.update(self.markup)


def register(panel: Any) -> None:
    """Let an interrupt stop it, and close the panels from earlier runs of its cell, which would live on unseen."""
    shell = get_ipython()
    _panels.add(panel)
    if kernel := getattr(shell, "kernel", None):
        # Between cells the kernel puts this handler back, and its own ignores the signal.
        kernel.saved_sigint_handler = lambda *_: threading.Thread(target=_stop_all).start()
        if _stop_if_interrupted not in shell.events.callbacks["post_run_cell"]:
            shell.events.register("post_run_cell", _stop_if_interrupted)
    if cell := getattr(shell, "parent_header", {}).get("metadata", {}).get("cellId"):
        run, panels = _by_cell.get(cell, (0, []))
        while run != shell.execution_count and panels:
            panels.pop().close()
        _by_cell[cell] = shell.execution_count, [*panels, panel]


def _stop_all() -> None:
    for panel in list(_panels):
        panel.stop()


def _stop_if_interrupted(result: Any) -> None:
    if result and isinstance(result.error_in_exec, KeyboardInterrupt):
        _stop_all()
