"""Runs tasks on the workers of a dask.distributed scheduler. They read shared storage; results come back here."""

import asyncio
import pickle  # nosec B403: tasks go only to the user's own workers
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from ....version import __version__
from ..errors import ClusterError, InputError, LandThermError
from ..fileio.gdal_io import gdal_environment, limited_cache
from ..runtime.job import Job

_CONNECT_SECONDS, _WORKERLESS_SECONDS = 6, 60
# Enough to keep every thread busy, and few enough that results do not pile up ahead of the writer.
_TASKS_FOR_EACH_THREAD = 2
# They are the same class only from Python 3.11 on.
_TIMEOUTS = TimeoutError, asyncio.TimeoutError


class Cluster:
    def __init__(self, client: Any, job: Job) -> None:
        self.client, self.job, self.address = client, job, job.settings.scheduler

    def on_each_worker(self, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        return list(self.client.run(function, *arguments).values())

    def run(self, task: Callable[[Any], Any], items: Sequence[Any], take: Callable[[Any, Any], None]) -> None:
        """A task that a lost worker held is run again, and its result is still taken once."""
        import cloudpickle
        from distributed import wait

        # Submitted rather than scattered, so that the scheduler can make it again.
        packed = self.client.submit(bytes, cloudpickle.dumps(task), pure=False)
        running: dict[Any, Any] = {}
        waiting, done, last_worker = iter(items), 0, time.monotonic()
        try:
            while done < len(items):
                self.job.check_cancelled()
                with self._explained():
                    if threads := sum(self.client.nthreads().values()):
                        last_worker = time.monotonic()
                    elif time.monotonic() - last_worker > _WORKERLESS_SECONDS:
                        raise ClusterError(f"The scheduler at {self.address} has had no workers for a minute.")
                    for item in islice(waiting, max(_TASKS_FOR_EACH_THREAD * max(threads, 1) - len(running), 0)):
                        running[
                            self.client.submit(_run_packed, packed, item, self.job.settings.cache_bytes, pure=False)
                        ] = item
                    with suppress(*_TIMEOUTS), self.client.as_current():
                        wait(list(running), 0.2, return_when="FIRST_COMPLETED")
                    finished = [(future, future.result()) for future in running if future.done()]
                for future, result in finished:
                    take(running.pop(future), result)
                    done += 1
                    self.job.progress(done / len(items))
        finally:
            with suppress(Exception):
                self.client.cancel([packed, *running])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(
                f"{error} On a cluster, every worker must see the inputs, and TMPDIR, at the same paths."
            ) from error
        except LandThermError:
            raise
        except Exception as error:
            raise ClusterError(f"The cluster at {self.address} failed: {type(error).__name__}: {error}") from error


def cluster_of(job: Job) -> Cluster | None:
    """Connected when it is first needed, and until the job ends."""
    return job.resource(_connected) if job.settings.scheduler else None


@contextmanager
def _connected(job: Job) -> Iterator[Cluster]:
    address, advice = (
        job.settings.scheduler,
        "Clear the scheduler address (LANDTHERM_SCHEDULER) to run on this computer.",
    )
    try:
        from distributed import Client

        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ImportError as error:
        raise ClusterError(
            f"A cluster needs the package distributed: run Install dependencies, or pip. {advice}"
        ) from error
    except (*_TIMEOUTS, OSError, ValueError, TypeError, AssertionError) as error:
        raise ClusterError(f"Cannot reach a dask scheduler at {address}: {error}. {advice}") from error
    try:
        cluster = Cluster(client, job)
        with suppress(*_TIMEOUTS):
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        if not (threads := client.nthreads()):
            raise ClusterError(f"The scheduler at {address} has no workers. {advice}")
        try:
            versions = set(cluster.on_each_worker(_version))
        except ImportError:
            versions = set()
        if versions != {__version__}:
            raise ClusterError(f"Every worker of {address} needs LandTherm {__version__} installed.")
        job.info(f"Running on {len(threads)} workers with {sum(threads.values())} threads, through {address}.")
        yield cluster
    finally:
        with suppress(Exception):
            client.close(timeout=2)


def _version() -> str:
    return __version__


@lru_cache(maxsize=2)
def _unpacked(packed: bytes) -> Callable[[Any], Any]:
    return pickle.loads(packed)  # nosec B301: a worker runs what its scheduler sends in any case


def _run_packed(packed: bytes, item: Any, cache_bytes: int) -> Any:
    with gdal_environment(), limited_cache(cache_bytes):
        return _unpacked(packed)(item)
