"""Names that are imported on first use, so that what needs no torch does not wait for it."""

from collections.abc import Callable, Collection
from importlib import import_module
from typing import Any


def on_first_use(package: str, homes: dict[str, str], packages: Collection[str] = ()) -> Callable[[str], Any]:
    """A package's `__getattr__`. `homes` gives the module of each name."""

    def find(name: str) -> Any:
        if name in packages:
            return import_module(f"{package}.{name}")
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find
