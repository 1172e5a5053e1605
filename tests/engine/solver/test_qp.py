"""The general QP, checked in double precision against its optimality conditions."""

import threading

import numpy as np
import pytest
import sklearn.svm
from hypothesis import given
from hypothesis import strategies as st

from svm_engine.core.errors import JobCancelledError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.solver.dense_points import DensePoints
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.solver.kernels import Kernel
from svm_engine.solver.points_factory import compute_data_center
from svm_engine.solver.qp import QPProblem, QPSolver
from svm_engine.solver.row_sums import KernelIndices
from tests.engine.solver.solver_support import KERNELS, assert_optimal, compute_reference_kernel
from tests.support import load_shared_libsvm, make_gaussian_classes


def build_solver(X, kernel, problem, monitor=None, budget_bytes=2**28, center=None):
    if monitor is None:
        monitor = ProgressMonitor()
    points = DensePoints(X, np.zeros(X.shape[1]) if center is None else center)
    return QPSolver(KernelMatrix(points, kernel, budget_bytes, 2, monitor), problem)


def build_svc_problem(y, C):
    signs = np.where(y > 0, 1.0, -1.0)
    return QPProblem(
        kernel_rows=KernelIndices(np.arange(y.size)),
        linear_term=-signs,
        lower_bounds=np.minimum(C * signs, 0),
        upper_bounds=np.maximum(C * signs, 0),
        initial_beta=np.zeros(y.size),
    )


@pytest.mark.slow
@given(
    seed=st.integers(0, 10**6),
    kernel=st.sampled_from(KERNELS),
    row_count=st.sampled_from([2, 3, 17, 90, 450]),
    group_count=st.integers(1, 2),
    bound_scale=st.sampled_from([0.01, 1, 100]),
)
def test_solver_is_optimal_for_any_bounds_groups_and_linear_term(
    seed, kernel, row_count, group_count, bound_scale
):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count, 3))
    lower = -bound_scale * rng.random(row_count) * rng.integers(0, 2, row_count)
    upper = bound_scale * rng.random(row_count) * rng.integers(0, 2, row_count)
    groups = rng.integers(0, 2, row_count).astype(np.uint8) if group_count == 2 else None
    problem = QPProblem(
        kernel_rows=KernelIndices(rng.integers(0, row_count, row_count)),  # with repeated rows
        linear_term=rng.normal(size=row_count),
        lower_bounds=lower,
        upper_bounds=upper,
        initial_beta=rng.uniform(lower, upper),
        constraint_groups=groups,
    )
    solver = build_solver(X, kernel, problem)
    assert solver.solve(1e-3, 10**7, ProgressMonitor()) is SolverStatus.CONVERGED
    assert_optimal(solver, problem, compute_reference_kernel(kernel, X, X), 3e-3)


@pytest.mark.parametrize(
    ("kernel", "C", "scale", "offset"),
    [
        (Kernel("linear"), 1e5, 1, 0),
        (Kernel("linear"), 1, 1000, 0),
        (Kernel("rbf", gamma=1e-6), 1e9, 1, 0),
        (Kernel("rbf", gamma=0.5), 1e4, 1, 1e7),
        (Kernel("rbf", gamma=1.0), 10, 300, 0),
        (Kernel("poly", gamma=1.0, coef0=1.0, degree=4), 100, 1, 0),
    ],
    ids=str,
)
def test_ill_conditioned_problems_are_optimal_despite_single_precision(kernel, C, scale, offset):
    X, y = make_gaussian_classes(500, 3, cluster_std=2)
    X *= scale
    problem = build_svc_problem(y, C)
    center = compute_data_center(X + offset, kernel)
    solver = build_solver(X + offset, kernel, problem, center=center)
    assert solver.solve(1e-3, 10**7, ProgressMonitor()) is SolverStatus.CONVERGED
    if kernel.name == "rbf":
        squared_distances = ((X[:, None] - X) ** 2).sum(axis=2)
        K = np.expm1(-kernel.gamma * squared_distances)
    else:
        K = compute_reference_kernel(kernel, X, X)
    assert_optimal(solver, problem, K, 3e-3)


