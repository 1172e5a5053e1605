"""Kernel expansions Σ β k(vector, x) of a fitted model, by the fastest method for the job size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from svm_engine.core.array_types import Array, FeatureMatrix, SparseArray
from svm_engine.core.progress import ProgressMonitor
from svm_engine.solver.kernel_expansion import compute_kernel_matrix, evaluate_expansion
from svm_engine.solver.kernels import Kernel
from svm_engine.solver.points import Points, fits_single_precision
from svm_engine.solver.points_factory import build_points

type ClassExpansions = list[tuple[Points, Array]]  # each class's support vectors and coefficients

_CLASS_LOOP_OVERHEAD = 150_000  # Python's cost for each class, in multiplications
_MIN_WORK_FOR_SINGLE_PRECISION = 2**24  # multiplications
_ERROR_SAMPLE_SIZE = 128


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelExpansions:
    """Evaluator of the submodels' decision values, without their biases.

    Attributes
    ----------
    class_blocks : list of (slice, ndarray)
        Each class's range of support vectors, and the indices of the submodels that use them.

    The other attributes are those of `FittedSVM`.
    """

    kernel: Kernel
    center: Array | None
    support_vectors: FeatureMatrix
    dual_coefficients: Array
    class_blocks: list[tuple[slice, Array]]
    submodel_count: int
    kernel_tolerance: float

    @cached_property
    def beta_matrix(self) -> SparseArray:
        """The dual coefficients, of shape (submodel_count, support_count)."""
        submodel_by_coefficient = np.hstack(
            [
                submodel_indices[:, None].repeat(block.stop - block.start, axis=1)
                for block, submodel_indices in self.class_blocks
            ]
        )
        nonzero_indices = self.dual_coefficients.nonzero()
        coordinates = (submodel_by_coefficient[nonzero_indices], nonzero_indices[1])
        shape = (self.submodel_count, self.dual_coefficients.shape[1])
        return csr_array((self.dual_coefficients[nonzero_indices], coordinates), shape)

    def add_kernel_sums(
        self,
        out: Array,
        X: FeatureMatrix,
        total_row_count: int,
        monitor: ProgressMonitor,
        thread_count: int,
    ) -> None:
        """Add each submodel's kernel expansion at `X` to `out`.

        Parameters
        ----------
        out : ndarray of shape (submodel_count, row_count)
        X : ndarray or sparse array of shape (row_count, feature_count)
            One batch of rows.
        total_row_count : int
            Number of rows in all batches, which determines the precision.
        monitor : ProgressMonitor
        thread_count : int
        """
        work = X.shape[0] * (self._nonzero_count + 1000)
        if work <= _CLASS_LOOP_OVERHEAD * len(self.class_blocks) and self.submodel_count > 1:
            K = compute_kernel_matrix(self.kernel, self.to_points(X), self._support_points, monitor)
            out += self.beta_matrix @ K.T
            return
        queries, expansions = self._select_precision(X, total_row_count)
        for (vectors, weights), (_, submodel_indices) in zip(
            expansions, self.class_blocks, strict=True
        ):
            sums = evaluate_expansion(self.kernel, vectors, weights, queries, monitor, thread_count)
            out[submodel_indices] += sums.T

    def to_points(
        self, X: FeatureMatrix, row_indices: Array | None = None, dtype: type = np.float64
    ) -> Points:
        """Convert rows to points with the storage format and center of the support vectors.

        Parameters
        ----------
        X : ndarray or sparse array of shape (row_count, feature_count)
        row_indices : ndarray, optional
            Rows of `X` to use; all by default.
        dtype : type
        """
        has_dense_vectors = isinstance(self.support_vectors, np.ndarray)
        if isinstance(X, np.ndarray) != has_dense_vectors:
            X = X.toarray() if has_dense_vectors else csr_array(X)
        return build_points(X, self.kernel, self.center, dtype, row_indices)

    def _select_precision(
        self, X: FeatureMatrix, total_row_count: int
    ) -> tuple[Points, ClassExpansions]:
        """Use single precision, which is twice as fast, for a large job that tolerates it."""
        work_per_row = self.support_vectors.size + 32 * self.support_vectors.shape[0]
        is_large_job = total_row_count * work_per_row > _MIN_WORK_FOR_SINGLE_PRECISION
        if is_large_job and self._single_precision_expansions:
            queries = self.to_points(X, dtype=np.float32)
            if self._tolerates_single_precision(queries):
                return queries, self._single_precision_expansions
        return self.to_points(X), self._double_precision_expansions

    def _tolerates_single_precision(self, points: Points) -> bool:
        expected_error = self._estimate_rounding_error(points) * self._expected_error_fraction
        is_accurate = expected_error < self.kernel_tolerance
        return is_accurate and fits_single_precision(points.max_squared_norm)

    def _estimate_rounding_error(self, points: Points) -> float:
        """Return the worst-case single-precision error of a kernel value."""
        if self.kernel.name == "rbf" and len(points):
            # An outlier's distances have a large error, but the RBF kernel is flat there.
            squared_norm = float(points.squared_norms.mean())
        else:
            squared_norm = points.max_squared_norm
        return 2.0**-24 * self.kernel.compute_rounding_sensitivity(squared_norm)

    @cached_property
    def _expected_error_fraction(self) -> float:
        """Expected over worst-case rounding error; measured only if the bound narrowly fails."""
        max_error = self._estimate_rounding_error(self._support_points)
        is_borderline = self.kernel_tolerance <= max_error < 10 * self.kernel_tolerance
        if not (is_borderline and self.submodel_count == 1):
            return 1.0
        stride = len(self._support_points) // _ERROR_SAMPLE_SIZE + 1
        sample_indices = np.argsort(self._support_points.squared_norms)[::-stride]
        weights = self.dual_coefficients.T

        def compute_sums(dtype: type) -> Array:
            vectors = self.to_points(self.support_vectors, dtype=dtype)
            queries = vectors.select_rows(sample_indices, dtype)
            return evaluate_expansion(self.kernel, vectors, weights, queries, ProgressMonitor())

        measured_error = np.abs(compute_sums(np.float32) - compute_sums(np.float64)).max()
        return float(2 * measured_error / np.linalg.norm(weights) / max_error)

    @cached_property
    def _nonzero_count(self) -> int:
        return int(np.count_nonzero(self.dual_coefficients))

    @cached_property
    def _support_points(self) -> Points:
        return self.to_points(self.support_vectors)

    @cached_property
    def _double_precision_expansions(self) -> ClassExpansions:
        return self._split_by_class(np.float64)

    @cached_property
    def _single_precision_expansions(self) -> ClassExpansions:
        """Empty if single precision is not accurate enough."""
        if not self._tolerates_single_precision(self._support_points):
            return []
        return self._split_by_class(np.float32)

    def _split_by_class(self, dtype: type) -> ClassExpansions:
        vector_indices = np.arange(self.support_vectors.shape[0])
        weights = self.dual_coefficients.T
        return [
            (self.to_points(self.support_vectors, vector_indices[block], dtype), weights[block])
            for block, _ in self.class_blocks
        ]
