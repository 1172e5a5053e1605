"""An Executor backed by a Dask cluster. Dask is imported only if the user sets a scheduler."""

import re
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, NamedTuple

from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.parallel.tasks import run_tasks

CONNECT_TIMEOUT_SECONDS = 5.0
NO_WORKER_TIMEOUT_SECONDS = 30.0  # long enough for a failed worker to restart

_SHUTDOWN_TIMEOUT_SECONDS = 1.0  # long enough for a working connection to close
_POLL_INTERVAL_SECONDS = 0.005
_DRAIN_TIMEOUT_SECONDS = 0.001
_WORKER_CHECK_INTERVAL_SECONDS = 1.0
_ADDRESS_PATTERN = re.compile(r"((tcp|tls)://)?(\[[\da-f:]+\]|[\w.-]+):\d{1,5}", re.IGNORECASE)
_RUN_LOCALLY_HINT = "or leave the scheduler's address out to work on this computer."


class _Request(NamedTuple):
    future: Future[Any]
    task: Callable[..., Any]
    item: object


class ClusterExecutor(Executor):
    """Executor for `RemoteTask`: `submit(task, item)` calls `task(item, monitor)` on a worker.

    Dask's calls block, so one background thread makes them all, and cancellation never waits for
    the network. That thread connects on the first request, and reconnects after a failure.

    Parameters
    ----------
    address : str
        The scheduler's address, such as "tcp://server:8786".

    Raises
    ------
    InputError
        If `address` is malformed or Dask is not installed.
    """

    def __init__(self, address: str) -> None:
        self.address = address.strip()
        if not _ADDRESS_PATTERN.fullmatch(self.address):
            raise InputError(
                f"'{self.address}' is not a valid scheduler address, such as tcp://server:8786."
            )
        if not find_spec("distributed"):
            raise InputError(
                "A cluster needs Dask. Install SVM Workbench with its 'dask' extra, "
                f"{_RUN_LOCALLY_HINT}"
            )
        self._requests: SimpleQueue[_Request | None] = SimpleQueue()  # None requests shutdown
        self._thread = Thread(target=self._process_requests, name="svm-cluster", daemon=True)
        self._thread.start()

    def submit(self, task: Callable[..., Any], /, *items: Any, **_: Any) -> Future[Any]:
        future = Future[Any]()
        self._requests.put(_Request(future, task, items[0]))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Close the connection. The wait has a timeout, as the network may be unresponsive."""
        self._requests.put(None)
        self._thread.join(_SHUTDOWN_TIMEOUT_SECONDS if wait else 0)

    def _process_requests(self) -> None:
        connection = _Connection(self.address)
        while True:
            timeout = _POLL_INTERVAL_SECONDS if connection.remote_futures else None
            requests = self._dequeue_requests(timeout)
            if None in requests:
                connection.close()
                return
            pending = [
                request for request in requests if request and not request.future.cancelled()
            ]
            try:
                connection.submit_and_poll(pending)
            except Exception as error:  # network failures have many exception types
                input_error = _to_input_error(self.address, error)
                pending_futures = [request.future for request in pending]
                for future in (*connection.remote_futures, *pending_futures):
                    _resolve_future(future, input_error)
                connection.close()
                connection = _Connection(self.address)

    def _dequeue_requests(self, timeout: float | None) -> list[_Request | None]:
        requests = []
        with suppress(Empty):
            requests.append(self._requests.get(timeout=timeout))
            while True:
                requests.append(self._requests.get(timeout=_DRAIN_TIMEOUT_SECONDS))
        return requests


def check_cluster_connection(address: str, monitor: ProgressMonitor) -> None:
    """Run an empty task on the cluster.

    Parameters
    ----------
    address : str
        The scheduler's address.
    monitor : ProgressMonitor

    Raises
    ------
    InputError
        The error that a search on this cluster would raise at its start.
    """
    with ClusterExecutor(address) as executor:
        run_tasks(_no_op, [None], _no_op, SolverOptions(executor=executor), monitor, 1)


class _Connection:
    """One Dask client and its outstanding tasks."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self.remote_futures: dict[Future[Any], Any] = {}  # Dask's future for each local one
        self._uploaded_tasks: dict[object, Any] = {}  # the latest task and its data are sent once
        self._last_worker_check_time = time.monotonic()
        self._last_worker_seen_time = self._last_worker_check_time

    def submit_and_poll(self, requests: list[_Request]) -> None:
        """Submit `requests`, forward cancellations, and resolve the finished futures."""
        if not self.remote_futures:
            self._last_worker_seen_time = time.monotonic()
        for request in requests:
            self._submit_request(request)
        self._cancel_futures([future for future in self.remote_futures if future.cancelled()])
        finished = [future for future, remote in self.remote_futures.items() if remote.done()]
        for future in finished:
            timeout = CONNECT_TIMEOUT_SECONDS + NO_WORKER_TIMEOUT_SECONDS
            result = self.remote_futures[future].result(timeout)
            del self.remote_futures[future]
            _resolve_future(future, result)
        seconds_since_check = time.monotonic() - self._last_worker_check_time
        if self.remote_futures and seconds_since_check > _WORKER_CHECK_INTERVAL_SECONDS:
            self._check_workers()

    def close(self) -> None:
        if self._client:
            with suppress(Exception):  # the connection may already be lost
                self._cancel_futures(list(self.remote_futures))
            self._client.close()

    def _connect_client(self) -> None:
        import dask
        from distributed import Client

        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
        self._client = Client(self._address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        local_version = version("svm-workbench")
        worker_versions = self._client.run(version, "svm-workbench", on_error="return")
        if not worker_versions:
            raise _build_no_workers_error(self._address)
        if any(worker_version != local_version for worker_version in worker_versions.values()):
            raise InputError(
                f"Every worker at {self._address} needs SVM Workbench {local_version}. "
                f"Install it there, {_RUN_LOCALLY_HINT}"
            )

    def _submit_request(self, request: _Request) -> None:
        future, task, item = request
        if self._client is None:
            self._connect_client()
        if task not in self._uploaded_tasks:
            # The scheduler can recompute a Dask task. Scattered data is lost with its worker.
            self._uploaded_tasks = {task: self._client.submit(_store_task, task, pure=False)}
        uploaded_task = self._uploaded_tasks[task]
        self.remote_futures[future] = self._client.submit(
            _run_task, uploaded_task, item, pure=False
        )

    def _cancel_futures(self, futures: list[Future[Any]]) -> None:
        """Dask cancels queued tasks. Running ones are cancelled through their monitors."""
        remote_futures = [self.remote_futures.pop(future) for future in futures]
        if remote_futures:
            self._client.cancel(remote_futures)
            keys = [remote.key for remote in remote_futures]
            self._client.run(_cancel_tasks, keys, on_error="ignore")

    def _check_workers(self) -> None:
        self._last_worker_check_time = time.monotonic()
        if self._client.nthreads():
            self._last_worker_seen_time = self._last_worker_check_time
        elif self._last_worker_check_time - self._last_worker_seen_time > NO_WORKER_TIMEOUT_SECONDS:
            raise _build_no_workers_error(self._address)


def _resolve_future(future: Future[Any], result: object) -> None:
    with suppress(InvalidStateError):  # already cancelled or resolved
        if isinstance(result, Exception):
            future.set_exception(result)
        else:
            future.set_result(result)


def _build_no_workers_error(address: str) -> InputError:
    return InputError(f"The cluster at {address} has no workers. Start some, {_RUN_LOCALLY_HINT}")


def _to_input_error(address: str, error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    if type(error).__name__ == "KilledWorker":
        return InputError(
            f"The workers at {address} keep dying of this job. Give them more memory, "
            f"{_RUN_LOCALLY_HINT}"
        )
    return InputError(
        f"No Dask scheduler answers at {address}. Check the address and that it runs, "
        f"{_RUN_LOCALLY_HINT}"
    )


# The code below runs on the workers.

_monitors_by_key: dict[str, ProgressMonitor] = {}


def _no_op(*_: object) -> None:
    pass


def _store_task(task: object) -> object:
    """Return `task`, which Dask then stores on the worker as a result."""
    return task


def _run_task(task: Callable[[object, ProgressMonitor], object], item: object) -> object:
    """Return the task's exception as a value, to distinguish it from a failure of the cluster."""
    from distributed import get_worker

    key = get_worker().get_current_task()
    try:
        return task(item, _monitors_by_key.setdefault(key, ProgressMonitor()))
    except Exception as error:
        return error
    finally:
        _monitors_by_key.pop(key, None)


def _cancel_tasks(keys: list[str]) -> None:
    for key in keys:
        if monitor := _monitors_by_key.get(key):
            monitor.cancel()
