"""Values as Python source, with the imports and the reader's own definitions that they need."""

import ast
import linecache
import os
import symtable
import sys
import textwrap
from collections.abc import Mapping
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from lib.evaluation.identity import identity, installed_module, is_ours
from lib.support.parameters import changed_settings, is_estimator
from lib.support.storage import our_class


class Script:
    def __init__(self) -> None:
        self.imports, self._definitions, self._defined = ["import lib"], list[str](), dict[str, Any]()

    def before(self, body: str) -> str:
        """The whole script, for a body made with `of`."""
        return "\n\n\n".join(["\n".join(dict.fromkeys(self.imports)), *self._definitions, body]) + "\n"

    def of(self, value: Any) -> str:
        """An expression. Where there can be none, it is `...`, under a comment that says what to put there."""
        if is_estimator(value):
            settings = (f"{name}={self.of(setting)}" for name, setting in changed_settings(value).items())
            return f"{self.of(type(value))}({', '.join(settings)})"
        if isinstance(value, np.ndarray):
            self.imports.append("import numpy")
            return f"numpy.array({self.of(value.tolist())}, {value.dtype.str!r})"
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{self.of(key)}: {self.of(part)}" for key, part in value.items()) + "}"
        if isinstance(value, list | tuple | set | frozenset):
            parts = ", ".join(map(self.of, value))
            if isinstance(value, tuple):
                return f"({parts},)" if len(value) == 1 else f"({parts})"
            return f"[{parts}]" if isinstance(value, list) else f"set([{parts}])"
        if isinstance(value, np.generic | os.PathLike):
            return self.of(value.item() if isinstance(value, np.generic) else os.fspath(value))
        if value is None or isinstance(value, str | bytes | int | float):
            return f"float('{value}')" if isinstance(value, float) and not np.isfinite(value) else repr(value)
        if isinstance(value, np.ufunc):  # it does not say where it lives
            for home in ("numpy", "scipy.special"):
                if any(value is member for member in vars(import_module(home)).values()):
                    self.imports.append(f"import {home}")
                    return f"{home}.{value.__name__}"
        if callable(value) and hasattr(value, "__qualname__"):
            return self._name(value)
        self._definitions.append(f"# In place of the dots below, give your {type(value).__name__}.")
        return "..."

    def _name(self, thing: Any) -> str:
        name = thing.__name__
        if our_class(name) is thing:
            return f"lib.{name}"
        if is_ours(thing) or installed_module(thing):
            parts = thing.__module__.split(".")
            homes = (".".join(parts[:end]) for end in range(1, len(parts) + 1))
            home = next((home for home in homes if getattr(sys.modules[home], name, None) is thing), thing.__module__)
            self.imports.append(f"from {home} import {name}")
            return name
        found = _source(thing)
        if found is None:
            self._definitions.append(f"# Define {name} here. Its source could not be found.")
            return name if name.isidentifier() else "..."
        node, source, names = found
        if not isinstance(node, ast.Lambda) and self._has(name, thing):
            return name
        self._defined |= {} if isinstance(node, ast.Lambda) else {name: thing}
        for used in ast.walk(node):
            if isinstance(used, ast.Name) and used.id in names and not self._has(used.id, names[used.id]):
                self._define(used.id, names[used.id])
        if isinstance(node, ast.Lambda):
            return ast.unparse(node)
        self._definitions.append(source)
        return name

    def _define(self, name: str, value: Any) -> None:
        if isinstance(value, ModuleType):
            self.imports.append(f"import {name}" if name == value.__name__ else f"import {value.__name__} as {name}")
        elif (expression := self.of(value)) != name:
            self._definitions.append(f"{name} = {expression}")
        self._defined[name] = value

    def _has(self, name: str, value: Any) -> bool:
        """Whether the name is taken. If by something else, the script stops there, since its table would be wrong."""
        earlier = self._defined.get(name, value)
        if earlier is not value and identity(earlier) != identity(value):
            fault = f"This grid uses two different things named {name}. Give each its own name, and export again."
            self._definitions.append(f"raise SystemExit({fault!r})")
        return name in self._defined


def _source(thing: Any) -> tuple[ast.AST, str, dict[str, Any]] | None:
    """A definition, its text, and the outer names that it uses. `inspect` cannot find a class of a notebook's."""
    members = vars(thing).values() if isinstance(thing, type) else [thing]
    functions = [
        inner for member in members if isinstance(inner := getattr(member, "__wrapped__", member), FunctionType)
    ]
    for function in functions:
        lines = linecache.getlines(function.__code__.co_filename)
        for node in ast.walk(ast.parse("".join(lines))):
            if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.Lambda):
                first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
                is_here = first <= function.__code__.co_firstlineno <= (node.end_lineno or first)
                if isinstance(node, ast.Lambda):  # a line may have several
                    start = (node.body.lineno, node.body.col_offset)
                    is_here = any((line, column) == start for line, _, column, _ in function.__code__.co_positions())
                if is_here and getattr(node, "name", "<lambda>") == thing.__name__:
                    return (
                        node,
                        textwrap.dedent("".join(lines[first - 1 : node.end_lineno])).rstrip(),
                        _outer(node, functions),
                    )
    return None


def _outer(node: ast.AST, functions: list[FunctionType]) -> dict[str, Any]:
    """A notebook's global is not needed where the definition has a local of the same name."""
    names: dict[str, Any] = {}
    for function in functions:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        names |= function.__globals__ | {name: cell.cell_contents for name, cell in cells}
    table = symtable.symtable(ast.unparse(node), "<definition>", "exec")
    scopes, needed = [table], set()
    for scope in scopes:
        scopes += scope.get_children()
        needed |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global() and symbol.is_referenced()}
    return {name: names[name] for name in needed if name in names}
