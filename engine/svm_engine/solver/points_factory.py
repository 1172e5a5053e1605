"""Construction of the `Points` subclass that suits a feature matrix, and choice of its center."""

import numpy as np

from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.solver.dense_points import DensePoints
from svm_engine.solver.kernels import Kernel
from svm_engine.solver.points import Points
from svm_engine.solver.precomputed_points import PrecomputedPoints
from svm_engine.solver.sparse_points import SparsePoints

_CENTER_SAMPLE_SIZE = 32


def compute_data_center(
    X: FeatureMatrix, kernel: Kernel, *, sums_to_zero: bool = True
) -> Array | None:
    """Compute the feature medians of a sample, if the model is translation invariant.

    Centering keeps |a|² + |b|² - 2ab accurate for data far from zero. A median also turns a
    feature's dominant value into an exact zero, which dot products can skip.

    Parameters
    ----------
    X : ndarray or sparse array of shape (row_count, feature_count)
    kernel : Kernel
    sums_to_zero : bool
        Whether Σ β = 0, which makes a linear model translation invariant.

    Returns
    -------
    ndarray of shape (feature_count,) or None
        None if `X` is sparse or centering would change the model.
    """
    is_translation_invariant = kernel.name == "rbf" or (kernel.name == "linear" and sums_to_zero)
    if not (is_translation_invariant and isinstance(X, np.ndarray)):
        return None
    sample = np.sort(X[:: len(X) // _CENTER_SAMPLE_SIZE + 1], axis=0)
    return np.array(sample[len(sample) // 2], np.float64)


def build_points(
    X: FeatureMatrix,
    kernel: Kernel,
    center: Array | None,
    dtype: type = np.float32,
    row_indices: Array | None = None,
) -> Points:
    """Build sparse, precomputed or dense points.

    Parameters
    ----------
    X : ndarray or sparse array of shape (row_count, feature_count)
        The square kernel matrix if the kernel is precomputed.
    kernel : Kernel
    center : ndarray of shape (feature_count,) or None
        Subtracted from dense rows.
    dtype : type
        Requested precision.
    row_indices : ndarray, optional
        Rows of `X` to use; all by default.
    """
    if not isinstance(X, np.ndarray):
        return SparsePoints(X, dtype, row_indices)
    if kernel.name == "precomputed":
        return PrecomputedPoints(X, dtype, row_indices)
    return DensePoints(X, np.zeros(X.shape[1]) if center is None else center, dtype, row_indices)
