"""Implicit matrix of the linear kernel: K·β is computed as X·(X'β), in one pass over the rows."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.threads import parallel_map
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.solver.kernels import Kernel
from svm_engine.solver.packed_rows import add_row_combination, add_row_dot_products
from svm_engine.solver.points import Points
from svm_engine.solver.row_sums import KernelIndices

_VALUES_PER_CALL = 2**22  # between two cancellation checks


class LinearKernelMatrix(KernelMatrix):
    """Read-only, double-precision linear kernel matrix that caches no rows."""

    def __init__(self, points: Points, thread_count: int, monitor: ProgressMonitor) -> None:
        super().__init__(points.to_double_precision(), Kernel("linear"), 0, thread_count, monitor)
        self.is_read_only = True
        self._batch_size = _VALUES_PER_CALL // (int(self.points.dot_product_cost) + 8) + 1

    def compute_weight_vector(self, row_indices: Array, weights: Array) -> Array:
        """Compute `weights @ X[row_indices]`.

        Parameters
        ----------
        row_indices, weights : ndarray of shape (row_count,)

        Returns
        -------
        ndarray of shape (feature_count,)
        """
        w = np.zeros(self.points.feature_count)
        for start in range(0, row_indices.size, self._batch_size):
            self.monitor.raise_if_cancelled()
            batch = slice(start, start + self._batch_size)
            add_row_combination(self.points.packed_rows, row_indices[batch], weights[batch], w)
        return w

    def add_weighted_rows(
        self, out: Array, columns: KernelIndices, row_indices: Array, weights: Array
    ) -> None:
        w = self.compute_weight_vector(row_indices, weights)

        def add_column_batch(start: int) -> None:
            self.monitor.raise_if_cancelled()
            batch = slice(start, start + self._batch_size)
            add_row_dot_products(self.points.packed_rows, columns.indices[batch], w, out[batch])

        parallel_map(add_column_batch, range(0, out.size, self._batch_size), self.thread_count)
