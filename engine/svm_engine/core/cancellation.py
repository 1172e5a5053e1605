"""Cancellation of blocking calls that do not poll a cancel event."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

from svm_engine.core.progress import ProgressMonitor

# Bounds the number of abandoned calls still running. Reading and writing may each nest two calls.
_MAX_CONCURRENT_CALLS = 5
_POLL_SECONDS = 0.01


@cache
def _get_thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MAX_CONCURRENT_CALLS, thread_name_prefix="svm-detached")


def run_cancellable[T](call: Callable[[], T], monitor: ProgressMonitor | None) -> T:
    """Run `call` on a worker thread, and stop waiting for it if the job is cancelled.

    Parameters
    ----------
    call : callable
        The blocking call. It runs to completion even after cancellation, so it must not mutate
        shared state.
    monitor : ProgressMonitor or None
        Polled for cancellation. If None, `call` runs on the current thread.

    Returns
    -------
    object
        The return value of `call`.

    Raises
    ------
    JobCancelledError
        If `monitor` is cancelled before `call` returns.
    """
    if monitor is None:
        return call()
    monitor.raise_if_cancelled()
    future = _get_thread_pool().submit(call)
    try:
        while not wait([future], _POLL_SECONDS).done:
            monitor.raise_if_cancelled()
        return future.result()
    finally:
        future.cancel()
        # An exception's traceback would hold `future`, and the call's arrays, in a reference cycle.
        del future


def wait_for_cancellable_calls() -> None:
    """Wait for abandoned calls, so that the process does not exit inside a library call.

    Call it after all jobs have ended.
    """
    _get_thread_pool().shutdown()
    _get_thread_pool.cache_clear()
