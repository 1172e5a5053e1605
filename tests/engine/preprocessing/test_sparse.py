"""Sparse LIBSVM data stays sparse, and gives the same results as the equivalent dense table."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import issparse, random_array

from svm_engine.config.parameters import SCALING_METHODS
from svm_engine.config.view_options import ViewOptions
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.table import DataSplits
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.plot_data.boundary import build_boundary_plot
from svm_engine.reporting.table_description import describe_table
from svm_engine.reporting.train_summary import build_json_summary
from tests.support import make_numeric_table, make_sparse_table, parse_table_text, run_analysis


def make_sparse_data(seed=0, signed=False):
    rng = np.random.default_rng(seed)
    y = np.arange(120) % 2
    X = rng.integers(1, 9, (120, 30)) / 4 * (rng.random((120, 30)) < 0.1)
    X[:, 0] = np.round(3 + y + rng.normal(size=120), 3)  # A column without zeros.
    X[:, 1] = y
    X[:, 2] = 0
    X[0, -1] = 1
    if signed:
        X *= rng.choice([-1, 1], X.shape[1])
    return X, y


def test_sparse_columns_match_dense_columns():
    X, y = make_sparse_data()
    sparse_table = make_sparse_table(X, y)
    dense_table = make_numeric_table(X, y)
    for actual, expected in zip(sparse_table.columns[1:], dense_table.columns, strict=False):
        assert actual.name == expected.name
        assert actual.distinct_count == expected.distinct_count
        assert actual.is_integer == expected.is_integer
        assert actual.zero_count == expected.zero_count
        assert actual.missing_count == expected.missing_count
        np.testing.assert_array_equal(actual.values, expected.values)
        assert actual.format_cell(7) == expected.format_cell(7)
        assert actual.mean == pytest.approx(expected.mean)
    assert describe_table(sparse_table, None)["columns"][1]["mean"] == pytest.approx(X[:, 0].mean())


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("scale", SCALING_METHODS)
def test_sparse_analysis_matches_dense_analysis(scale, signed):
    X, y = make_sparse_data(0, signed=signed)
    X_test, y_test = make_sparse_data(1, signed=signed)
    options = {
        "scale": scale,
        "C": 1,
        "gamma": 0.1,
        "degree": 2,
        "solver_options": SolverOptions(tol=1e-7),
    }
    sparse_tables = DataSplits(make_sparse_table(X, y), test=make_sparse_table(X_test, y_test))
    dense_tables = DataSplits(make_numeric_table(X, y), test=make_numeric_table(X_test, y_test))
    sparse_result = run_analysis(sparse_tables, "label", **options)
    dense_result = run_analysis(dense_tables, **options)
    assert issparse(sparse_result.context.training_data.samples.X_raw)
    assert sparse_result.context.dataset.warnings == dense_result.context.dataset.warnings
    np.testing.assert_allclose(
        sparse_result.validation.predictions.decision_values,
        dense_result.validation.predictions.decision_values,
        atol=1e-4,
    )
    for view in (
        ViewOptions(),
        ViewOptions(is_sliced=True),
        ViewOptions(is_sliced=True, anchor_row_index=3),
    ):
        actual, expected = (
            build_boundary_plot(result.context, result.final_fit, view, ProgressMonitor())
            for result in (sparse_result, dense_result)
        )
        np.testing.assert_allclose(actual.points.xy, expected.points.xy, atol=1e-3)
        assert actual.surface.class_regions.mean() == pytest.approx(
            expected.surface.class_regions.mean(), abs=0.01
        )


def test_sparse_model_accepts_sparse_or_dense_test_table():
    X, y = make_sparse_data(0)
    X_test, y_test = make_sparse_data(1)
    dense_test = make_numeric_table(X_test, y_test)
    *input_columns, target_column = dense_test.columns
    dense_test = replace(dense_test, columns=(*input_columns, replace(target_column, name="label")))
    sparse_error, dense_error = (
        run_analysis(
            DataSplits(make_sparse_table(X, y), test=test), "label", C=1, gamma=1
        ).validation.estimate.error
        for test in (make_sparse_table(X_test, y_test), dense_test)
    )
    assert sparse_error == dense_error
    assert dense_error < 0.5


@pytest.mark.slow
def test_wide_sparse_data_is_never_densified():
    X = random_array((3000, 60_000), density=5e-4, format="lil", rng=0)  # 1.4 GB if dense.
    y = np.arange(3000) % 2
    X[y == 1, 7] = 0.9
    X[:100, 7] = 0
    tracemalloc.start()
    try:
        result = run_analysis(make_sparse_table(X.tocsr(), y), "label")
        build_boundary_plot(
            result.context, result.final_fit, ViewOptions(is_sliced=True), ProgressMonitor()
        )
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 300 * 2**20
    summary = build_json_summary(result)
    assert summary["kernel"] == "linear"
    assert summary["scale"] == "common"
    assert summary["machines"][0]["weights"][0]["input"] == "x8"
    assert issparse(result.final_fit.model.svm.support_vectors)
    assert summary["estimate"]["error"] < 0.1


def test_hashed_features_create_only_columns_that_occur():
    table = parse_table_text("1 5:2\n0 999999999:1\n", "hashed")
    assert [column.name for column in table.columns] == ["label", "x5", "x999999999"]
