"""JupyterLab in headless Chromium, on copies of the notebooks, for the browser tests and the benchmark."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import Locator, Page, expect, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from tools.notebooks import NOTEBOOKS

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"]
# Resolves with the milliseconds from the mouse's next move to the frame after the picture has loaded anew.
STOPWATCH = """image => { window.stopwatch = new Promise(done => {
    let moved;
    document.addEventListener("mousemove", () => { moved = performance.now() }, {capture: true, once: true});
    image.addEventListener("load", () => requestAnimationFrame(() => done(performance.now() - moved)), {once: true});
    setTimeout(() => done(null), 60000);
}) }"""


class NoBrowser(RuntimeError):
    pass


@dataclass
class Lab:
    page: Page
    url: str
    token: str
    folder: Path  # where the notebooks are

    def write(self, notebook: str, *cells: str) -> None:
        """A small notebook, which runs sooner than one of the study's."""
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        book = new_notebook(cells=list(map(new_code_cell, cells)), metadata=kernel)
        nbformat.write(book, self.folder / f"{notebook}.ipynb")

    def save(self, notebook: str) -> str:
        """Save the open notebook, and return what its file then holds."""
        with self.page.expect_response(lambda answer: answer.request.method == "PUT" and "/contents/" in answer.url):
            self.choose("File", "Save Notebook")
        return (self.folder / f"{notebook}.ipynb").read_text("utf-8")

    def open(self, notebook: str) -> None:
        self.page.goto(f"{self.url}doc/workspaces/{notebook}/tree/{notebook}.ipynb?token={self.token}")

    def reload(self, panel: Locator) -> None:
        """Reload the page, and once more if the panel does not come back, as happens on a very busy machine."""
        self.page.reload()
        try:
            panel.wait_for(timeout=45_000)
        except PlaywrightTimeout:
            self.page.reload()

    def choose(self, menu: str, command: str) -> None:
        self.page.get_by_role("menuitem", name=menu, exact=True).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(command, exact=True).click()

    def run(self, notebook: str, which: int = -1) -> Locator:
        """Open a notebook, run all its cells, and return one of its panels."""
        self.open(notebook)
        running = self.page.locator(".jp-InputPrompt", has_text="*")
        for _ in range(10):  # JupyterLab drops the command while it is still connecting to the kernel
            self.page.get_by_text("| Idle").wait_for()
            self.choose("Run", "Run All Cells")
            self.page.wait_for_timeout(1000)
            if running.count():
                break
        expect(running).to_have_count(0, timeout=180_000)
        if errors := self.page.locator(".jp-OutputArea-output", has_text="Traceback").all_text_contents():
            raise RuntimeError(errors[0])
        panel = self.page.locator(".widget-vbox:not(.widget-vbox *)").nth(which)
        panel.evaluate("panel => panel.scrollIntoView()")
        return panel

    def upload(self, panel: Locator, path: Path) -> None:
        with self.page.expect_file_chooser() as asked:
            panel.get_by_role("button", name="Upload").click()
        asked.value.set_files(path)

    def drag(self, panel: Locator, slider: str, share: float, hold: bool = False) -> float:
        """Drag a slider to a share of its length. Return the seconds from that move to the new picture.

        With `hold`, the slider is let go only once the picture has come.
        """
        row = panel.locator(".widget-slider", has_text=slider)
        row.locator(".noUi-handle").hover()
        track = row.locator(".noUi-base").bounding_box()
        assert track is not None
        self.page.mouse.down()
        panel.locator("img").evaluate(STOPWATCH)
        self.page.mouse.move(track["x"] + share * track["width"], track["y"])
        if not hold:
            self.page.mouse.up()
        if (milliseconds := self.page.evaluate("window.stopwatch")) is None:
            raise TimeoutError(f"Moving {slider} brought no new picture.")
        if hold:
            self.page.mouse.up()
        return milliseconds / 1000


@contextmanager
def open_page(offline: bool = False) -> Iterator[Page]:
    """On a small laptop's screen."""
    with sync_playwright() as playwright:
        names = os.environ.get("CHROMIUM", ""), "chromium", "google-chrome", playwright.chromium.executable_path
        program = next(filter(None, map(shutil.which, names)), None)
        if program is None:
            raise NoBrowser("No Chromium was found: install it, or set $CHROMIUM.")
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 768}, offline=offline)
        page.set_default_timeout(120_000)
        page.on("dialog", lambda dialog: dialog.accept())  # "Leave this page?"
        yield page
        browser.close()


@contextmanager
def open_lab(environment: dict[str, str] | None = None, theme: str = "JupyterLab Light") -> Iterator[Lab]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        _server(Path(scratch), environment or dict(os.environ), theme) as (url, token),
        open_page() as page,
    ):
        yield Lab(page, url, token, Path(scratch))


@contextmanager
def _server(folder: Path, environment: dict[str, str], theme: str) -> Iterator[tuple[str, str]]:
    for notebook in NOTEBOOKS:
        shutil.copy(notebook, folder)
    settings = {
        "apputils-extension/themes": {"theme": theme},
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "notebook-extension/tracker": {"windowingMode": "none"},  # keeps cells off the screen in the page
    }
    for name, values in settings.items():
        path = folder / ".settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    token = secrets.token_hex()
    folders = {
        "JUPYTERLAB_SETTINGS_DIR": ".settings",
        "JUPYTERLAB_WORKSPACES_DIR": ".spaces",
        "JUPYTER_RUNTIME_DIR": ".run",
    }
    environment = environment | {name: str(folder / sub) for name, sub in folders.items()} | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--LabApp.extension_manager=readonly"]  # the default one asks PyPI for a list
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 120
        while not list(folder.glob(".run/jpserver-*-open.html")):  # written after the server's description
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{(folder / 'log').read_text()}")
            time.sleep(0.2)
        yield json.loads(next(folder.glob(".run/jpserver-*.json")).read_text())["url"], token
    finally:
        server.terminate()
        server.wait(60)
