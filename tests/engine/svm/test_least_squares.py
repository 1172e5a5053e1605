"""The LS-SVM, compared with a direct solution of its linear system."""

import numpy as np
import pytest

from tests.engine.svm.svm_support import FIT_PARAMS, REFERENCE_KERNELS
from tests.support import fit_on_arrays, make_sine_regression


@pytest.mark.parametrize("kernel", REFERENCE_KERNELS)
@pytest.mark.parametrize("model_name", ["ls-svm", "ls-svr"])
def test_solution_matches_the_bordered_linear_system(model_name, kernel):
    X, signal = make_sine_regression(250)
    is_classifier = model_name == "ls-svm"
    y = (signal > 0).astype(int) if is_classifier else signal + 100
    encoded_y = 2.0 * y - 1 if is_classifier else y
    weights = np.random.default_rng(0).uniform(0.5, 2, 250)
    compute_kernel = REFERENCE_KERNELS[kernel]
    H = compute_kernel(X, X) + np.diag(1 / (8 * weights))
    ones = np.ones((250, 1))
    solution = np.linalg.solve(np.block([[H, ones], [ones.T, 0]]), np.append(encoded_y, 0))
    beta = solution[:-1]
    bias = solution[-1]

    model = fit_on_arrays(X, y, model_name, kernel, weights, C=8, **FIT_PARAMS)

    queries = X + 0.1
    expected = compute_kernel(queries, X) @ beta + bias
    np.testing.assert_allclose(model.decision_function(queries)[:, 0], expected, atol=1e-7)
    assert model.squared_norms[0] == pytest.approx(beta @ compute_kernel(X, X) @ beta)
    assert model.support_indices.size == 250
