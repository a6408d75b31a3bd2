"""Time and memory, on a machine whose speed drifts."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median
from typing import Any


def timed(*jobs: Callable[[], Any], repeats: int, rest: float = 0.3) -> list[float]:
    """Median seconds of each job. They take turns, so that a machine whose speed drifts treats them alike."""
    seconds: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats):
        for job, taken in zip(jobs, seconds, strict=True):
            time.sleep(rest)  # BLAS threads spin for a while after their work, and would slow the next job
            started = time.perf_counter()
            job()
            taken.append(time.perf_counter() - started)
    return [median(taken) for taken in seconds]


def alone(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The job's result and its peak gigabytes, in a process of its own."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_with_peak, job, *arguments).result()


def _with_peak(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    return job(*arguments), peak_gigabytes()


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
