"""Numba's compiler, with a cache that may be missing, read-only or damaged. That only costs a compilation."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


class _OptionalCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # so that the new compilation takes its place
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """`numba.njit`. A cached function is renewed when its own file changes, and not when these options do."""
    # `nogil` under Python's threads, not `parallel`: Numba's fallback pool aborts on concurrent calls.
    dispatcher: Any = njit(nogil=True, fastmath={"contract", "nnan", "ninf", "nsz"}, error_model="numpy")(function)
    with suppress(RuntimeError):  # Numba found no folder that it can write in
        dispatcher._cache = _OptionalCache(function)  # what `cache=True` does; there is no public way to choose it
    return dispatcher
