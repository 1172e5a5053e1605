"""Dot products and memory use of sparse rows."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array

from svm_engine import SVC, SVR
from svm_engine.solver.sparse_points import SparsePoints

DIMENSIONS = st.sampled_from([1, 3, 15, 16, 17, 64, 65, 200])
ALL_ROWS = slice(None)


@given(
    seed=st.integers(0, 10**6),
    dimensions=st.tuples(DIMENSIONS, DIMENSIONS, DIMENSIONS),
    density=st.sampled_from([0, 0.02, 0.3, 1]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_dot_products_match_scipy(seed, dimensions, density, dtype):
    left_count, right_count, feature_count = dimensions

    def make_matrix(row_count):
        shape = (row_count, feature_count)
        return random_array(shape, density=density, format="csr", rng=seed + row_count)

    left = make_matrix(left_count)
    right = make_matrix(right_count)
    right_points = SparsePoints(right, dtype)
    actual = SparsePoints(left, dtype).compute_dot_products(ALL_ROWS, right_points, ALL_ROWS)
    np.testing.assert_allclose(actual, (left @ right.T).toarray(), rtol=100 * np.finfo(dtype).eps)


@pytest.mark.slow
@pytest.mark.parametrize("model", [SVC(kernel="linear"), SVC(gamma=0.1), SVR(gamma=0.1)], ids=str)
def test_sparse_rows_are_never_densified(model):
    X = random_array((1500, 1_000_000), density=2e-5, format="csr", rng=0)  # 12 GB if dense
    y = np.arange(1500) % 2
    tracemalloc.start()
    try:
        assert model.fit(X, y).score(X, y) > 0.8
        _, peak_bytes = tracemalloc.get_traced_memory()
        assert peak_bytes < 200 * 2**20
    finally:
        tracemalloc.stop()


def test_first_product_on_a_new_thread_accepts_zero_features():
    """This occurs in a fold where every feature is constant."""
    points = SparsePoints(csr_array((3, 0)))
    with ThreadPoolExecutor(1) as executor:
        actual = executor.submit(points.compute_dot_products, ALL_ROWS, points, ALL_ROWS).result()
    np.testing.assert_array_equal(actual, np.zeros((3, 3)))
