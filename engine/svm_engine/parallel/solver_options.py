"""Solver tolerance and limits on iterations, memory and threads."""

from concurrent.futures import Executor
from dataclasses import dataclass, field

import psutil

from svm_engine.parallel.threads import CPU_COUNT

CACHE_MEGABYTES = 1000
_MIN_CACHE_MEGABYTES = 60
_PROCESS_LOCAL_FIELDS = ("thread_count", "executor")


def compute_cache_budget() -> int:
    """Return the kernel cache size in bytes, at most half of the available memory.

    The size affects rounding, so it is reduced only by halving, which keeps results stable.
    """
    megabytes = CACHE_MEGABYTES
    available_megabytes = psutil.virtual_memory().available >> 20
    while megabytes > max(available_megabytes / 2, 2 * _MIN_CACHE_MEGABYTES):
        megabytes //= 2
    return megabytes << 20


@dataclass(frozen=True, kw_only=True)
class SolverOptions:
    """Accuracy and resource limits of a fit.

    Attributes
    ----------
    tol : float
        Tolerance of the KKT gap.
    cache_bytes : int
        Memory budget of the kernel cache.
    thread_count : int
    max_iter : int, optional
        Replaces the default iteration limit.
    max_iter_factor : float
        Multiplies the default iteration limit. A search lowers it for each fit.
    executor : Executor, optional
        Runs the tasks of searches and cross-validation in place of the local thread pool.
    """

    tol: float = 1e-3
    cache_bytes: int = field(default_factory=compute_cache_budget)
    thread_count: int = CPU_COUNT
    max_iter: int | None = None
    max_iter_factor: float = 1.0
    executor: Executor | None = None

    def get_iteration_limit(self, variable_count: int) -> int:
        """Return `max_iter`, or a default for a problem of this size.

        The default far exceeds what a solvable problem needs, yet takes seconds on a small one.
        """
        if self.max_iter:
            return self.max_iter
        return int(self.max_iter_factor * (10_000_000 + 2_000 * variable_count))

    def __getstate__(self) -> dict[str, object]:
        """Omit the process-local fields, so that another process uses its defaults for them."""
        return {
            name: value for name, value in vars(self).items() if name not in _PROCESS_LOCAL_FIELDS
        }
