"""Tiled evaluation of kernel expansions."""

import numpy as np
import pytest

from svm_engine.core.progress import ProgressMonitor
from svm_engine.solver.dense_points import DensePoints
from svm_engine.solver.kernel_expansion import evaluate_expansion
from tests.engine.solver.solver_support import KERNELS, compute_reference_kernel


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_expansion_is_correct_across_tile_boundaries(kernel):
    rng = np.random.default_rng(2)
    vectors = rng.normal(size=(1100, 3))
    queries = rng.normal(size=(1300, 3))
    weights = rng.normal(size=(1100, 2))
    vector_points = DensePoints(vectors, np.zeros(3), np.float64)
    query_points = DensePoints(queries, np.zeros(3), np.float64)
    actual = evaluate_expansion(
        kernel, vector_points, weights, query_points, ProgressMonitor(), thread_count=2
    )
    expected = compute_reference_kernel(kernel, queries, vectors) @ weights
    np.testing.assert_allclose(actual, expected, atol=1e-8)
