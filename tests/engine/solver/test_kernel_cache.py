"""Kernel matrix values, and weighted row sums for any cache size."""

import numpy as np
import pytest

from svm_engine.core.progress import ProgressMonitor
from svm_engine.solver.dense_points import DensePoints
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.solver.kernels import Kernel
from svm_engine.solver.points_factory import compute_data_center
from svm_engine.solver.row_sums import KernelIndices
from tests.engine.solver.solver_support import KERNELS, compute_reference_kernel


def build_matrix(X, kernel, dtype=np.float32, budget_bytes=2**30, *, is_complete=False):
    points = DensePoints(X, np.zeros(X.shape[1]), dtype)
    return KernelMatrix(points, kernel, budget_bytes, 2, ProgressMonitor(), is_complete=is_complete)


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-4), (np.float64, 1e-12)])
def test_kernel_values_match_scikit_learn(kernel, dtype, tolerance):
    X = np.random.default_rng(0).normal(size=(601, 5))
    matrix = build_matrix(X, kernel, dtype, is_complete=True)
    expected = compute_reference_kernel(kernel, X, X)
    np.testing.assert_allclose(matrix.cached_rows, expected, atol=tolerance, rtol=tolerance)
    np.testing.assert_allclose(matrix.diagonal, expected.diagonal(), atol=tolerance, rtol=tolerance)


def test_rbf_with_tiny_gamma_is_accurate_in_single_precision():
    X = np.array([[0.0], [1.0]])
    matrix = build_matrix(X, Kernel("rbf", gamma=1e-9), is_complete=True)
    assert matrix.cached_rows[0, 1] == pytest.approx(-1e-9, rel=1e-6, abs=0)


@pytest.mark.parametrize("density", [1.0, 0.05])
@pytest.mark.parametrize("budget_rows", [0, 7, 5000])
def test_weighted_row_sums_are_correct_for_any_cache_size(density, budget_rows):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(2100, 30)) * (rng.random((2100, 30)) < density)
    kernel = Kernel("rbf", gamma=0.05)
    budget_bytes = budget_rows * 2100 * 4
    matrix = build_matrix(X, kernel, budget_bytes=budget_bytes)
    K = compute_reference_kernel(kernel, X, X)
    columns = KernelIndices(np.r_[5:900, 1000, 1500:2100, 5:20])
    for _ in range(12):
        row_indices = rng.integers(0, 40, 25)
        weights = rng.normal(size=25)
        actual = np.ones(columns.indices.size)
        matrix.add_weighted_rows(actual, columns, row_indices, weights)
        expected = 1 + weights @ K[row_indices][:, columns.indices]
        np.testing.assert_allclose(actual, expected, atol=1e-4)
    assert matrix.cached_rows.nbytes <= budget_bytes


def test_cached_dot_products_give_the_same_kernel_values():
    X = np.random.default_rng(3).normal(size=(1200, 40))
    kernel = Kernel("rbf", gamma=0.02)
    points = DensePoints(X, compute_data_center(X, kernel))
    points.cache_dot_products(1200, 2, ProgressMonitor())
    matrix = KernelMatrix(points, kernel, 0, 2, ProgressMonitor(), is_complete=True)
    expected = compute_reference_kernel(kernel, X, X)
    np.testing.assert_allclose(matrix.cached_rows, expected, atol=1e-5)
