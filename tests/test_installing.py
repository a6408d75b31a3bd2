import io
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tools.supported import obstacle
from untrained_encoders import cli

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (("3.11", "Linux", "x86_64", "2.28"), ""),
        (("3.14", "Darwin", "arm64", "14.0.1"), ""),
        (("3.13", "Windows", "amd64", ""), ""),
        (("3.10", "Linux", "x86_64", "2.36"), "Use 3.11 to 3.14"),
        (("3.15", "Linux", "aarch64", "2.36"), "Use 3.11 to 3.14"),
        (("3.12", "Darwin", "x86_64", "15.1"), "Intel Macs"),
        (("3.12", "Darwin", "arm64", "13.6"), "macOS 14"),
        (("3.12", "Linux", "x86_64", "2.9"), "glibc 2.28"),
        (("3.12", "Linux", "x86_64", ""), "glibc 2.28"),
        (("3.12", "Windows", "arm64", ""), "no build for Windows on arm64"),
    ],
)
def test_a_machine_without_a_build_of_torch_is_told_so(machine, cause):
    assert cause in obstacle(*machine) if cause else obstacle(*machine) == ""


def test_the_command_and_its_workers_ignore_a_users_own_lib(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "__init__.py").write_text("raise SystemExit('the wrong lib')")
    script = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]["untrained"]
    module, function = script.split(":")
    code = f"""import {module}, joblib, sys
sys.argv = ["untrained", "init", "study"]
assert {module}.{function}() == 0
print(joblib.Parallel(2)([joblib.delayed(eval)("__import__('lib').__file__")])[0])"""
    # Theirs is in the working folder, and before ours on the path, as it is from PYTHONPATH or site-packages.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert Path(shown.splitlines()[-1]) == ROOT.resolve() / "lib" / "__init__.py"


def test_piped_output_is_utf_8_where_the_system_would_choose_cp1252(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(piped := io.BytesIO(), "cp1252"))
    assert cli.main(["init", str(tmp_path / "研究")]) == 0
    assert "研究" in piped.getvalue().decode("utf-8")


def test_commands_are_quoted_for_the_systems_shell(monkeypatch):
    words = ["untrained", "fit", r"C:\data\a.csv", "my file.csv", "R&D", "a,b", "it's", ""]
    with monkeypatch.context() as system:
        system.setattr(sys, "platform", "linux")
        posix = cli.command_line(words)
        system.setattr(sys, "platform", "win32")
        windows = cli.command_line(words)
    assert shlex.split(posix) == words
    assert windows == r'''untrained fit C:\data\a.csv "my file.csv" "R&D" "a,b" "it's" ""'''
