"""The time and memory of `read_labelled`, on made-up files of the usual size and ten times that."""

import tempfile
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import psutil

import lib
from lib.progress import watched_by
from tools.benchmark.measuring import alone

FILES = ("a.csv", "a.tsv", "a.xlsx", "a.jsonl", "a.json", "a.parquet", "fasttext.txt", "trec.label", "lines.txt")
PREFIXES = {"fasttext.txt": "__label__{} ", "trec.label": "{}:other ", "lines.txt": "{} "}


def made_up(rows: int) -> pd.DataFrame:
    """Texts of 25 words in 20 classes, with the commas, quotation marks and accents that slow a reader down."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnop"), rng.integers(2, 9))) for _ in range(5000)]
    words += ["so,", '"this"', "café"] * 30
    texts = [" ".join(words[i] for i in row) for row in rng.integers(len(words), size=(rows, 25))]
    return pd.DataFrame({"text": texts, "label": rng.choice([f"CLASS{c}" for c in "ABCDEFGHIJKLMNOPQRST"], rows)})


def write(path: Path, rows: int) -> None:
    table = made_up(rows)
    if path.name in PREFIXES:
        path.write_text("\n".join(table.label.map(PREFIXES[path.name].format) + table.text), "utf-8")
    elif path.suffix in (".csv", ".tsv"):
        table.to_csv(path, sep="," if path.suffix == ".csv" else "\t", index=False)
    elif path.suffix in (".json", ".jsonl"):
        table.to_json(path, orient="records", lines=path.suffix == ".jsonl")
    else:
        (table.to_excel if path.suffix == ".xlsx" else table.to_parquet)(path, index=False)


def read(path: Path, small: Path, rows: int) -> tuple[float, float]:
    """The least processor seconds of three readings, and the gigabytes held before them."""
    format = {"trec.label": "trec", "lines.txt": "lines"}.get(path.name)  # these do not show in the content
    lib.read_labelled(small, format=format, quiet=True)  # imports are not counted
    before, seconds = psutil.Process().memory_info().rss / 1e9, []
    for _ in range(3):
        started = time.process_time()
        with watched_by(lambda *_: None):  # no progress bar
            assert len(lib.read_labelled(path, format=format, quiet=True)) == rows
        seconds.append(time.process_time() - started)
    return min(seconds), before


def far_cells(folder: Path) -> None:
    """Workbooks of 1,000 rows that reach the last column or row that Excel has."""
    places = {"no place": [], "column XFD": [f"XFD{row}" for row in range(1, 1002)], "row 1,048,576": ["A1048576"]}
    for name, cells in places.items():
        write(path := folder / "far.xlsx", 1000)
        book = openpyxl.load_workbook(path)
        for place in cells:
            book.active[place].number_format = "0.00"
        book.save(path)
        print(f"far.xlsx        1,000 rows, formatted empty cells in {name}: {read(path, path, 1000)[0]:5.2f} s")


def growth() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in FILES:
            path, small = Path(folder, name), Path(folder, "small", name)
            small.parent.mkdir(exist_ok=True)
            write(small, 200)
            for rows in (10_000, 100_000):
                write(path, rows)
                (seconds, before), peak = alone(read, path, small, rows)
                size, added = path.stat().st_size / 1e6, 1000 * (peak - before)
                print(f"{name:13} {rows:7,} rows, {size:4.1f} MB: {seconds:5.2f} s, {added:4.0f} MB more memory")
        far_cells(Path(folder))
