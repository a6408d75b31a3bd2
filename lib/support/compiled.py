"""Numba's compiler, with a cache that notices edits, and that may be missing, read-only or damaged."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from pickle import UnpicklingError
from typing import Any

from numba import njit

# `nogil` under Python's threads, not `parallel`: Numba's fallback pool aborts on concurrent calls.
OPTIONS: Any = {"nogil": True, "fastmath": {"contract", "nnan", "ninf", "nsz"}, "error_model": "numpy"}


def compiled(*equations: Callable[..., Any]) -> Callable[[Any], Callable[..., Any]]:
    """`numba.njit`, for a function that calls these `equations` in other files.

    Numba watches only the function's own file. But it names its cache after the function, so the name gets a hash of
    the equations: of their files, and of their code as loaded, in case a file has been edited since.
    """
    versions = [
        (inspect.getsource(inspect.getmodule(one) or one), one.__code__.co_code, one.__code__.co_consts)
        for one in equations
    ]

    def decorate(function: Any) -> Callable[..., Any]:
        function.__qualname__ += "_" + hashlib.sha256(repr(versions).encode()).hexdigest()[:12]
        uncached = cached = njit(**OPTIONS)(function)
        with suppress(RuntimeError):  # Numba found no folder that it can write in
            cached = njit(cache=True, **OPTIONS)(function)

        def run(*arguments: Any) -> Any:
            try:
                return cached(*arguments)
            except (OSError, EOFError, UnpicklingError):
                with suppress(OSError):
                    cached.recompile()  # which empties the cache
                return uncached(*arguments)

        return run

    return decorate
