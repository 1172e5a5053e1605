"""Coefficients, margins and dual variables, as they appear in the JSON summary."""

import numpy as np
import pytest

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.config.parameters import SCALING_METHODS
from svm_engine.data.table import Column, Table
from svm_engine.reporting.train_summary import build_json_summary
from tests.support import (
    make_gaussian_classes,
    make_numeric_table,
    make_sine_regression,
    run_analysis,
)


def summarize_submodels(*args, **options):
    return build_json_summary(run_analysis(*args, **options), include_details=True)["machines"]


def get_column(submodel, key):
    return np.array([row[key] for row in submodel["rows"]])


@pytest.mark.parametrize("scale", SCALING_METHODS)
@pytest.mark.parametrize(
    ("task", "params"),
    [
        ("classification", {"C": 1}),
        ("regression", {"C": 1, "epsilon": 0.1}),
        ("novelty", {"nu": 0.3}),
    ],
)
def test_weights_and_bias_reproduce_decision_values_from_raw_inputs(task, params, scale):
    X, signal = make_sine_regression(80)
    X = X * [1, 300] + [5, 2000]
    soil_codes = np.arange(80) % 3
    y = signal + soil_codes if task == "regression" else (signal + soil_codes > 1).astype(float)
    soil_column = Column(
        "soil", "category", soil_codes.astype(float), levels=("clay", "peat", "sand")
    )
    table = Table("synthetic", (soil_column, *make_numeric_table(X, y).columns))
    (submodel,) = summarize_submodels(
        table, ColumnRoles("y", task=task), kernel="linear", scale=scale, **params
    )
    weights = {entry["input"]: entry["weight"] for entry in submodel["weights"]}
    soil_weights = np.array([weights[f"soil = {name}"] for name in soil_column.levels])
    actual = X @ [weights["x1"], weights["x2"]] + soil_weights[soil_codes] + submodel["bias"]
    expected = get_column(submodel, "predicted" if task == "regression" else "decision")
    row_indices = get_column(submodel, "row") - 1
    np.testing.assert_allclose(actual[row_indices], expected, rtol=1e-6, atol=1e-6)


def test_hard_margin_matches_analytic_solution():
    X = np.array([[0.0, 0], [-1, -2], [3, 4], [5, 5]])
    y = np.array([0, 0, 1, 1])
    (submodel,) = summarize_submodels(
        make_numeric_table(X, y), model="hard-margin", kernel="linear", scale="none"
    )
    assert submodel["margin"] == pytest.approx(5)
    assert submodel["support_vectors"] == 2
    assert get_column(submodel, "position").tolist() == ["on the margin", "outside the margin"] * 2
    np.testing.assert_allclose(get_column(submodel, "alpha"), [0.08, 0, 0.08, 0])


@pytest.mark.parametrize(("strategy", "row_count"), [("one-vs-one", 160), ("one-vs-all", 240)])
def test_classification_rows_satisfy_kkt_conditions(strategy, row_count):
    table = make_numeric_table(*make_gaussian_classes(240, 2, 3, cluster_std=0.8))
    submodels = summarize_submodels(table, C=3, gamma=5, strategy=strategy)
    assert len(submodels) == 3
    for submodel in submodels:
        alpha = get_column(submodel, "alpha")
        slack = get_column(submodel, "slack")
        positions = get_column(submodel, "position")
        signs = np.where(get_column(submodel, "actual") == submodel["positive"], 1, -1)
        margins = signs * get_column(submodel, "decision")
        np.testing.assert_allclose(slack, np.maximum(1 - margins, 0), atol=2e-3)
        assert (alpha[positions == "outside the margin"] == 0).all()
        assert (alpha[slack > 0] == 3).all()
        assert (positions[(alpha > 0) & (alpha < 3)] == "on the margin").all()
        np.testing.assert_array_equal(positions == "on the wrong side", margins < 0)
        assert np.count_nonzero(alpha) == submodel["support_vectors"]
        assert alpha.size == row_count


def test_regression_tube_positions_match_residuals():
    X, y = make_sine_regression()
    (submodel,) = summarize_submodels(make_numeric_table(X, 50 * y), C=80, epsilon=10, gamma=4)
    alpha = get_column(submodel, "alpha")
    residuals = get_column(submodel, "residual")
    positions = get_column(submodel, "position")
    expected_slack = np.maximum(abs(residuals) - 10, 0)
    np.testing.assert_allclose(get_column(submodel, "slack"), expected_slack, atol=0.1)
    assert residuals[positions == "above the tube"].min() > 10
    assert residuals[positions == "inside the tube"].min() > -10
    assert residuals[positions == "below the tube"].max() < -10
    np.testing.assert_allclose(alpha[abs(residuals) > 10.2], 80)
    assert (alpha[positions == "inside the tube"] == 0).all()
