import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from lib.support import storage


class Number:
    @staticmethod
    def _restore(description, arrays, find):
        assert arrays["w"].tolist() == [description["n"]] * 100 and arrays["w"].flags.writeable
        return description["n"]


def save(folder, n):
    storage.save_model(folder, "Number", {"n": n}, {"w": np.full(100, n)})


def load(folder):
    return storage.load_model(folder, classes=[Number])


def suffixes(folder):
    return sorted(path.suffix for path in folder.iterdir())


def test_two_processes_save_to_one_folder_while_a_third_loads(tmp_path):
    save(tmp_path, 0)
    code = """import sys, numpy, lib.support.storage
print(flush=True)
input()
for n in range(int(sys.argv[2]), 41, 2):
    lib.support.storage.save_model(sys.argv[1], "Number", {"n": n}, {"w": numpy.full(100, n)})"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    savers = [subprocess.Popen([sys.executable, "-c", code, tmp_path, first], **pipes) for first in "12"]
    for saver in savers:
        saver.stdout.readline()
    with ThreadPoolExecutor(2) as pool:
        ends = [pool.submit(saver.communicate, b"\n") for saver in savers]
        while not all(end.done() for end in ends):
            assert load(tmp_path) in range(41)
    assert [saver.returncode for saver in savers] == [0, 0]
    assert load(tmp_path) in (39, 40) and suffixes(tmp_path) == [".json", ".safetensors"]


def test_a_save_between_the_index_and_the_weights_gives_the_new_model(tmp_path, monkeypatch):
    save(tmp_path, 1)
    read = Path.read_bytes

    def overtaken(path):
        monkeypatch.setattr(Path, "read_bytes", read)
        save(tmp_path, 2)
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", overtaken)
    assert load(tmp_path) == 2


def test_loading_writes_nothing_so_the_folder_may_be_read_only(tmp_path, monkeypatch):
    save(tmp_path, 1)
    with monkeypatch.context() as read_only:
        read_only.setattr("os.open", None)  # which any lock needs
        assert load(tmp_path) == 1
    assert suffixes(tmp_path) == [".json", ".safetensors"]


def test_what_killed_saves_left_is_cleared(tmp_path):
    for name in ("model.json.0123abcd.part", f"weights-{'a' * 12}.safetensors.0123abcd.part", "model.json.lock"):
        (tmp_path / name).touch()
    (tmp_path / "film.0123abcd.part").touch()
    save(tmp_path, 1)
    assert suffixes(tmp_path) == [".json", ".part", ".safetensors"] and (tmp_path / "film.0123abcd.part").exists()


@pytest.mark.parametrize("length", [0, 1, 20, 60])
@pytest.mark.parametrize("rest", [b"", b"\0" * 50], ids=["cut", "zeroed"])
def test_a_cut_index_can_be_replaced_but_only_on_request(tmp_path, length, rest):
    save(tmp_path, 1)
    index = tmp_path / "model.json"
    index.write_bytes(index.read_bytes()[:length] + rest)
    with pytest.raises(FileExistsError, match="add --force"):
        storage.check_target(tmp_path, "add --force")
    save(tmp_path, 2)
    assert load(tmp_path) == 2


@pytest.mark.parametrize("theirs", ['{\n  "format": "layers-model"}', '{"format": "lay', "{}", "// not JSON"])
def test_another_programs_index_is_never_replaced(tmp_path, theirs):
    (tmp_path / "model.json").write_text(theirs)
    with pytest.raises(FileExistsError, match="not written by this library"):
        save(tmp_path, 1)
    assert (tmp_path / "model.json").read_text() == theirs and suffixes(tmp_path) == [".json"]


def test_old_weights_that_windows_will_not_delete_do_not_fail_a_save(tmp_path, monkeypatch):
    save(tmp_path, 1)
    unlink = Path.unlink

    def refusing(path, **options):
        if path.suffix == ".safetensors":
            raise PermissionError
        unlink(path, **options)

    with monkeypatch.context() as windows:
        windows.setattr(Path, "unlink", refusing)
        save(tmp_path, 2)
    assert load(tmp_path) == 2
    save(tmp_path, 3)
    assert suffixes(tmp_path) == [".json", ".safetensors"]
