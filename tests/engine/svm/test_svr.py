"""Standardization of the regression target."""

import numpy as np
import pytest

from tests.support import fit_on_arrays, make_sine_regression


@pytest.mark.parametrize("model_name", ["epsilon-svr", "nu-svr"])
@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_svr_is_equivariant_to_target_scale_and_offset(model_name, scale, offset):
    X, y = make_sine_regression()
    reference = fit_on_arrays(X, y, model_name, C=3, epsilon=0.1)
    rescaled = fit_on_arrays(X, scale * y + offset, model_name, C=3 * scale, epsilon=0.1 * scale)
    actual = (rescaled.decision_function(X) - offset) / scale
    np.testing.assert_allclose(actual, reference.decision_function(X), atol=3e-3)
    assert rescaled.epsilons[0] / scale == pytest.approx(reference.epsilons[0], abs=2e-3)
