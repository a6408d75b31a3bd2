"""A row of controls that saves a model, and overwrites one only when told to."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from lib.plots import html
from lib.progress import watched_by
from lib.storage import check_target
from lib.widgets import controls
from lib.widgets.worker import Worker


class Saver(widgets.Box):
    """`make` gives the model and says what it is, off the main thread. `before` are controls that it reads."""

    def __init__(self, make: Callable[[], tuple[Any, str]], folder: str, *before: Any) -> None:
        self.make, self.folder, self.status = make, controls.text_box("Save in folder", folder), widgets.HTML()
        self.replace = widgets.Checkbox(description="Replace", indent=False, layout={"width": "90px"})
        self.button = widgets.Button(description="Save", layout={"width": "70px"})
        self.folder.layout.width, self.status.layout.width = "380px", "100%"
        parts = [*before, self.folder, self.replace, self.button, self.status]
        super().__init__(parts, layout={"flex_flow": "row wrap"})
        self._worker = Worker(self._save)
        self.button.on_click(lambda _: self._worker.submit(self.folder.value.strip()))

    def wait(self, timeout: float | None = None) -> None:
        self._worker.wait(timeout)

    def _save(self, typed: str) -> None:
        self.button.disabled, self.status.value = True, html.note("Saving…")
        try:
            if not typed:
                raise ValueError("Name a folder.")
            check_target(folder := Path(typed).expanduser(), None if self.replace.value else "tick Replace")
            with watched_by(lambda label, *_: setattr(self.status, "value", html.note(f"{label}…"))):
                model, about = self.make()
            model.save(folder)
            self.status.value = html.note(f"{about}. Open it with lib.load_model({str(folder)!r}).", "Saved.")
        except Exception as error:  # nothing else would ever see it
            self.status.value = html.note(str(error), "Not saved.", alert=True)
        self.button.disabled = False
