"""The implicit linear kernel matrix, and its coordinate-descent warm start."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from svm_engine import SVC
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.solver.kernels import Kernel
from svm_engine.solver.linear_kernel import LinearKernelMatrix
from svm_engine.solver.points_factory import build_points
from svm_engine.solver.qp import QPProblem, QPSolver
from svm_engine.solver.row_sums import KernelIndices
from tests.engine.solver.solver_support import assert_optimal
from tests.support import make_gaussian_classes


@pytest.mark.slow
@given(
    seed=st.integers(0, 10**6),
    shape=st.sampled_from([(2, 1), (40, 300), (900, 3), (1500, 40)]),
    group_count=st.integers(1, 2),
    bound_scale=st.sampled_from([0.01, 1, 100]),
    to_matrix=st.sampled_from([np.array, csr_array]),
    is_cold_start=st.booleans(),
)
def test_linear_solver_is_optimal_for_any_problem(
    seed, shape, group_count, bound_scale, to_matrix, is_cold_start
):
    rng = np.random.default_rng(seed)
    row_count = shape[0]
    X = rng.normal(size=shape) * (rng.random(shape) < 0.5)
    lower = -bound_scale * rng.random(row_count) * rng.integers(0, 2, row_count)
    upper = bound_scale * rng.random(row_count) * rng.integers(0, 2, row_count)
    groups = rng.integers(0, 2, row_count).astype(np.uint8) if group_count == 2 else None
    initial_beta = np.zeros(row_count) if is_cold_start else rng.uniform(lower, upper)
    problem = QPProblem(
        kernel_rows=KernelIndices(rng.integers(0, row_count, row_count)),
        linear_term=rng.normal(size=row_count),
        lower_bounds=lower,
        upper_bounds=upper,
        initial_beta=initial_beta,
        constraint_groups=groups,
    )
    points = build_points(to_matrix(X), Kernel("linear"), None)
    solver = QPSolver(LinearKernelMatrix(points, 2, ProgressMonitor()), problem)
    assert solver.solve(1e-3, 10**7, ProgressMonitor()) is SolverStatus.CONVERGED
    assert_optimal(solver, problem, X @ X.T, 1.001e-3)


@pytest.mark.slow
def test_large_linear_fit_has_no_duality_gap():
    X, y = make_gaussian_classes(150_000, 10, cluster_std=3)
    C = 0.5
    model = SVC(kernel="linear", C=C).fit(X, y)
    half_squared_norm = (model.coef_**2).sum() / 2
    hinge_loss = np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0).sum()
    primal_objective = half_squared_norm + C * hinge_loss
    dual_objective = np.abs(model.dual_coef_).sum() - half_squared_norm
    assert primal_objective == pytest.approx(dual_objective, rel=1e-6)
    assert abs(model.dual_coef_.sum()) < 1e-8
    assert np.abs(model.dual_coef_).max() <= C
