"""Cherkassky and Ma's analytic parameters, compared with the published results."""

import numpy as np
import pytest

from svm_engine.datasets.synthetic import make_sinc_example
from svm_engine.svm.analytic_params import compute_analytic_parameters
from tests.support import fit_on_arrays


@pytest.mark.parametrize(
    ("row_count", "epsilon", "risk"), [(50, 0.151, 0.009), (200, 0.083, 0.0024)]
)
def test_analytic_parameters_on_sinc_give_the_published_risk(row_count, epsilon, risk):
    """The noise estimate is slightly below the true 0.2, which lowers ε too."""
    grid = np.linspace(-10, 10, 400)
    results = []
    for seed in range(60):
        x_column, y_column = make_sinc_example(row_count, seed).training.columns
        X = x_column.values[:, None]
        y = y_column.values
        params = compute_analytic_parameters(X, y, np.ones(row_count))
        model = fit_on_arrays(X, y, "epsilon-svr", gamma=1 / 18, **params)
        y_pred = model.decision_function(grid[:, None])[:, 0]
        mean_squared_error = np.mean((y_pred - np.sinc(grid / np.pi)) ** 2)
        results.append((params["C"], params["epsilon"], mean_squared_error))
    np.testing.assert_allclose(np.median(results, axis=0), (1.35, epsilon, risk), rtol=0.2)
