import importlib.util
import sys

import numba
import pytest

EQUATION = "from numba.extending import register_jitable\n@register_jitable\ndef half(x): return x / 2\n"
KERNEL = """from equation import half
from lib.support.compiled import compiled
@compiled(half)
def ratio(x, y): return half(x) / y
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """`fresh()` is a compiled function as a new process would find it, in a package installed at `tmp_path`."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "equation.py").write_text(EQUATION)
    (tmp_path / "kernel.py").write_text(KERNEL)

    def load():
        for name in ("equation", "kernel"):
            spec = importlib.util.spec_from_file_location(name, tmp_path / f"{name}.py")
            monkeypatch.setitem(sys.modules, name, module := importlib.util.module_from_spec(spec))
            spec.loader.exec_module(module)
        return module.ratio

    return load


def test_an_edit_to_an_equation_in_another_file_is_noticed(fresh, tmp_path):
    assert fresh()(6.0, 2.0) == fresh()(6.0, 2.0) == 1.5 and len(list(tmp_path.glob("__pycache__/*.nbc"))) == 1
    (tmp_path / "equation.py").write_text(EQUATION.replace("/ 2", "/ 3"))
    assert fresh()(6.0, 2.0) == 1


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_empty_file_in_numbas_cache_is_replaced(fresh, tmp_path, suffix):
    assert fresh()(6.0, 0.0) == float("inf")  # NumPy's rule for a division, not Python's
    (path,) = tmp_path.glob(f"__pycache__/*ratio*.{suffix}")
    path.write_bytes(b"")
    assert fresh()(6.0, 2.0) == fresh()(6.0, 2.0) == 1.5 and path.stat().st_size


@pytest.mark.parametrize("from_the_start", [True, False])
def test_compiling_needs_no_folder_to_write_in(fresh, tmp_path, monkeypatch, from_the_start):
    if not from_the_start:
        ratio = fresh()
        (tmp_path / "__pycache__").rmdir()
    (tmp_path / "__pycache__").touch()  # a file in a folder's place stops root too
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    if from_the_start:
        ratio = fresh()
    assert ratio(6.0, 2.0) == 1.5
