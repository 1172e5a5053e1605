"""Ahead-of-time compilation of the solver. Run as a program, this fills the disk cache."""

import numpy as np
from scipy.sparse import csr_array

from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.threads import single_threaded_blas
from svm_engine.solver.batch_solver import BatchSolver
from svm_engine.solver.compiled_cache import get_cache_directory, get_ready_marker_path
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.solver.kernels import Kernel
from svm_engine.solver.leave_one_out import compute_leave_one_out_shifts
from svm_engine.solver.linear_kernel import LinearKernelMatrix
from svm_engine.solver.per_query import solve_per_query
from svm_engine.solver.points_factory import build_points
from svm_engine.solver.qp import QPProblem, QPSolver
from svm_engine.solver.row_sums import KernelIndices
from svm_engine.solver.working_set import find_active_set


def warm_up() -> None:
    """Call every compiled function once, in both precisions."""
    dense_X = np.eye(2048, 8)  # enough rows and zeros to use the sparse panels
    signs = np.array([1.0, -1.0])
    kernel = Kernel("rbf")
    monitor = ProgressMonitor()
    tol = 1e-3
    problem = QPProblem(
        kernel_rows=KernelIndices(np.arange(2)),
        linear_term=-signs,
        lower_bounds=(signs - 1) / 2,
        upper_bounds=(signs + 1) / 2,
        initial_beta=0 * signs,
    )

    def solve_problem(matrix: KernelMatrix) -> QPSolver:
        solver = QPSolver(matrix, problem)
        solver.solve(tol, 100, monitor)
        return solver

    with single_threaded_blas():
        for dtype in (np.float32, np.float64):
            for X in (dense_X, csr_array(dense_X)):
                points = build_points(X, kernel, None, dtype)
                solve_problem(KernelMatrix(points, kernel, 2**20, 1, monitor))
        solve_problem(LinearKernelMatrix(points, 1, monitor))
        two_points = points.select_rows(np.arange(2), np.float64)
        complete_matrix = KernelMatrix(two_points, kernel, 0, 1, monitor, is_complete=True)
        solver = solve_problem(complete_matrix)
        find_active_set(np.zeros((4, 2)), np.zeros(2, np.uint8), solver.bias, 1.0)
        compute_leave_one_out_shifts(solver, 2, np.arange(1), tol, monitor)
        offsets = np.array([0, 2])
        batch_solver = BatchSolver(complete_matrix, np.arange(2), offsets, np.zeros((4, 2)))
        batch_solver.solve(tol)
        batch_solver.scale_bounds(2.0)
        batch_solver.decision_function(0, 1, problem.kernel_rows)
        solve_per_query(np.eye(1), np.eye(1), np.ones(1), np.zeros((4, 2)), tol, 1, monitor)


if __name__ == "__main__":
    warm_up()
    get_cache_directory().mkdir(parents=True, exist_ok=True)
    get_ready_marker_path().touch()
