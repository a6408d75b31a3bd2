"""A control for choosing a file and confirming its columns."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import pandas as pd
import traitlets

from lib.corpora.reading import columns_of, read_labelled
from lib.corpora.reading.report import FORM
from lib.plots import html
from lib.widgets import controls
from lib.widgets.worker import Worker

_WORDS = {"yes": True, "true": True, "no": False, "false": False, "tab": "\t", r"\t": "\t"}


@dataclass(frozen=True, eq=False)
class Chosen:
    name: str
    table: pd.DataFrame


class FileChooser(widgets.Box):
    """`target` is "label" or "summary". `value` changes only when the button is pressed."""

    value = traitlets.Instance(Chosen)
    on_confirm: Callable[[Any], None] | None = None  # for a press that leaves `value` as it was

    def __init__(self, path: str | Path, target: str, action: str, **columns: str) -> None:
        self.target, self._uploaded, self._setting = target, dict[str, bytes](), False
        self.upload = widgets.FileUpload(description="Upload", layout={"flex": "none", "width": "120px"})
        self.path = controls.text_box("File", str(path))
        self.path.continuous_update = False
        roles = ("Text", "Second text", "Label") if target == "label" else ("Document", "Summary")
        self.menus = [controls.menu(role, []) for role in roles]
        self.options = {name: controls.text_box(name, "") for name in FORM}
        for box in self.options.values():
            box.continuous_update, box.placeholder, box.layout.width = False, "worked out", "270px"
        for menu in self.menus:
            menu.layout.width = "285px"
        self.report, self.button = widgets.HTML(), widgets.Button(description=action, button_style="primary")
        self._more = widgets.Accordion([controls.wrapped(*self.options.values())], titles=["If the file is misread"])
        rows = [widgets.HBox([self.path, self.upload]), controls.wrapped(*self.menus), self._more]
        super().__init__([*rows, self.report, self.button], layout={"flex_flow": "column", "width": "100%"})
        self._worker: Worker[Any] = Worker(lambda ask: self._confirm() if ask == "confirm" else self._read(ask))
        self._read(columns)
        if self.button.disabled:
            raise ValueError(self._error)
        self.value = self._found
        self.upload.observe(self._upload, "value")
        self.path.observe(self._new_file, "value")
        for box in self.options.values():
            box.observe(lambda _: self._ask({}), "value")
        for menu in self.menus:
            menu.observe(lambda _: self._ask(None), "value")
        self.button.on_click(lambda _: self._ask("confirm"))

    def wait(self, timeout: float | None = None) -> None:
        self._worker.wait(timeout)

    def _upload(self, change: Any) -> None:
        if change.new:
            name = f"(uploaded) {Path(change.new[0]['name']).name}"
            self._uploaded = {name: bytes(change.new[0]["content"])}
            self._new_file(None) if self.path.value == name else setattr(self.path, "value", name)

    def _new_file(self, _: Any) -> None:
        for box in self.options.values():
            box.value = ""
        self._ask({})

    def _ask(self, columns: Any) -> None:
        if columns is not None or not self._setting:
            self.button.disabled = True
            self._worker.submit(columns)

    def _confirm(self) -> None:
        self._read(None)  # the file may have been edited since
        if self.button.disabled:
            return
        if self._found.name != self.value.name or not self._found.table.equals(self.value.table):
            self.value = self._found
        elif self.on_confirm:
            self.on_confirm(None)

    def _read(self, columns: dict[str, Any] | None) -> None:
        """With the columns of the menus if `columns` is None; else with those given, and the rest worked out."""
        typed = self.path.value.strip().strip("\"'")  # Windows copies a path with quotation marks
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(typed)
                if typed in self._uploaded:
                    (path := Path(folder) / typed.removeprefix("(uploaded) ")).write_bytes(self._uploaded[typed])
                self._found = Chosen(path.name, self._table(path, columns))
            self.report.value, self.button.disabled = _described(self._found.table), False
        except Exception as error:  # nothing else would ever see it
            self._error, self.button.disabled = str(error), True
            self.report.value = html.note(self._error, "Not read.", alert=True)
        if re.search(rf"\b({'|'.join(FORM)})=", self.report.value):  # unfold the box that the message names
            self._more.selected_index = 0

    def _table(self, path: Path, columns: dict[str, Any] | None) -> pd.DataFrame:
        options: dict[str, Any] = {name: _option(name, box.value) for name, box in self.options.items() if box.value}
        if columns is None:
            *texts, target = (menu.value for menu in self.menus)
            if None in (texts[0], target):
                raise ValueError(f"Choose the columns of the text and the {self.target}.")
            texts = [text for text in texts if text is not None]
            return read_labelled(path, texts, quiet=True, **{self.target: target} | options)
        self._set_menus([], [])
        self._set_menus(titles := columns_of(path, **options), [])
        table = read_labelled(path, quiet=True, **columns | options)
        if self.target not in table:
            raise ValueError(f"No {self.target} was recognised in {path.name}. Choose the columns above.")
        *texts, target = table.attrs["reading"]["columns"].values()
        self._set_menus(titles, [*[*texts, None][: len(self.menus) - 1], target])
        return table

    def _set_menus(self, titles: list[str], chosen: list[str | None]) -> None:
        self._setting = True
        for menu, title in zip(self.menus, chosen or [None] * len(self.menus), strict=True):
            menu.options = [("(none)", None), *((own, own) for own in dict.fromkeys([*titles, *filter(None, [title])]))]
            menu.index = [value for _, value in menu.options].index(title)
        self._setting = False


def _option(name: str, typed: str) -> Any:
    """A value may be copied from one of the reader's messages, with its quotation marks."""
    word = re.sub(r"""^\s*(['"])(.+)\1\s*$""", r"\2", typed)
    if name == "header" and word.strip().isdecimal():
        return int(word)
    return _WORDS.get(word.strip().lower(), word) if name in ("header", "separator") else word


def _described(table: pd.DataFrame) -> html.Html:
    report, first = table.attrs["reading"], table[:3].map(lambda cell: cell if len(cell) < 120 else f"{cell[:119]}…")
    warnings = (html.note(warning, alert=True) for warning in report["warnings"])
    return html.join(html.note(str(report)), *warnings, html.table(first))
