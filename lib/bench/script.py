"""Values as Python source, with the imports and the reader's own definitions that they need."""

import ast
import builtins
import inspect
import os
import sys
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from lib.evaluation.identity import digest
from lib.evaluation.source import definition, is_library, outer_values
from lib.support.parameters import changed_settings, is_estimator
from lib.support.storage import our_class

LONGEST = 10_000  # items of a list or an array that are written out


class Script:
    """`of` gives the expression for a value, and gathers in `imports` and `definitions` what must stand before it."""

    def __init__(self) -> None:
        self.imports = {"import lib"}
        self.definitions: list[str] = []
        self._named: dict[str, Any] = {}

    def of(self, value: Any) -> str:
        """Where there can be no expression, it is `...`, under a comment that says what to put there."""
        if is_estimator(value) and not any(name.endswith("_") for name in vars(value)):  # not fitted
            return f"{self.of(type(value))}({self.keywords(changed_settings(value))})"
        match value:
            case np.generic():
                return self.of(value.item())
            case float() if not np.isfinite(value):
                return f"float('{value}')"
            case None | str() | bytes() | int() | float() | complex():
                return repr(value)
            case np.ndarray() if value.size <= LONGEST:
                self.imports.add("import numpy")
                return f"numpy.array({self.of(value.tolist())}, {value.dtype.str!r})"
            case Mapping() if len(value) <= LONGEST:
                return "{" + ", ".join(f"{self.of(key)}: {self.of(part)}" for key, part in value.items()) + "}"
            case set() | frozenset():
                return f"set({self.of(sorted(value, key=repr))})"
            case list() | tuple() if len(value) <= LONGEST:
                parts = ", ".join(map(self.of, value))
                return f"[{parts}]" if isinstance(value, list) else f"({parts}{',' * (len(value) == 1)})"
            case os.PathLike():
                self.imports.add("from pathlib import Path")
                return f"Path({os.fspath(value)!r})"
            case ModuleType() if is_library(value.__name__):
                self.imports.add(f"import {value.__name__}")
                return value.__name__
            case ModuleType():  # as it is loaded, which its file may not be
                self.imports.add("from types import SimpleNamespace")
                members = {name: member for name, member in vars(value).items() if not name.startswith("__")}
                return f"SimpleNamespace({self.keywords(members)})"
        if hasattr(value, "__name__"):
            return self._imported(value) or self._defined(value)
        self.definitions.append(f"# In place of the dots below, give your {type(value).__name__}.")
        return "..."

    def keywords(self, settings: Mapping[str, Any]) -> str:
        return ", ".join(f"{name}={self.of(value)}" for name, value in settings.items())

    def _imported(self, thing: Any) -> str | None:
        """The name of a library's class or function."""
        name = thing.__name__
        if inspect.unwrap(thing) is getattr(builtins, name, None):  # IPython wraps `open`
            return name
        if our_class(name) is thing:
            return f"lib.{name}"
        parts = (getattr(thing, "__module__", None) or "scipy.special").split(".")  # its ufuncs name no module
        for home in ["numpy", *(".".join(parts[: end + 1]) for end in range(len(parts)))]:
            if is_library(home) and vars(sys.modules[home]).get(name) is thing:
                self.imports.add(f"from {home} import {name}")
                return name
        return None

    def _defined(self, thing: Any) -> str:
        """The name of a reader's class or function, or the whole of a lambda."""
        name = thing.__name__
        if name != "<lambda>" and self._is_taken(name, thing):
            return name
        members = vars(thing) if isinstance(thing, type) else {name: thing}
        bases = ", ".join(map(self.of, getattr(thing, "__bases__", ())))
        functions = [inner for member in members.values() if isinstance(inner := inspect.unwrap(member), FunctionType)]
        nodes = {function: node for function in functions if (node := definition(function, name))}
        if not nodes and (functions or not bases):
            self.definitions.append(f"# Define {name} here. Its source could not be found.")
            return name if name.isidentifier() else "..."
        source = f"class {name}({bases}):\n    pass"  # all there is to a class without methods
        for function, node in nodes.items():
            source = ast.unparse(node)
            for outer, value in outer_values(function, node).items():
                self._assign(outer, value)
        if name == "<lambda>":
            return source
        self.definitions.append(source)
        for key, member in members.items():  # these may have been set since the class was made
            is_added = isinstance(member, FunctionType) and inspect.unwrap(member) not in nodes
            if key[0] != "_" and (is_added or isinstance(member, int | float | str | tuple | list | dict)):
                self.definitions.append(f"{name}.{key} = {self.of(member)}")
        return name

    def _assign(self, name: str, value: Any) -> None:
        names_itself = callable(value) and name == getattr(value, "__name__", None)
        if (names_itself or not self._is_taken(name, value)) and (expression := self.of(value)) != name:
            self.definitions.append(f"{name} = {expression}")

    def _is_taken(self, name: str, value: Any) -> bool:
        """Takes the name if it is free. If something else has it, the script stops, since its table would be wrong."""
        if name not in self._named:
            self._named[name] = value
            return False
        if self._named[name] is not value and digest(self._named[name]) != digest(value):
            fault = f"This grid uses two different things named {name}. Give each its own name, and export again."
            self.definitions.append(f"raise SystemExit({fault!r})")
        return True
