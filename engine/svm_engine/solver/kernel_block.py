"""The kernel submatrix of one working set."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_internal

_LANES = 32


class KernelBlock(NamedTuple):
    """Kernel submatrix whose rows are copied from the cache on first use.

    Most variables of a working set never change, so their rows are never needed.
    """

    values: Array  # (variable_count, padded_width)
    diagonal: Array  # (padded_width,)
    pending_slots: Array  # each row's slot in `cached_rows`, or -1 once it is in `values`
    cached_rows: Array
    column_indices: Array  # each variable's column in `cached_rows`
    rounding_error: float  # of one kernel value


@register_jitable
def get_padded_width(variable_count: int) -> int:
    """Return a block's row width: a multiple of the SIMD width, so loops have no scalar tail.

    Parameters
    ----------
    variable_count : int
        Size of the working set.
    """
    return -(-variable_count // _LANES) * _LANES


@jit_internal
def get_block_row(block: KernelBlock, index: int) -> Array:
    """Return a row of `block.values`, loading it from the cache if necessary.

    Parameters
    ----------
    block : KernelBlock
    index : int
        Index of the variable in the working set.
    """
    row = block.values[index]
    if block.pending_slots[index] >= 0:
        cached_row = block.cached_rows[block.pending_slots[index]]
        column_indices = block.column_indices
        for t in range(column_indices.size):
            row[t] = cached_row[np.uint64(column_indices[t])]
        for t in range(column_indices.size, row.size):
            row[t] = 0
        block.pending_slots[index] = -1
    return row
