"""Reference kernel values and optimality checks, shared by the solver's tests."""

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels

from svm_engine.solver.kernels import Kernel

KERNELS = [
    Kernel("linear"),
    Kernel("rbf", gamma=0.3),
    Kernel("rbf", gamma=40.0),
    Kernel("poly", gamma=0.5, coef0=1.0, degree=3),
    Kernel("sigmoid", gamma=0.2, coef0=-0.5),
]


def compute_reference_kernel(kernel, left, right):
    """Return scikit-learn's kernel values, minus the one that the solver omits for RBF."""
    params = {"gamma": kernel.gamma, "coef0": kernel.coef0, "degree": kernel.degree}
    values = pairwise_kernels(left, right, kernel.name, filter_params=True, **params)
    return values - 1 if kernel.name == "rbf" else values


def assert_optimal(solver, problem, K, tol):
    """Check feasibility and the KKT conditions in double precision."""
    beta = solver.beta
    row_indices = problem.kernel_rows.indices
    gradient = K[np.ix_(row_indices, row_indices)] @ beta + problem.linear_term
    groups = np.zeros(beta.size) if problem.constraint_groups is None else problem.constraint_groups
    assert (problem.lower_bounds <= beta).all()
    assert (beta <= problem.upper_bounds).all()
    for group in np.unique(groups):
        group_mask = groups == group
        residual = beta[group_mask].sum() - problem.initial_beta[group_mask].sum()
        assert abs(residual) < 1e-9 * (1 + np.abs(beta).max())
        max_up = (-gradient[group_mask & (beta < problem.upper_bounds)]).max(initial=-np.inf)
        min_low = (-gradient[group_mask & (beta > problem.lower_bounds)]).min(initial=np.inf)
        assert max_up - min_low < tol
