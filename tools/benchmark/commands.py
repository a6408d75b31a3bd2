"""The `untrained` command, timed from outside as its user waits for it."""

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
        command, started = [sys.executable, "-m", "lib", "compare", str(path)], time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
            for line in process.stdout or ():
                print(f"{time.perf_counter() - started:5.1f} s  {line}", end="")
        if process.returncode:
            raise SystemExit("untrained compare failed.")
