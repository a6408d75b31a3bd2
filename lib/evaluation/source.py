"""A reader's own code: which modules are theirs, the source text of a function, and the outer names that it uses."""

import ast
import linecache
import symtable
import sys
import sysconfig
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

LIB = Path(__file__).parents[1]


def is_library(module_name: str | None) -> bool:
    """Whether a loaded module is one of ours, of Python's or of an installed package's. Any other is the reader's."""
    if not module_name or module_name == "__main__" or module_name not in sys.modules:
        return False
    path = getattr(sys.modules[module_name], "__file__", None)
    is_installed = path is None or "-packages" in path or path.startswith(sysconfig.get_path("stdlib"))
    return is_installed or module_name.partition(".")[0] == "lib"


def definition(function: FunctionType, name: str) -> ast.AST | None:
    """The `def`, `lambda` or `class` of this name that holds the function. None if its source is lost or outdated."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    try:
        nodes, codes = _parsed("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return None
    if "__file__" in function.__globals__ and code not in codes:  # the file was edited after it was loaded
        return None
    starts = {(line, column) for line, _, column, _ in code.co_positions()}
    for node in reversed(nodes):  # the innermost first
        if isinstance(node, ast.Lambda):  # one line may have several
            if name == "<lambda>" and (node.body.lineno, node.body.col_offset) in starts:
                return node
        elif isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            first = min(part.lineno for part in [node, *node.decorator_list])
            if first <= code.co_firstlineno <= (node.end_lineno or first):
                return node
    return None


def outer_values(function: FunctionType, node: ast.AST | None) -> dict[str, Any]:
    """What the names that `node` takes from outside itself now stand for. With no source, any name may be one."""
    if node is None:
        names = {name for code in _nested(function.__code__) for name in code.co_names}
    else:
        scopes, names = [symtable.symtable(ast.unparse(node).replace("nonlocal ", "global "), "", "exec")], set()
        for scope in scopes:
            scopes += scope.get_children()
            for symbol in scope.get_symbols():
                if symbol.is_global() and (symbol.is_referenced() or symbol.is_declared_global()):
                    names.add(symbol.get_name())
    values = {name: function.__globals__[name] for name in sorted(names) if name in function.__globals__}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return values | {name: cell.cell_contents for name, cell in cells if name != "__class__"}


@lru_cache(maxsize=64)
def _parsed(source: str) -> tuple[list[ast.AST], list[CodeType]]:
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # as a notebook's cell may have
    return list(ast.walk(ast.parse(source))), list(_nested(compile(source, "", "exec", flags, dont_inherit=True)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
