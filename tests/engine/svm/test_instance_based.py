"""The instance-based classifiers, compared with general-purpose solvers and known solutions."""

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from sklearn.neighbors import KNeighborsClassifier

from tests.engine.svm.svm_support import FIT_PARAMS, REFERENCE_KERNELS
from tests.support import fit_on_arrays, make_gaussian_classes


def compute_feature_map(kernel, X):
    """Return explicit coordinates in the kernel's feature space, for the primal problems."""
    eigenvalues, eigenvectors = np.linalg.eigh(REFERENCE_KERNELS[kernel](X, X))
    return (eigenvectors * np.sqrt(np.abs(eigenvalues)))[:, eigenvalues > 1e-10]


def compute_primal_distance(points, signs, query, query_sign, C):
    """Return 1/√(2J), for J = min ½|w|² + CΣξ subject to y·f(x) ≥ -ξ and sign·f(query) = 1.

    `C=None` selects the hard margin.
    """
    row_count, dimension = points.shape
    constraint_matrix = signs[:, None] * (points - query)  # since b = query_sign - w·query
    constraint_offsets = signs * query_sign
    if C is None:
        feasibility = linprog(
            np.zeros(dimension), -constraint_matrix, constraint_offsets, bounds=(None, None)
        )
        if not feasibility.success:
            return 0.0
    costs = np.zeros(row_count) if C is None else np.full(row_count, C)
    max_slack = 0 if C is None else None

    def compute_objective_and_gradient(variables):
        w, slack = np.split(variables, [dimension])
        return w @ w / 2 + costs @ slack, np.append(w, costs)

    def compute_constraints(variables):
        w, slack = np.split(variables, [dimension])
        return constraint_matrix @ w + constraint_offsets + slack

    solution = minimize(
        compute_objective_and_gradient,
        np.zeros(dimension + row_count),
        jac=True,
        method="SLSQP",
        bounds=[(None, None)] * dimension + [(0, max_slack)] * row_count,
        constraints={"type": "ineq", "fun": compute_constraints},
        options={"ftol": 1e-12, "maxiter": 1000},
    )
    return 1 / np.sqrt(2 * solution.fun)


def make_small_dataset(seed, *, is_separable):
    """Return 7 training rows for each class, their labels, and 6 query rows."""
    rng = np.random.default_rng(seed)
    y = np.arange(14) % 2
    X = rng.normal(size=(14, 2))
    X[:, 0] = (np.abs(X[:, 0]) + 0.3 if is_separable else X[:, 0] + 0.5) * (2 * y - 1)
    return X, y, 1.5 * rng.normal(size=(6, 2))


@pytest.mark.slow
@pytest.mark.parametrize("C", [None, 0.1, 5])
@pytest.mark.parametrize("kernel", REFERENCE_KERNELS)
@pytest.mark.parametrize("model_name", ["support-hyperplanes", "nearest-convex-hull"])
@pytest.mark.parametrize("seed", range(2))
def test_hull_classifiers_match_the_primal_solution(seed, model_name, kernel, C):
    X, y, queries = make_small_dataset(seed, is_separable=C is None)
    signs = 2.0 * y - 1
    expected = []
    for query in queries:
        features = compute_feature_map(kernel, np.vstack((X, query)))
        points = features[:-1]
        mapped_query = features[-1]
        if model_name == "support-hyperplanes":
            distances = [
                compute_primal_distance(points, signs, mapped_query, sign, C) for sign in (1, -1)
            ]
        else:
            distances = [
                compute_primal_distance(points[y == label], -np.ones(7), mapped_query, 1, C)
                for label in (0, 1)
            ]
        expected.append(distances[0] - distances[1])
    variant_name = f"hard-{model_name}" if C is None else model_name
    model = fit_on_arrays(X, y, variant_name, kernel, C=C, **FIT_PARAMS)
    np.testing.assert_allclose(model.decision_function(queries)[:, 0], expected, atol=1e-3)


@pytest.mark.parametrize("C", [0.15, 0.4, 3])
@pytest.mark.parametrize("kernel", REFERENCE_KERNELS)
def test_soft_nearest_neighbor_matches_a_linear_program(kernel, C):
    X, y, queries = make_small_dataset(0, is_separable=False)

    def compute_radius(query, label):
        features = compute_feature_map(kernel, np.vstack((X[y == label], query)))
        squared_distances = ((features[:-1] - features[-1]) ** 2).sum(axis=1)
        constraint_matrix = np.column_stack((np.ones(7), -np.eye(7)))  # R ≤ δ + ξ
        return np.sqrt(-linprog([-1, *[C] * 7], constraint_matrix, squared_distances).fun)

    expected = [compute_radius(query, 0) - compute_radius(query, 1) for query in queries]
    model = fit_on_arrays(X, y, "soft-nearest-neighbour", kernel, C=C, **FIT_PARAMS)
    np.testing.assert_allclose(model.decision_function(queries)[:, 0], expected, atol=1e-6)


def test_hard_nearest_neighbor_matches_one_nearest_neighbor():
    X, y = make_gaussian_classes(200, 3, 4, cluster_std=2)
    model = fit_on_arrays(X[:100], y[:100], "hard-nearest-neighbour", "linear")
    actual = model.strategy.predict(model.decision_function(X[100:]))
    expected = KNeighborsClassifier(1).fit(X[:100], y[:100]).predict(X[100:])
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("model_name", ["hard-support-hyperplanes", "hard-nearest-convex-hull"])
def test_decision_value_inside_a_square_is_the_difference_of_distances(model_name):
    X = np.array([[1.0, 0], [1, 2], [-1, 0], [-1, 2]])
    y = np.array([1, 1, 0, 0])
    model = fit_on_arrays(X, y, model_name, "linear")
    assert model.decision_function(np.array([[0.5, 1]])) == pytest.approx(1.5 - 0.5)


def test_nearest_neighbor_breaks_ties_inside_both_hulls_for_any_batch_size():
    X, y = make_gaussian_classes(120, 2, cluster_std=4)
    model = fit_on_arrays(X, y, "hard-nearest-convex-hull", "linear")
    queries = 0.2 * X[:30]
    expected = KNeighborsClassifier(1).fit(X, y).predict(queries)
    np.testing.assert_array_equal(model.decision_function(queries)[:, 0] > 0, expected)
    single_row_predictions = [model.decision_function(query[None])[0, 0] > 0 for query in queries]
    np.testing.assert_array_equal(single_row_predictions, expected)
