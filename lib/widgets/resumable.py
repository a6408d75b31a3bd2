"""A panel whose work comes in steps that are worth keeping."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lib.widgets.panel import Panel, Request


class _Halted(Exception):
    pass


class ResumablePanel(Panel):
    """Stop ends the block under `until_stopped` in `show`, which then shows what is finished."""

    _halted = _stoppable = False

    @contextmanager
    def until_stopped(self) -> Iterator[None]:
        self._stoppable = True
        try:
            with suppress(_Halted):
                yield
        finally:
            self._stoppable = False

    def stop(self) -> None:
        self._halted = True

    def _changed(self, change: Any) -> None:
        self._halted = False
        super()._changed(change)

    def _report(self, request: Request, label: str, done: int, total: int | None) -> None:
        super()._report(request, label, done, total)
        if self._stoppable and (self._halted or request is not self._latest):  # Stop, perhaps then a new start
            raise _Halted
