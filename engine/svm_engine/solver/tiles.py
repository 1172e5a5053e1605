"""Tiling of matrix products, to fit the CPU cache and to keep cancellation latency low."""

from threading import local
from typing import Any

import numpy as np

from svm_engine.core.array_types import Array

_MIN_TILE_VALUES = 1024
_MAX_TILE_VALUES = 2**18
_MAX_TILE_WORK = 2**29  # multiplications: about a hundredth of a second
_MAX_TILE_WIDTH = 4096
_MAX_OPERAND_VALUES = 2**23  # tile width × feature count
_CACHE_LINE_BYTES = 64


class _ThreadScratch(local):
    def __init__(self) -> None:
        self.buffers: dict[str, Array] = {}


_scratch = _ThreadScratch()


def get_scratch_buffer(name: str, row_count: int, column_count: int, dtype: np.dtype[Any]) -> Array:
    """Return a reusable, uninitialized matrix, as new memory costs a page fault per page.

    Parameters
    ----------
    name : str
        Calls with the same name on the same thread share their memory.
    row_count, column_count : int
    dtype : numpy.dtype
    """
    byte_count = row_count * column_count * dtype.itemsize
    buffer = _scratch.buffers.get(name)
    if buffer is None or buffer.size < byte_count:
        buffer = np.empty(byte_count + byte_count // 2 + _CACHE_LINE_BYTES, np.uint8)
        # Aligned, so that vector loads do not cross cache lines.
        buffer = buffer[-buffer.ctypes.data % _CACHE_LINE_BYTES :]
        _scratch.buffers[name] = buffer
    return np.ndarray((row_count, column_count), dtype, buffer)


def compute_tile_shape(
    row_count: int, feature_count: int, width_multiple: int = 32
) -> tuple[int, int]:
    """Compute the tile shape for the dot products of `row_count` rows with very many columns.

    Parameters
    ----------
    row_count : int
    feature_count : int
        Multiplications in one dot product.
    width_multiple : int
        The width is a multiple of this.

    Returns
    -------
    height, width : int
    """
    feature_count = max(feature_count, 1)
    value_count = max(min(_MAX_TILE_VALUES, _MAX_TILE_WORK // feature_count), _MIN_TILE_VALUES)
    batch_count = max(-(-row_count // int(value_count**0.5)), 1)
    height = max(-(-row_count // batch_count), 1)
    max_width = min(value_count // height, _MAX_TILE_WIDTH, _MAX_OPERAND_VALUES // feature_count)
    return height, max(max_width // width_multiple, 1) * width_multiple


def multiply_transposed(left: Array, right: Array) -> Array:
    """Compute `left @ right.T` in a scratch buffer that this thread's next product overwrites.

    Parameters
    ----------
    left : ndarray of shape (height, feature_count)
    right : ndarray of shape (width, feature_count)
    """
    products = get_scratch_buffer("dots", len(left), len(right), left.dtype)
    return np.matmul(left, right.T, out=products)
