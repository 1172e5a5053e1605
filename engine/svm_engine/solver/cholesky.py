"""Blocked Cholesky solver that checks for cancellation between blocks."""

import numpy as np
from scipy.linalg.lapack import dtrtri

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor

_BLOCK_SIZE = 96


def solve_positive_definite(H: Array, right_hand_side: Array, monitor: ProgressMonitor) -> Array:
    """Solve H·x = right_hand_side.

    Parameters
    ----------
    H : ndarray of shape (size, size)
        Overwritten by its Cholesky factor L, with the diagonal blocks inverted.
    right_hand_side : ndarray of shape (size, column_count)
    monitor : ProgressMonitor

    Returns
    -------
    ndarray of shape (size, column_count)

    Raises
    ------
    LinAlgError
        If `H` is not positive definite.
    """
    blocks = [slice(start, start + _BLOCK_SIZE) for start in range(0, len(H), _BLOCK_SIZE)]
    x = right_hand_side.copy()
    for block in blocks:  # factorization and forward substitution
        monitor.raise_if_cancelled()
        factored = slice(block.start)
        remaining = slice(block.start, None)
        below = slice(block.stop, None)
        H[remaining, block] -= H[remaining, factored] @ H[block, factored].T
        H[block, block] = dtrtri(np.linalg.cholesky(H[block, block]), lower=True)[0]
        H[below, block] = H[below, block] @ H[block, block].T
        x[block] = H[block, block] @ (x[block] - H[block, factored] @ x[factored])
    for block in reversed(blocks):  # back substitution
        below = slice(block.stop, None)
        x[block] = H[block, block].T @ (x[block] - H[below, block].T @ x[below])
    return x
