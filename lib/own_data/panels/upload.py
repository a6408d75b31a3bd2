"""A box for a file: its path, or an upload.

ipywidgets' FileUpload sends a file as one message. Jupyter drops the connection at a message over 10 MB, and the
kernel never hears why. So this button sends a file in parts, through a hidden text box that the kernel empties.
"""

import base64
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import traitlets

from lib.widgets import controls

UPLOADED = "(uploaded) "
MOST_BYTES, PART_BYTES = 200_000_000, 1_000_000  # uploads are kept in memory
_SEND = f"""(async (file, button) => {{
    const inbox = this.closest('.ue-file').querySelector('.ue-inbox input');
    const size = file.size > {MOST_BYTES} ? 0 : file.size;
    button.disabled = true;
    try {{
        for (let start = 0; start === 0 || start < size; start += {PART_BYTES}) {{
            button.textContent = Math.floor(100 * start / (size || 1)) + '%';
            const data = await new Promise((done, failed) => {{
                const reader = new FileReader();
                reader.onload = () => done(reader.result.split(',')[1] || '');
                reader.onerror = failed;
                reader.readAsDataURL(file.slice(start, Math.min(size, start + {PART_BYTES})));
            }});
            inbox.value = JSON.stringify({{name: file.name, size: file.size, start, data}});
            inbox.dispatchEvent(new Event('change', {{bubbles: true}}));
            while (inbox.value && inbox.isConnected) await new Promise(done => setTimeout(done, 20));
        }}
        button.textContent = 'Upload';
    }} catch {{
        button.textContent = 'Upload failed';
    }}
    button.disabled = false;
    this.value = '';
}})(this.files[0], this.previousElementSibling)"""
_BUTTON = (
    '<button class="jupyter-button" style="width:110px;height:28px" onclick="this.nextElementSibling.click()">'
    f'Upload</button><input type="file" hidden onchange="{escape(_SEND)}">'
)


class FileBox(widgets.HBox):
    """`value` is what the box says and a count of uploads, so that it changes when a file is uploaded again."""

    value = traitlets.Tuple()

    def __init__(self, path: str | Path = "") -> None:
        self.path = controls.text_box("File", str(path))
        self.path.continuous_update, self.path.placeholder = False, "Type a path, or press Upload"
        self.inbox = widgets.Text(layout={"display": "none"}).add_class("ue-inbox")
        super().__init__([self.path, widgets.HTML(_BUTTON, layout={"flex": "none"}), self.inbox])
        self.add_class("ue-file")
        self._uploads: dict[str, bytes | None] = {}  # None for a file that was too large to send
        self._arriving, self._count = bytearray(), 0
        self._update()
        self.path.observe(self._update, "value")
        self.inbox.observe(self._receive, "value")

    @contextmanager
    def opened(self, value: tuple) -> Iterator[Path]:
        """The file that a `value` names. An upload is on the disk only for this long."""
        typed = value[0]
        if not typed:
            raise ValueError("Type the path of a file, or upload one.")
        if typed not in self._uploads:
            yield Path(typed)
            return
        if (content := self._uploads[typed]) is None:
            raise ValueError(f"A file over {MOST_BYTES // 10**6} MB cannot be uploaded. Type its path instead.")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / typed.removeprefix(UPLOADED)
            path.write_bytes(content)
            yield path

    def _update(self, _: Any = None) -> None:
        self.value = self.path.value.strip().strip("\"'"), self._count  # Windows copies a path with quotation marks

    def _receive(self, change: Any) -> None:
        if not change.new:
            return
        part, self.inbox.value = json.loads(change.new), ""  # an empty box asks for the next part
        self._arriving[part["start"] :] = base64.b64decode(part["data"])
        is_too_large = part["size"] > MOST_BYTES
        if is_too_large or len(self._arriving) == part["size"]:
            name = UPLOADED + Path(part["name"]).name.strip("\"' ")
            self._uploads[name] = None if is_too_large else bytes(self._arriving)
            self._arriving, self._count, self.path.value = bytearray(), self._count + 1, name
            self._update()
