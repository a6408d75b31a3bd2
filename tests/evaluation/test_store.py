import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lib.evaluation import store
from lib.evaluation.store import Store, read_records


@pytest.fixture
def path(tmp_path):
    return tmp_path / "x.jsonl"


def test_writers_side_by_side_lose_no_record(path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Store(path).add({"key": n}), range(24)))
    assert sorted(record["key"] for record in read_records(path)) == list(range(24))


def test_adding_one_parses_and_writes_only_that_one(path, monkeypatch):
    path.write_text("".join(json.dumps({"version": 1, "key": n}) + "\n" for n in range(3000)))
    (mine := Store(path)).refresh()
    before, inode, parsed, loads = path.read_bytes(), path.stat().st_ino, [], json.loads
    monkeypatch.setattr(store.json, "loads", lambda line: parsed.append(line) or loads(line))
    mine.add({"key": "new"})
    assert len(parsed) == 1 and len(mine.records) == 3001
    assert path.stat().st_ino == inode and path.read_bytes() == before + parsed[0]


def test_a_line_that_a_kill_cut_short_is_dropped_and_a_damaged_one_is_named(path):
    Store(path).add({"key": "a"})
    path.write_bytes(path.read_bytes() + b'{"version":1,"key":"b","resu')
    assert [record["key"] for record in read_records(path)] == ["a"]
    Store(path).add({"key": "c"})
    assert [record["key"] for record in read_records(path)] == ["a", "c"]
    path.write_bytes(path.read_bytes().replace(b'"a"}', b'"a'))
    with pytest.raises(ValueError, match="Line 1"):
        read_records(path)


def test_it_follows_a_file_that_is_edited_or_deleted(path):
    mine = Store(path)
    for key in "abc":
        mine.add({"key": key})
    lines = path.read_text().splitlines()
    path.write_bytes(b"\xef\xbb\xbf" + f"{lines[0]}\r\n\r\n{lines[2]}".encode())  # as an editor on Windows saves it
    mine.add({"key": "d"})
    assert list(mine.refresh()) == list(Store(path).refresh()) == ["a", "c", "d"]
    path.unlink()
    assert mine.refresh() == {}
