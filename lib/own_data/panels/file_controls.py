"""Controls for choosing a file and its columns, and for saving a model."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import pandas as pd
import traitlets

from lib.corpora.reading import columns_of, read_labelled
from lib.corpora.reading.report import FORM
from lib.own_data.panels.upload import FileBox
from lib.plots import html
from lib.progress import watched_by
from lib.support.storage import check_target
from lib.widgets import controls
from lib.widgets.panel import Worker

_WORDS = {"yes": True, "true": True, "no": False, "false": False, "tab": "\t", r"\t": "\t"}
Titles = list[str | None]  # a column for each menu


@dataclass(frozen=True)
class ChosenFile:
    """Two are equal if they hold the same rows, from the same columns."""

    name: str
    columns: tuple[str, ...]
    checksum: int
    table: pd.DataFrame = field(compare=False)


class FileChooser(widgets.Box):
    """`value` is the table that the form shows, or None if it cannot be read. `target` is "label" or "summary"."""

    value = traitlets.Instance(ChosenFile, allow_none=True)

    def __init__(self, path: str | Path, target: str, action: str, **columns: str) -> None:
        self.target, self.file = target, FileBox(path)
        self.path = self.file.path
        roles = ("Text", "Second text", "Label") if target == "label" else ("Document", "Summary")
        self.menus = [controls.menu(role, [], "285px") for role in roles]
        self.options = {name: controls.entry(name, "worked out", "270px") for name in FORM}
        self.report, self._reading = widgets.HTML(), widgets.Label()
        self.button = widgets.Button(description=action, button_style="primary")
        self._more = widgets.Accordion([controls.wrapped(*self.options.values())], titles=["If the file is misread"])
        rows = [self.file, controls.wrapped(*self.menus), self._more, self.report]
        super().__init__([*rows, controls.wrapped(self.button, self._reading)])
        self.layout.flex_flow, self.layout.width = "column", "100%"
        self._worker, self._waiting = Worker(self._refresh), list[Callable[[], None]]()
        self._picked: Titles = []  # the reader's own choice, which stands for any file that has those columns
        self._filling_thread: int | None = None
        self._read(columns)
        if columns:
            self._picked = [menu.value for menu in self.menus]
        self.file.observe(self._forget_places, "value")
        for control in (self.file, *self.options.values()):
            control.observe(lambda _: self.read(), "value")
        for menu in self.menus:
            menu.observe(self._pick, "value")

    def read(self, then: Callable[[], None] | None = None) -> None:
        """Read the file again, off the main thread, and if that succeeds call `then`."""
        if then:
            self._waiting[:] = [then]
        self._worker.submit(None)

    def wait(self, timeout: float | None = None) -> None:
        self._worker.wait(timeout)

    def _pick(self, _: Any) -> None:
        if self._filling_thread != threading.get_ident():
            self._picked = [menu.value for menu in self.menus]
            self.read()

    def _forget_places(self, _: Any) -> None:
        """A column with no heading is known by its place, which means nothing in another file."""
        if any(re.fullmatch(r"column \d+", title or "") for title in self._picked):
            self._picked = []

    def _refresh(self, _: None) -> None:
        then = self._waiting.pop() if self._waiting else None
        self._reading.value = "Reading…"
        try:
            self._read({})
        except Exception as error:  # nothing else would ever see it
            self.value, self.report.value = None, html.note(str(error), "Not read.", alert=True)
        self._reading.value, self.button.disabled = "", self.value is None
        names_an_option = re.search(rf"\b({'|'.join(FORM)})=", self.report.value)
        if names_an_option or any(box.value for box in self.options.values()):
            self._more.selected_index = 0
        if then and self.value:
            then()

    def _read(self, columns: dict[str, Any]) -> None:
        options = {name: _option(name, box.value) for name, box in self.options.items() if box.value}
        titles: list[str] = []
        chosen: Titles = [None] * len(self.menus)
        try:
            with self.file.opened(self.file.value) as path:
                titles = columns_of(path, **options)
                if any(self._picked) and set(self._picked) <= {None, *titles}:
                    chosen = self._picked
                    *texts, target = chosen
                    if None in (texts[0], target):
                        raise ValueError(f"Choose the columns of the text and the {self.target}.")
                    columns = {"text": [text for text in texts if text is not None], self.target: target}
                table = read_labelled(path, quiet=True, prefer=self.target, **columns | options)
            if self.target not in table:
                raise ValueError(f"No {self.target} was recognised in {path.name}. Choose the columns above.")
            used = tuple(table.attrs["reading"]["columns"].values())
            chosen = list(used) if len(used) == len(self.menus) else [used[0], None, used[1]]
        finally:
            self._fill_menus(titles, chosen)
        self.value = ChosenFile(path.name, used, int(pd.util.hash_pandas_object(table).sum()), table)
        self.report.value = _described(table)

    def _fill_menus(self, titles: list[str], chosen: Titles) -> None:
        self._filling_thread = threading.get_ident()
        values = list(dict.fromkeys([None, *titles, *chosen]))
        for menu, title in zip(self.menus, chosen, strict=True):
            menu.options = [(value or "(none)", value) for value in values]
            menu.index = values.index(title)
        self._filling_thread = None


class Saver(widgets.Box):
    """Saves a model off the main thread, and overwrites one only when told to.

    `offer` gives a description of the model, a key that tells it from any other, and a function that makes it.
    `before` are controls that it reads.
    """

    def __init__(self, offer: Callable[[], tuple[str, Any, Callable[[], Any]]], folder: str, *before: Any) -> None:
        self.offer, self.folder, self.status = offer, controls.text_box("Save in folder", folder), widgets.HTML()
        self.replace = widgets.Checkbox(description="Replace", indent=False, layout={"width": "90px"})
        self.button = widgets.Button(description="Save", layout={"width": "70px"})
        self.folder.layout.width, self.status.layout.width = "380px", "100%"
        parts = [*before, self.folder, self.replace, self.button, self.status]
        super().__init__(parts, layout={"flex_flow": "row wrap"})
        self._worker, self._last = Worker(self._save), tuple[Any, ...]()
        self.button.on_click(lambda _: self._worker.submit((self.folder.value.strip(), self.replace.value)))

    def wait(self, timeout: float | None = None) -> None:
        self._worker.wait(timeout)

    def _save(self, form: tuple[str, bool]) -> None:
        typed, may_replace = form
        self.button.disabled, self.status.value = True, html.note("Saving…")
        try:
            if not typed:
                raise ValueError("Name a folder.")
            folder = Path(typed).expanduser()
            about, key, make = self.offer()
            if self._last != (key, _contents(folder)):  # after a double click, this very model is already there
                check_target(folder, None if may_replace else "tick Replace")
                with watched_by(lambda label, *_: setattr(self.status, "value", html.note(f"{label}…"))):
                    make().save(folder)
                self._last = key, _contents(folder)
            self.status.value = html.note(f"{about}. Open it with lib.load_model({str(folder)!r}).", "Saved.")
        except Exception as error:  # nothing else would ever see it
            self.status.value = html.note(str(error), "Not saved.", alert=True)
        self.button.disabled = False


def _contents(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.glob("*") if path.is_file()}


def _option(name: str, typed: str) -> Any:
    """A value may be copied from one of the reader's messages, with its quotation marks."""
    word = re.sub(r"""^\s*(['"])(.+)\1\s*$""", r"\2", typed)
    if name == "header" and word.strip().isdecimal():
        return int(word)
    return _WORDS.get(word.strip().lower(), word) if name in ("header", "separator") else word


def _described(table: pd.DataFrame) -> html.Html:
    report = table.attrs["reading"]
    warnings = (html.note(warning, alert=True) for warning in report["warnings"])
    return html.join(html.note(str(report)), *warnings, html.table(table[:3], longest=120))
