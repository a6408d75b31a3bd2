import errno
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lib import progress
from lib.support import files


def write(path, text):
    with files.replacing(path) as scratch:
        scratch.write_text(text)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_killed_writers_file_is_cleared_and_no_other(tmp_path):
    (tmp_path / "backup.20240101.part").write_text("the user's")
    code = """import pathlib, sys, lib.support.files
with lib.support.files.replacing(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    print(scratch, flush=True)
    input()"""
    command = [sys.executable, "-c", code, tmp_path / "theirs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        scratch = Path(writer.stdout.readline().strip())
        write(tmp_path / "ours", "first")
        assert scratch.read_text() == "half"
        writer.kill()
        writer.wait()
    write(tmp_path / "ours", "second")
    assert names(tmp_path) == ["backup.20240101.part", "ours"]


def test_two_writes_of_one_process_leave_each_other_alone(tmp_path):
    with files.replacing(tmp_path / "file") as scratch:
        scratch.write_text("outer")
        write(tmp_path / "file", "inner")
    assert (tmp_path / "file").read_text() == "outer" and names(tmp_path) == ["file"]


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o400], ids=oct)
@pytest.mark.parametrize("name", ["old", "new"])
def test_a_replaced_file_keeps_its_mode_and_nobody_else_can_read_the_scratch_file(tmp_path, mode, name):
    write(old := tmp_path / "old", "private")
    old.chmod(mode)
    with files.replacing(tmp_path / name, like=old if name == "new" else None) as scratch:
        scratch.write_text("still private")
        assert scratch.stat().st_mode & 0o777 == 0o600
    assert (tmp_path / name).stat().st_mode & 0o777 == mode


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").write_text("")
    with files.replacing(tmp_path / "new", like=tmp_path / "missing"):
        pass
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_wait_for_a_lock_can_be_stopped(tmp_path):
    def stop(*_):
        raise progress.Stopped

    def wait():
        with progress.watched_by(stop), files.locked(tmp_path / "file"):
            pass

    with ThreadPoolExecutor(1) as other, files.locked(tmp_path / "file"), pytest.raises(progress.Stopped):
        other.submit(wait).result(60)


def test_a_failed_write_names_its_file_and_a_failed_read_its_own(tmp_path):
    with pytest.raises(OSError) as failure, files.replacing(tmp_path / "out.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert str(failure.value) == f"{tmp_path / 'out.csv'} could not be written: No space left on device."
    with pytest.raises(FileNotFoundError, match=r"No such file.*in\.csv"), files.replacing(tmp_path / "out.csv"):
        (tmp_path / "in.csv").read_text()
    assert names(tmp_path) == []


def test_a_file_that_is_open_as_on_windows(tmp_path, monkeypatch):
    path, replace, refusals = tmp_path / "out.csv", Path.replace, [2]

    def refusing(source, target):
        refusals[0] -= 1
        if refusals[0] >= 0:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    write(path, "once the reader has closed it")
    refusals[0] = 99
    write(path, "once the reader has closed it")  # as it is already, which will do for a mapped cache
    with pytest.raises(PermissionError, match=r"out\.csv could not be replaced. If it is open"):
        write(path, "something new")
    assert path.read_text() == "once the reader has closed it" and names(tmp_path) == ["out.csv"]


def test_check_writable_asks_once_and_leaves_nothing(tmp_path, monkeypatch):
    files.check_writable(tmp_path / "not" / "yet")
    assert names(tmp_path) == []
    tries = []

    def refuse(*arguments, **options):
        tries.append(arguments)
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as windows, pytest.raises(OSError, match=r"Nothing can be written in .*: Access is"):
        windows.setattr("os.open", refuse)
        windows.setattr("os.name", "nt")  # where `tempfile` would go on trying
        files.check_writable(tmp_path)
    assert len(tries) == 1


@pytest.mark.parametrize("terminal", [False, True])
def test_bars_are_for_a_terminal_and_not_for_a_pipe(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    assert list(progress.track(range(3), "Quick")) == [0, 1, 2] and "Quick" not in stream.getvalue()
    monkeypatch.setattr(progress, "DELAY", 0)
    for _ in progress.track(range(50), "Outer"):
        assert list(progress.track(iter("ab"), "Inner")) == ["a", "b"]
    assert "0/50" in stream.getvalue() if terminal else stream.getvalue() == ""
