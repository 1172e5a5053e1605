"""The factorized evaluation of an RBF model on a grid."""

import numpy as np
import pytest

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.core.progress import ProgressMonitor
from svm_engine.plot_data.rbf_grid import evaluate_rbf_grid
from tests.support import (
    make_gaussian_classes,
    make_sine_regression,
    parse_table_from_columns,
    run_analysis,
)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (make_gaussian_classes(700, 4, 3, cluster_std=3), {"C": 2}),
        (make_gaussian_classes(90, 5), {"C": 2, "feature_selection": 3, "scale": "standard"}),
        (
            make_gaussian_classes(90, 3),
            {"nu": 0.3, "target": ColumnRoles(None, ignored_columns=("y",), task="novelty")},
        ),
        (make_sine_regression(90, 3), {"C": 2, "epsilon": 0.1}),
    ],
)
def test_rbf_grid_matches_decision_function(data, options):
    X, y = data
    categories = np.array(list("abc"))[np.arange(len(y)) % 3]
    numeric_columns = {f"x{index}": 1e4 + values for index, values in enumerate(X.T)}
    table = parse_table_from_columns(category=categories, **numeric_columns, y=y)
    model = run_analysis(table, gamma=3, validation_folds=2, **options).final_fit.model
    x_input, y_input = np.unique(model.preprocessor.input_indices)[:2]
    X_raw = np.tile(model.preprocessor.impute_values, (6, 1))
    X_raw[:, x_input] = np.arange(6) % 3 if x_input == 0 else 1e4 + np.linspace(-2, 2, 6)
    X_raw[:, y_input] = 1e4 + np.linspace(-3, 40, 6)
    X_grid = np.tile(X_raw, (6, 1))
    X_grid[:, y_input] = X_raw[:, y_input].repeat(6)
    actual = evaluate_rbf_grid(model, x_input, y_input, X_raw, ProgressMonitor())
    np.testing.assert_allclose(actual, model.decision_function(X_grid), atol=1e-6)
