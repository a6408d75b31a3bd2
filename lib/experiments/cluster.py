"""joblib's Dask back end, made to use a cluster of any size and to report its failures."""

import gc
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from distributed import Client
from joblib._dask import DaskDistributedBackend

PATIENCE = 5  # seconds for the scheduler to answer, and then for a first worker to join


@contextmanager
def connected(address: str) -> Iterator["Cluster"]:
    gc.collect()  # a client that failed earlier would deadlock this one, if its new thread were the one to collect it
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address!r}. Give it as tcp://HOST:PORT.") from error
    with client:
        try:
            client.wait_for_workers(1, PATIENCE)
        except TimeoutError:
            raise ConnectionError(f"The cluster has no workers. Start some with `dask worker {address}`.") from None
        yield Cluster(client=client)


class Cluster(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        """Processes, not threads; and never 1, which joblib takes to mean this process."""
        return max(2, len(self.client.nthreads()))

    def submit(self, func: Callable, callback: Callable) -> Future:
        """joblib calls back only on success, and would wait for ever for a task that Dask has given up."""
        future = super().submit(func, lambda result: None)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        outcome = future.exception() or future.result()
        if future.exception() or isinstance(outcome, CancelledError):  # a run's own error comes as a result
            cause = f"{type(outcome).__name__}: {' '.join(str(outcome).split())}"
            raise ConnectionError(f"The cluster gave up a run; finished runs are kept. {cause}")
        return super().retrieve_result_callback(outcome)
