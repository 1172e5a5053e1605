"""The process-wide thread pool, and the limit of one BLAS thread while it is in use."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from threading import Lock, current_thread
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

CPU_COUNT = os.process_cpu_count() or 1
_THREAD_NAME_PREFIX = "svm-solver"


@cache
def _get_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CPU_COUNT, thread_name_prefix=_THREAD_NAME_PREFIX)


if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but none of its threads
    os.register_at_fork(after_in_child=_get_pool.cache_clear)


def parallel_map[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    thread_count: int,
    *,
    use_calling_thread: bool = True,
) -> list[Result]:
    """Apply `function` to every item on the thread pool.

    The calling thread also processes items, so calls can nest without deadlock: a pool job that
    has not started is never awaited, and one that starts late takes from the remaining items.

    Parameters
    ----------
    function : callable
        Its first exception stops the map and is raised in the caller.
    items : sequence
    thread_count : int
        Maximum number of threads.
    use_calling_thread : bool
        Pass False in an outermost call with long items, so that every thread that becomes idle is
        a pool thread, available to the nested calls.

    Returns
    -------
    list
        The results, in the order of `items`.
    """
    thread_count = min(thread_count, len(items))
    if thread_count <= 1:
        return [function(item) for item in items]
    if current_thread().name.startswith(_THREAD_NAME_PREFIX):
        use_calling_thread = True  # a pool thread that only waited could deadlock the pool
    results: list[Any] = [None] * len(items)
    remaining_indices = iter(range(len(items)))
    errors: list[BaseException] = []
    function_holder = [function]

    def process_items() -> None:
        try:
            while not errors:
                index = next(remaining_indices, None)
                if index is None:
                    return
                results[index] = function_holder[0](items[index])
        except BaseException as error:
            errors.append(error)

    job_count = thread_count - 1 if use_calling_thread else thread_count
    futures = [_get_pool().submit(process_items) for _ in range(job_count)]
    try:
        if use_calling_thread:
            process_items()
            futures = [future for future in futures if not future.cancel()]
        wait(futures)
    except BaseException as interrupt:  # on Ctrl+C, stop the pool jobs too
        errors.append(interrupt)
    # A cancelled job stays in the pool's queue, and must not keep a kernel matrix alive.
    function_holder.clear()
    if errors:
        raise errors[0]
    return results


class _BlasLimit:
    """Reference-counted context manager for the process-wide limit of one BLAS thread."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._job_count = 0
        self._libraries: Any = None
        self._previous_thread_counts: list[int] = []

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._libraries is None:
                self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
            if self._job_count == 0:
                self._previous_thread_counts = [library.num_threads for library in self._libraries]
                self._set_thread_counts([1] * len(self._libraries))
            self._job_count += 1
        try:
            yield
        finally:
            with self._lock:
                self._job_count -= 1
                if self._job_count == 0:
                    self._set_thread_counts(self._previous_thread_counts)

    def _set_thread_counts(self, thread_counts: list[int]) -> None:
        for library, thread_count in zip(self._libraries, thread_counts, strict=True):
            library.set_num_threads(thread_count)
        # Otherwise threadpoolctl ignores calls from other threads, including the last job's.
        OpenBLASController.clear_controlling_thread()


single_threaded_blas = _BlasLimit()
