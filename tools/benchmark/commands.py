"""The `untrained` command, timed from outside as its user waits for it."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import lib


def compare() -> None:
    data = lib.load_dataset("trec")
    with TemporaryDirectory() as folder:
        pd.concat([data.train, data.validation])[:5000].to_csv(path := Path(folder) / "questions.csv", index=False)
        command, started = [sys.executable, "-m", "untrained_encoders", "compare", str(path)], time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
            for line in process.stdout or ():
                print(f"{time.perf_counter() - started:5.1f} s  {line}", end="")
        if process.returncode:
            raise SystemExit("untrained compare failed.")


def predict() -> None:
    """On one row, so that nearly all of it is starting up."""
    rows, seconds = lib.load_dataset("trec").train[:500], []
    with TemporaryDirectory() as folder:
        lib.BiESNClassifier().fit(rows.text, rows.label).save(model := Path(folder) / "model")
        rows[["text"]][:1].to_csv(path := Path(folder) / "question.csv", index=False)
        for _ in range(5):
            started = time.perf_counter()
            command = [sys.executable, "-m", "untrained_encoders", "predict", str(model), str(path)]
            subprocess.run(command, check=True, capture_output=True)
            seconds.append(time.perf_counter() - started)
    print(f"untrained predict: {statistics.median(seconds):.2f} s")
