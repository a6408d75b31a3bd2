"""Where runs are carried out: in this process, on the local cores, or on a Dask cluster."""

import signal
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config

from lib.checks import check_count
from lib.progress import watched_by

T = TypeVar("T")
# One call for each worker at a time: a result never waits for a batch, and the rest stay free for other processes.
ONE_BY_ONE = {"return_as": "generator_unordered", "batch_size": 1, "pre_dispatch": "n_jobs"}


class Workers:
    def __init__(self, jobs: int = 1, scheduler: str | None = None) -> None:
        check_count("jobs", jobs)
        if scheduler is not None and jobs != 1:
            raise ValueError("Give jobs or a scheduler, not both: a cluster uses all of its workers.")
        self.jobs, self.scheduler = min(jobs, cpu_count()), scheduler
        with self._backend():  # so that a bad address is refused before any corpus is loaded
            pass

    def share(self, calls: Iterable[Callable[[], T]], keep: Callable[[T], None], alone: bool = False) -> None:
        """Pass each call's result to `keep`, in this thread, as it arrives. `calls` is read lazily, from any thread."""
        if self.scheduler is None and (alone or self.jobs == 1):
            for call in calls:
                keep(call())
            return
        with self._backend() as options, warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*input task iterator")  # joblib's advice on being stopped early
            try:
                with closing(Parallel(**options, **ONE_BY_ONE)(delayed(_quietly)(call) for call in calls)) as results:
                    for result in results:
                        keep(result)
            except BrokenExecutor:
                raise ChildProcessError(
                    "A worker process died, perhaps for lack of memory. Finished runs are kept; try fewer jobs."
                ) from None

    @contextmanager
    def _backend(self) -> Iterator[dict[str, Any]]:
        if self.scheduler is None:
            # Ctrl-C is left to this process, which stops the workers without a traceback from each.
            deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
            yield {"backend": "loky", "n_jobs": self.jobs, **deaf}
            return
        try:
            from lib.experiments.cluster import connected
        except ImportError as error:
            raise ImportError("A scheduler needs Dask: pip install 'untrained-encoders[dask]'.") from error
        with connected(self.scheduler) as backend:
            yield {"backend": backend, "n_jobs": -1}


def _quietly(call: Callable[[], T]) -> T:
    """Workers' bars would overwrite each other, and scikit-learn would send its own loops back to the cluster."""
    with watched_by(lambda *step: None), parallel_config("sequential"):
        return call()
