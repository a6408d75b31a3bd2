"""The thread on which a panel computes."""

import threading
from collections.abc import Callable
from typing import Any


class Worker:
    """One job at a time, off the main thread. Only the latest request matters, and an idle worker has no thread."""

    def __init__(self, job: Callable[[Any], None]) -> None:
        self._job = job
        self._lock = threading.Lock()
        self._waiting: list[Any] = []
        self._thread: threading.Thread | None = None

    def submit(self, request: Any) -> None:
        """Replace whatever is waiting."""
        with self._lock:
            self._waiting = [request]
            if self._thread is None:
                self._thread = threading.Thread(target=self._drain, name="panel", daemon=True)
                self._thread.start()

    def wait(self, timeout: float | None = None) -> None:
        if thread := self._thread:
            thread.join(timeout)
            if thread.is_alive():
                raise TimeoutError(f"The panel is still computing after {timeout} s.")

    def _drain(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._thread = None
                    return
                request = self._waiting.pop()
            self._job(request)
