"""The records: a JSON Lines file for each experiment, with a line for each finished run."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from lib.files import replacing, study_folder

VERSION = 1
Record = dict[str, Any]


def results_folder() -> Path:
    return study_folder() / "data" / "results"


def key_of(run: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(run, sort_keys=True).encode()).hexdigest()[:16]


def read_records(path: Path) -> list[Record]:
    records = []
    for number, line in enumerate(path.read_text("utf-8-sig").split("\n") if path.exists() else [], 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            version = record["version"]
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"Line {number} of {path} is not a record. Delete it, and run it again.") from None
        if version != VERSION:
            raise ValueError(f"{path} has format version {version}, not {VERSION}. Update the library.")
        records.append(record)
    return records


def add_record(path: Path, record: Record) -> None:
    """Atomic, and safe beside other processes that add to the same file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")), replacing(path) as scratch:
        records = {old["key"]: old for old in read_records(path)} | {record["key"]: {"version": VERSION, **record}}
        scratch.write_text("".join(json.dumps(r, separators=(",", ":")) + "\n" for r in records.values()))


def load_results(name: str, folder: str | os.PathLike | None = None) -> pd.DataFrame:
    """One row for each run: its label, seed and settings, its scores (0 to 100; MCC -1 to 1), and its data."""
    path = Path(folder or results_folder()) / f"{name}.jsonl"
    records = read_records(path)
    if not records:
        raise FileNotFoundError(f"There are no records in {path}. Make them with `untrained run {name}`.")
    rows = [{**r["run"], **r["run"]["settings"], **r["results"], **r["data"], **r["machine"]} for r in records]
    return pd.DataFrame(rows)