@pytest.mark.slow
@pytest.mark.parametrize("budget_bytes", [0, 200_000, 2**28])
def test_solver_converges_with_more_free_variables_than_a_working_set(budget_bytes):
    X, y = make_gaussian_classes(2600, 8, cluster_std=2)
    problem = build_svc_problem(y, 5)
    kernel = Kernel("rbf", gamma=0.3)
    solver = build_solver(X, kernel, problem, budget_bytes=budget_bytes)
    assert solver.solve(1e-3, 10**7, ProgressMonitor()) is SolverStatus.CONVERGED
    free_mask = (solver.lower_bounds < solver.beta) & (solver.beta < solver.upper_bounds)
    assert free_mask.sum() > 2048
    assert_optimal(solver, problem, compute_reference_kernel(kernel, X, X), 1.1e-3)


def test_problem_with_two_variables_per_row_matches_svr():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = np.sin(X[:, 0]) + X[:, 1]
    zeros = np.zeros(300)
    ones = np.ones(300)
    problem = QPProblem(
        kernel_rows=KernelIndices(np.tile(np.arange(300), 2)),
        linear_term=np.r_[0.1 - y, -0.1 - y],
        lower_bounds=np.r_[zeros, -ones],
        upper_bounds=np.r_[ones, zeros],
        initial_beta=np.zeros(600),
    )
    solver = build_solver(X, Kernel("rbf", gamma=0.5), problem)
    solver.solve(1e-7, 10**7, ProgressMonitor())
    actual = solver.compute_kernel_sums(KernelIndices(np.arange(300))) + solver.bias
    expected = sklearn.svm.SVR(gamma=0.5, tol=1e-7).fit(X, y).predict(X)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_heart_scale_solution_matches_published_values():
    X, y = load_shared_libsvm("guide/heart_scale")
    solver = build_solver(X, Kernel("rbf", gamma=1 / 13), build_svc_problem(y, 1))
    solver.solve(1e-3, 10**6, ProgressMonitor())
    objective = solver.beta @ (solver.gradient + solver.linear_term) / 2
    assert objective == pytest.approx(-100.877, abs=1e-3)
    assert solver.bias[0] == pytest.approx(-0.4245, abs=5e-4)
    assert np.count_nonzero(solver.beta) == 132


def test_solver_stops_at_the_iteration_limit():
    X, y = make_gaussian_classes(900, 5, cluster_std=3)
    solver = build_solver(X, Kernel("rbf", gamma=1.0), build_svc_problem(y, 100))
    assert solver.solve(1e-3, 50, ProgressMonitor()) is SolverStatus.ITERATION_LIMIT


def test_kernel_overflow_is_reported_as_precision_loss():
    X, y = make_gaussian_classes(30)
    kernel = Kernel("poly", gamma=1.0, coef0=1.0, degree=9)
    solver = build_solver(X * 1e60, kernel, build_svc_problem(y, 1))
    assert solver.solve(1e-3, 10**6, ProgressMonitor()) is SolverStatus.PRECISION_LOSS


@pytest.mark.slow
def test_progress_increases_and_cancellation_stops_the_next_round():
    X, y = make_gaussian_classes(6000, 6, cluster_std=2)
    fractions = []

    def on_progress(progress):
        fractions.append(progress.fraction)
        if progress.fraction > 0.5:
            monitor.cancel()

    monitor = ProgressMonitor(listener=on_progress)
    solver = build_solver(X, Kernel("rbf", gamma=0.2), build_svc_problem(y, 10), monitor)
    with pytest.raises(JobCancelledError):
        solver.solve(1e-3, 10**8, monitor)
    assert fractions[0] == 0
    assert 0.5 < fractions[-1] < 1
    assert all(fraction <= 0.5 for fraction in fractions[:-1])


@pytest.mark.slow
def test_cancellation_from_another_thread_stops_a_long_fit():
    X, y = make_gaussian_classes(60_000, 200, cluster_std=30)
    fit_started = threading.Event()
    monitor = ProgressMonitor(listener=lambda _: fit_started.set())
    solver = build_solver(X, Kernel("rbf", gamma=1e-5), build_svc_problem(y, 1000), monitor)

    def cancel_after_start():
        fit_started.wait(timeout=60)
        monitor.cancel()

    thread = threading.Thread(target=cancel_after_start)
    thread.start()
    with pytest.raises(JobCancelledError):
        solver.solve(1e-3, 10**12, monitor)
    thread.join()
    assert fit_started.is_set()
    assert solver.kkt_gap > 0.1
