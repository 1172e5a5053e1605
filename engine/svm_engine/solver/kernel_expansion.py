"""Tiled evaluation of kernel matrices and of kernel expansions Σ β k(vector, x)."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.threads import parallel_map
from svm_engine.solver.kernels import Kernel, fill_kernel_diagonal, fill_kernel_tile
from svm_engine.solver.points import Points
from svm_engine.solver.row_sums import add_computed_rows
from svm_engine.solver.tiles import compute_tile_shape, get_scratch_buffer

_MIN_QUERIES_FOR_INNER_LOOP = 64


def evaluate_expansion(
    kernel: Kernel,
    vectors: Points,
    weights: Array,
    queries: Points,
    monitor: ProgressMonitor,
    thread_count: int = 1,
) -> Array:
    """Compute `K(queries, vectors) @ weights`.

    Parameters
    ----------
    kernel : Kernel
    vectors : Points
    weights : ndarray of shape (vector_count, expansion_count)
    queries : Points
    monitor : ProgressMonitor
    thread_count : int

    Returns
    -------
    ndarray of shape (query_count, expansion_count)
    """
    # The inner loop should run over the longer axis.
    if len(queries) < min(len(vectors), _MIN_QUERIES_FOR_INNER_LOOP):
        return compute_kernel_matrix(kernel, queries, vectors, monitor) @ weights
    expansion_count = weights.shape[1]
    dtype = queries.squared_norms.dtype
    sums = np.zeros((expansion_count, len(queries)))
    height, width = compute_tile_shape(len(vectors), int(vectors.dot_product_cost))
    empty_cache = np.empty((0, 0), dtype)
    unassigned_slots = np.full(height, -1)
    coefficients = weights[:, 0].astype(float) if expansion_count == 1 else weights.astype(dtype)

    def fill_query_chunk(query_start: int) -> None:
        query_slice = slice(query_start, query_start + width)
        for vector_start in range(0, len(vectors), height):
            monitor.raise_if_cancelled()
            vector_slice = slice(vector_start, vector_start + height)
            if expansion_count == 1:
                add_computed_rows(
                    kernel.packed_params,
                    vectors.compute_dot_products(vector_slice, queries, query_slice),
                    vectors.squared_norms[vector_slice],
                    queries.squared_norms[query_slice],
                    empty_cache,
                    unassigned_slots,
                    0,
                    coefficients[vector_slice],
                    sums[0, query_slice],
                )
            else:
                tile = _compute_kernel_tile(kernel, vectors, vector_slice, queries, query_slice)
                sums[:, query_slice] += coefficients[vector_slice].T @ tile

    parallel_map(fill_query_chunk, range(0, len(queries), width), thread_count)
    return sums.T


def compute_kernel_matrix(
    kernel: Kernel, left: Points, right: Points, monitor: ProgressMonitor
) -> Array:
    """Compute the full matrix K(left, right), without `kernel.omitted_constant`.

    Parameters
    ----------
    kernel : Kernel
    left, right : Points
    monitor : ProgressMonitor

    Returns
    -------
    ndarray of shape (len(left), len(right))
    """
    K = np.empty((len(left), len(right)))
    height, width = compute_tile_shape(len(left), int(right.dot_product_cost))
    for row_start in range(0, len(left), height):
        for column_start in range(0, len(right), width):
            monitor.raise_if_cancelled()
            row_slice = slice(row_start, row_start + height)
            column_slice = slice(column_start, column_start + width)
            tile = _compute_kernel_tile(kernel, left, row_slice, right, column_slice)
            K[row_slice, column_slice] = tile
    return K


def compute_kernel_diagonal(kernel: Kernel, points: Points) -> Array:
    """Compute k(x, x) for each point, without `kernel.omitted_constant`.

    Parameters
    ----------
    kernel : Kernel
    points : Points

    Returns
    -------
    ndarray of shape (point_count,)
    """
    diagonal = np.empty_like(points.squared_norms)
    if diagonal.size:
        fill_kernel_diagonal(kernel.packed_params, points.squared_norms, diagonal)
    return diagonal


def _compute_kernel_tile(
    kernel: Kernel, left: Points, row_slice: slice, right: Points, column_slice: slice
) -> Array:
    dot_products = left.compute_dot_products(row_slice, right, column_slice)
    height, width = dot_products.shape
    tile = get_scratch_buffer("tile", height, width, dot_products.dtype)
    fill_kernel_tile(
        kernel.packed_params,
        dot_products,
        left.squared_norms[row_slice],
        right.squared_norms[column_slice],
        tile,
        np.arange(height),
        0,
    )
    return tile
