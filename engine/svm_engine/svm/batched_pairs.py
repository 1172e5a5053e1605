"""Batched one-vs-one C-SVC for many small classes, where setup would cost more than solving."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.solver_status import SolverStatus
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.solver.batch_solver import BatchSolver
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.svm.dual_solutions import DualSolutions
from svm_engine.svm.svc import build_soft_margin_problem

_MAX_MEAN_CLASS_SIZE = 100
_MAX_CLASS_SIZE = 500


def can_batch_pairs(class_sizes: Array, solver_options: SolverOptions) -> bool:
    """Return whether the classes are small, and their complete kernel matrix fits the cache.

    Parameters
    ----------
    class_sizes : ndarray of shape (class_count,)
    solver_options : SolverOptions
        An explicit `max_iter` rules out batching.
    """
    has_small_classes = (
        class_sizes.min() > 0
        and class_sizes.mean() <= _MAX_MEAN_CLASS_SIZE
        and class_sizes.max() <= _MAX_CLASS_SIZE
    )
    fits_cache = 16 * class_sizes.sum() ** 2 <= solver_options.cache_bytes
    return bool(has_small_classes and fits_cache and not solver_options.max_iter)


def solve_pairs(
    matrix: KernelMatrix,
    row_indices: Array,
    costs: Array,
    class_sizes: Array,
    class_pairs: Array,
    tol: float,
) -> DualSolutions | None:
    """Solve the C-SVC problem of every pair of classes.

    Parameters
    ----------
    matrix : KernelMatrix
        Complete double-precision matrix of `row_indices`.
    row_indices : ndarray of shape (row_count,)
        Training rows, sorted by class.
    costs : ndarray of shape (row_count,)
        C times each row's weight.
    class_sizes : ndarray of shape (class_count,)
    class_pairs : ndarray of shape (pair_count, 2)
        Negative and positive class of each pair.
    tol : float

    Returns
    -------
    DualSolutions or None
        None if the batch solver failed on any pair.
    """
    # A segment is one class of one pair: pair k has the segments 2k (negative) and 2k + 1.
    segment_sizes = class_sizes[class_pairs].ravel()
    class_stops = class_sizes.cumsum()[class_pairs].ravel()
    segment_stops = segment_sizes.cumsum()
    segment_indices = np.arange(segment_sizes.size).repeat(segment_sizes)
    matrix_rows = np.arange(segment_stops[-1]) + (class_stops - segment_stops)[segment_indices]
    variables = build_soft_margin_problem(segment_indices % 2 * 2.0 - 1, costs[matrix_rows])
    solver = BatchSolver(matrix, matrix_rows, np.append(0, segment_stops[1::2]), variables)
    if not solver.solve(tol):
        return None
    support_mask = solver.beta != 0
    pair_count = len(class_pairs)
    return DualSolutions(
        submodel_indices=segment_indices[support_mask] // 2,
        row_indices=row_indices[matrix_rows[support_mask]],
        beta=solver.beta[support_mask],
        biases=solver.biases.copy(),
        squared_norms=solver.squared_norms,
        epsilons=np.zeros(pair_count),
        iteration_counts=solver.iteration_counts.astype(int),
        decision_tolerances=np.full(pair_count, tol),
        statuses=np.full(pair_count, SolverStatus.CONVERGED),
    )
