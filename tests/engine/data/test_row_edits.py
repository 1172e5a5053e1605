"""The effect of manual row edits on an analysis."""

import numpy as np
import pytest

from svm_engine.data.row_edits import TableEdits
from tests.support import make_gaussian_classes, make_numeric_table, run_analysis


@pytest.mark.parametrize("seed", range(4))
def test_edited_table_gives_same_model_as_equivalent_file(seed):
    X, y = make_gaussian_classes(60, 2, seed=seed)
    rng = np.random.default_rng(seed)
    edits = TableEdits.from_table(make_numeric_table(X, y))
    excluded_indices = rng.choice(64, 8, replace=False)
    for point in rng.normal(size=(4, 2)):
        edits = edits.add_row({"x1": point[0], "x2": point[1], "y": 1.0})
        X = np.vstack((X, point))
        y = np.append(y, 1)
    for row_index in rng.choice(64, 6).tolist():
        X[row_index, 1] = rng.normal()
        edits = TableEdits.from_table(
            edits.move_row(row_index, {"x2": X[row_index, 1]}).build_table()
        )
    edited_table = edits.exclude_rows(excluded_indices).build_table()
    equivalent_table = make_numeric_table(
        np.delete(X, excluded_indices, axis=0), np.delete(y, excluded_indices)
    )
    actual = run_analysis(edited_table, C=1, gamma=1, scale="none").validation
    expected = run_analysis(equivalent_table, C=1, gamma=1, scale="none").validation
    np.testing.assert_array_equal(
        actual.predictions.decision_values, expected.predictions.decision_values
    )
    assert "edited by hand" in actual.estimate.method_description


def test_excluded_row_does_not_affect_scaling():
    X, y = make_gaussian_classes(40, 2)
    X[3, 0] = 1e6
    edits = TableEdits.from_table(make_numeric_table(X, y)).exclude_rows(np.array([3]))
    result = run_analysis(edits.build_table(), C=1, gamma=1)
    assert np.median(result.context.training_data.X[:, 0]) > 0.2
