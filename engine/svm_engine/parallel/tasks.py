"""Dispatch of search and validation tasks to the local thread pool or to an Executor."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass
from typing import Any

from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.parallel.threads import parallel_map, single_threaded_blas

type ResultCallback = Callable[..., object]
type Task[Item] = Callable[[Item, ResultCallback, ProgressMonitor], None]

_CANCEL_CHECK_INTERVAL_SECONDS = 0.02


@dataclass(frozen=True)
class RemoteTask:
    """Wrapper that runs a task in another process and returns its callback arguments.

    The results are buffered until the end, so a retry after a worker failure duplicates none.
    """

    task: Task[Any]

    def __call__(
        self, item: object, monitor: ProgressMonitor | None = None
    ) -> list[tuple[Any, ...]]:
        results: list[tuple[Any, ...]] = []
        if monitor is None:
            monitor = ProgressMonitor()
        with single_threaded_blas():
            self.task(item, lambda *arguments: results.append(arguments), monitor)
        return results


def run_tasks[Item](
    task: Task[Item],
    items: Sequence[Item],
    on_result: ResultCallback,
    solver_options: SolverOptions,
    monitor: ProgressMonitor,
    max_concurrency: int,
) -> None:
    """Run `task` on every item, and block until all have finished.

    Parameters
    ----------
    task : callable
        Called as `task(item, emit_result, monitor)`.
    items : sequence
    on_result : callable
        Receives the arguments of every `emit_result` call, in any order and on any thread.
    solver_options : SolverOptions
        Supplies the executor, or else the thread count.
    monitor : ProgressMonitor
    max_concurrency : int
        Number of tasks that fit in local memory at once.
    """
    if solver_options.executor is None:
        with single_threaded_blas():
            parallel_map(
                lambda item: task(item, on_result, monitor),
                items,
                min(max_concurrency, solver_options.thread_count),
                use_calling_thread=False,
            )
        return
    pending = {solver_options.executor.submit(RemoteTask(task), item) for item in items}
    try:
        while pending:
            monitor.raise_if_cancelled()
            finished, pending = wait(pending, _CANCEL_CHECK_INTERVAL_SECONDS, FIRST_COMPLETED)
            for future in finished:
                for arguments in future.result():
                    on_result(*arguments)
    finally:
        for future in pending:
            future.cancel()
