"""Making the records that a store lacks: in this process, on the local cores, or on a Dask cluster."""

import gc
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import closing, contextmanager, suppress
from itertools import islice
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle
from filelock import Timeout
from joblib import cpu_count, parallel_config
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

from lib.evaluation.identity import file_stamp, readers_modules
from lib.evaluation.store import Record, Store, key_of
from lib.progress import report, watched_by
from lib.support.checks import check_count

T = TypeVar("T")
PATIENCE = 5  # seconds for a scheduler to answer, and then for a first worker to join
_ONE_AT_A_TIME = threading.RLock()  # a Dask worker may have threads, but the timer and thread limits are its process's


class Workers:
    def __init__(self, jobs: int = 1, scheduler: str | None = None) -> None:
        check_count("jobs", jobs)
        if scheduler is not None and jobs != 1:
            raise ValueError("Give jobs or a scheduler, not both: a cluster uses all of its workers.")
        self.jobs, self.scheduler = min(jobs, cpu_count()), scheduler
        if scheduler is not None:
            with _cluster(scheduler):  # so that a bad address is refused before any corpus is loaded
                pass

    def fill(self, store: Store, tasks: Mapping[str, Callable[[], Record]]) -> Iterator[Record]:
        """Add the record of each key that the store lacks, and yield it. Another process's work is waited for."""
        claims = {key: store.claim(key) for key in tasks}

        def claimed(keys: list[str]) -> Iterator[Callable[[], Record]]:
            for key in keys:
                with suppress(Timeout):
                    claims[key].acquire()
                    if key in store.refresh():
                        claims[key].release()
                    else:
                        yield tasks[key]

        try:
            while missing := [key for key in tasks if key not in store.records]:
                with closing(self.results(claimed(missing), alone=len(missing) == 1)) as records:
                    for record in records:
                        store.add(record)
                        claims[record["key"]].release()
                        yield record
                if tasks.keys() - store.refresh().keys():
                    report("Waiting for another process", 0)
                    time.sleep(0.2)
        finally:
            for claim in claims.values():
                claim.release()

    def results(self, calls: Iterable[Callable[[], T]], alone: bool = False) -> Any:
        """Yield each call's result as it arrives. A call is taken only when a worker is free for it."""
        if self.scheduler is None and (alone or self.jobs == 1):
            yield from (call() for call in calls)
            return
        own, running = readers_modules(), set[Future]()
        sent = (_packed(call, own) for call in calls)
        with _cores(self.jobs, own) if self.scheduler is None else _cluster(self.scheduler) as (pool, size):
            while running := running | {pool.submit(_quietly, c) for c in islice(sent, max(0, size() - len(running)))}:
                report("Fitting", 0)
                done, running = wait(running, 0.2, FIRST_COMPLETED)
                for future in sorted(done, key=lambda future: future.cancelled() or bool(future.exception())):
                    yield future.result()  # failures last, so that no finished result is lost


@contextmanager
def one_thread() -> Iterator[None]:
    """Times are then comparable between models, and fits can run side by side."""
    import torch

    with _ONE_AT_A_TIME:
        threads = torch.get_num_threads()
        with threadpool_limits(1):
            torch.set_num_threads(1)
            try:
                yield
            finally:
                torch.set_num_threads(threads)


def _packed(call: Callable[[], Any], own: list[ModuleType]) -> bytes:
    """With the reader's code as it is loaded here. A worker that imported it could get an older or a newer one."""
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(call)
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _quietly(packed: bytes) -> Any:
    """Workers' bars would overwrite each other, and scikit-learn would start workers of its own."""
    with one_thread(), watched_by(lambda *step: None), parallel_config("sequential"):
        return cloudpickle.loads(packed)()


@contextmanager
def _cores(jobs: int, own: list[ModuleType]) -> Iterator[tuple[Executor, Callable[[], int]]]:
    # Workers are kept for the next grid, unless a file that the reader's code might import has been edited.
    files = {"UNTRAINED_FILES": key_of([file_stamp(module.__file__) for module in own])}
    # Ctrl-C is left to this process, which stops the workers without a traceback from each.
    pool = get_reusable_executor(
        jobs, timeout=300, env=files, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield pool, lambda: jobs
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            message = "A worker process died, perhaps for lack of memory. Finished runs are kept; try fewer jobs."
            raise ChildProcessError(message) from None
        raise


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, Callable[[], int]]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise ImportError("A scheduler needs Dask: pip install 'untrained-encoders[dask]'.") from error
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
        try:
            yield client.get_executor(pure=False), lambda: max(1, len(client.nthreads()))  # processes, not threads
        except (KilledWorker, CancelledError) as error:
            cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
            raise ConnectionError(f"The cluster gave up a run; finished runs are kept. {cause}") from None
