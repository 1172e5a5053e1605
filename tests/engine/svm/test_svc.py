"""The hard-margin classifier, compared with a linear program and textbook solutions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from svm_engine.core.solver_status import SolverStatus
from tests.support import fit_on_arrays, make_gaussian_classes


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    row_count=st.sampled_from([12, 100, 900]),
    cluster_std=st.floats(0.1, 1),
    scale_exponent=st.integers(-4, 4),
)
def test_hard_margin_converges_if_and_only_if_classes_are_separable(
    seed, row_count, cluster_std, scale_exponent
):
    X, y = make_gaussian_classes(row_count, 3, cluster_std=cluster_std, seed=seed)
    signs = 2.0 * y - 1
    ones = np.ones(row_count)
    constraint_matrix = signs[:, None] * np.column_stack((X, ones))
    is_separable = linprog(np.zeros(4), -constraint_matrix, -ones, bounds=(None, None)).success
    X_scaled = X * 10.0**scale_exponent
    model = fit_on_arrays(X_scaled, y, "hard-margin", "linear")
    assert model.status is (SolverStatus.CONVERGED if is_separable else SolverStatus.INSEPARABLE)
    if is_separable:
        margins = signs * model.decision_function(X_scaled)[:, 0]
        assert margins.min() == pytest.approx(1, abs=3e-3)


def make_interval_classes():
    """Return the integers from -4 to 4, labeled 1 where |x| >= 2."""
    x = np.arange(-4.0, 5)
    return x, (np.abs(x) >= 2).astype(int)


def test_hard_margin_with_a_squared_feature_matches_the_textbook_solution():
    x, y = make_interval_classes()
    X = np.column_stack((x, x**2))
    model = fit_on_arrays(X, y, "hard-margin", "linear")
    np.testing.assert_allclose(model.decision_function(X)[:, 0], (2 * x**2 - 5) / 3)
    assert 2 / np.sqrt(model.squared_norms[0]) == pytest.approx(3)


def test_linear_hard_margin_reports_an_interval_as_inseparable():
    x, y = make_interval_classes()
    assert fit_on_arrays(x[:, None], y, "hard-margin", "linear").status is SolverStatus.INSEPARABLE


def test_rbf_hard_margin_reports_conflicting_duplicates_as_inseparable():
    x, y = make_interval_classes()
    model = fit_on_arrays(np.append(x, 0)[:, None], np.append(y, 1), "hard-margin", gamma=1)
    assert model.status is SolverStatus.INSEPARABLE
