"""All that decides a model's results, as plain data to key them by: its settings, a reader's code, and ours."""

import dis
import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache, partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np

from lib.support.parameters import changed_settings, is_estimator

DECIDING = ["text/*", "readouts/*", "reservoirs/*", "encoders/*", "classifiers/*", "hred/*"]
DECIDING += ["evaluation/fits", "evaluation/summaries", "bench/fits"]
# A test holds SOURCE to the hash of those files. Whoever updates it raises RESULTS too if any score has changed.
SOURCE, RESULTS = "2742e663a3365f21", 1
_WRITES = {"append", "extend", "add", "update", "setdefault"}


@cache
def source_hash() -> str:
    root = Path(__file__).parents[1]
    paths = (path for pattern in DECIDING for path in sorted(root.glob(f"{pattern}.py"), key=Path.as_posix))
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()[:16]


def edition() -> int | str:
    """Releases that give the same scores share one. A copy of the library that has been edited has its own."""
    return RESULTS if source_hash() == SOURCE else source_hash()


def is_ours(thing: Any) -> bool:
    return (getattr(thing, "__module__", None) or "").startswith("lib.")


def installed_module(thing: Any) -> ModuleType | None:
    """The module of a class, function or module, if it is one of Python's or an installed package's."""
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(getattr(thing, "__module__", None) or "")
    if module is None or module.__name__ == "__main__":
        return None
    if module is not thing and getattr(module, thing.__qualname__.split(".")[0], None) is None:
        return None  # made by `exec`, which leaves no true module's name
    path = Path(getattr(module, "__file__", None) or "")
    is_pythons = module.__name__ in sys.builtin_module_names or path.is_relative_to(sysconfig.get_path("stdlib"))
    return module if is_pythons or {"site-packages", "dist-packages"} & set(path.parts) else None


def readers_modules() -> list[ModuleType]:
    """Those imported from files that are neither installed nor ours."""
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and module.__name__ == name and name.split(".")[0] not in ("lib", "__main__")
        if str(vars(module).get("__file__")).endswith(".py") and not installed_module(module)
    ]


def identity(value: Any) -> Any:
    """A reader's class is known by its compiled code, and by all that the code refers to. Comments do not count."""
    return _Walk().of(value)


class _Walk:
    def __init__(self) -> None:
        self.open: list[int] = []  # what is being described, so that a loop of references ends
        self.names: set[str] = set()  # those used by the reader's code that is being described
        self.assigned: set[str] = set()  # the globals that it assigns to
        self.grown: set[str] = set()  # the names on which it calls `append`, or the like

    def of(self, value: Any) -> Any:
        if value is None or isinstance(value, str | int | float):
            return value
        if id(value) in self.open:
            return "itself"
        self.open.append(id(value))
        try:
            return self._describe(value)
        finally:
            self.open.pop()

    def _describe(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return self.of(value.item())
        if isinstance(value, tuple | list):
            return [self.of(part) for part in value]
        if isinstance(value, Mapping | set | frozenset):
            return sorted(map(repr, map(self.of, value.items() if isinstance(value, Mapping) else value)))
        if isinstance(value, type | FunctionType | ModuleType):
            return self._definition(value)
        if is_estimator(value):
            settings = value.get_params(deep=False)
            if is_ours(type(value)):  # without defaults, so that a release can add a setting and keep its keys
                settings = changed_settings(value, _as_floats)
            described = [self.of(type(value)), self.of(settings), file_stamp(settings.get("embeddings"))]
            is_fitted = any(name.endswith("_") for name in getattr(value, "__dict__", ()))
            return [*described, self.of(vars(value))] if is_fitted else described
        if hasattr(value, "__wrapped__"):  # under a cache, or compiled
            return self.of(value.__wrapped__)
        if isinstance(value, partial):
            return self.of((value.func, value.args, value.keywords))
        if isinstance(value, MethodType):
            return self.of((value.__func__, value.__self__))
        if isinstance(value, property):
            return self.of(value.fget)
        return [self.of(type(value)), self._contents(value)]

    def _contents(self, value: Any) -> Any:
        if type(value).__module__.startswith("torch") and hasattr(value, "detach"):
            value = value.detach().cpu().double().numpy()
        if getattr(value, "__dict__", None) and not hasattr(value, "shape"):
            return self.of(vars(value))
        try:
            return joblib.hash(value)
        except Exception:  # a lock or an open file, say, has nothing to compare
            return None

    def _definition(self, thing: Any) -> Any:
        name = getattr(thing, "__qualname__", thing.__name__)
        if is_ours(thing) or (isinstance(thing, ModuleType) and name.split(".")[0] == "lib"):
            return name  # `edition` stands for its code
        if module := installed_module(thing):
            package = sys.modules[module.__name__.split(".")[0]]
            return [name, str(getattr(package, "__version__", "")), file_stamp(getattr(module, "__file__", None))]
        if isinstance(thing, FunctionType):
            return self._function(thing)
        members = vars(thing)
        if isinstance(thing, ModuleType):
            return self.of(self._fixed({key: members[key] for key in self.names & members.keys()}))
        methods = {key: self.of(member) for key, member in members.items() if callable(member)}
        constants = {key: members[key] for key in members.keys() - methods.keys() if key[:2] != "__"}
        return [name, self.of(thing.__bases__), self.of(methods), self.of(self._fixed(constants))]

    def _function(self, function: FunctionType) -> Any:
        steps = list(_instructions(function.__code__))
        self.names |= {step.argval for step in steps if isinstance(step.argval, str)}
        self.assigned |= {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
        for step, after in pairwise(steps):
            is_outer = step.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR")
            if is_outer and after.opname in ("LOAD_METHOD", "LOAD_ATTR") and after.argval in _WRITES:
                self.grown.add(step.argval)
        used = {s.argval: function.__globals__.get(s.argval) for s in steps if s.opname == "LOAD_GLOBAL"}
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        used |= {name: cell.cell_contents for name, cell in cells}
        used |= {step.argval: _imported(step.argval) for step in steps if step.opname == "IMPORT_NAME"}
        code = [(step.opname, None if isinstance(step.argval, CodeType) else step.argval) for step in steps]
        return self.of((code, function.__defaults__, function.__kwdefaults__, self._fixed(used)))

    def _fixed(self, named: dict[str, Any]) -> dict[str, Any]:
        """Without what the code changes itself: counters and caches are no settings."""
        caches = {name for name in self.grown if isinstance(named.get(name), list | set | dict)}
        return {name: named[name] for name in sorted(named.keys() - self.assigned - caches)}


def file_stamp(name: Any) -> list | None:
    """A file may be edited under the same name."""
    if not isinstance(name, str | Path) or not (path := Path(name).expanduser()).is_file():
        return None
    return [str(path.resolve()), path.stat().st_size, path.stat().st_mtime]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _imported(name: str) -> ModuleType | None:
    try:
        return import_module(name)
    except (ImportError, ValueError):
        return None


def _as_floats(value: Any) -> Any:
    """1 and 1.0 are one setting of our models. Elsewhere they may differ, as for scikit-learn's `max_df`."""
    if isinstance(value, tuple | list | np.ndarray):
        return [_as_floats(part) for part in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return float(value) if isinstance(value, int | np.number) and not isinstance(value, bool) else value
