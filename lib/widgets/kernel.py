"""What ties a panel to its kernel: Interrupt Kernel stops it, and running its cell again closes it."""

import asyncio
import signal
import threading
from typing import Any

from IPython import get_ipython

_panels: dict[Any, tuple[str | None, int]] = {}  # each open one, with the cell and the execution that made it


def register(panel: Any) -> None:
    shell = get_ipython()
    if not hasattr(shell, "kernel"):
        return
    this_cell = shell.parent_header.get("metadata", {}).get("cellId")
    for earlier, (cell, execution) in list(_panels.items()):
        if cell and cell == this_cell and execution != shell.execution_count:
            del _panels[earlier]
            earlier.close()  # or it would live on unseen
    _panels[panel] = this_cell, shell.execution_count
    shell.events.register("post_run_cell", _after_a_cell)


def _after_a_cell(result: Any) -> None:
    if result and isinstance(result.error_in_exec, KeyboardInterrupt):
        _stop_all()
    asyncio.get_running_loop().call_soon(_listen_between_cells)


def _listen_between_cells() -> None:
    """An idle kernel ignores the interrupt. The handler must not wait for a panel's lock, so it starts a thread."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: threading.Thread(target=_stop_all).start())


def _stop_all() -> None:
    for panel in list(_panels):
        panel.stop()
