"""Dot products that skip zeros, for dense matrices that are mostly zero (words, categories)."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_entry

PANEL_ROWS = 256


@jit_entry
def to_panels(X: Array) -> Array:
    """Transpose `X` in panels of rows, so that each feature is contiguous within a panel.

    Parameters
    ----------
    X : ndarray of shape (row_count, feature_count)

    Returns
    -------
    ndarray of shape (panel_count, feature_count, PANEL_ROWS)
    """
    panel_count = (X.shape[0] + PANEL_ROWS - 1) // PANEL_ROWS
    panels = np.zeros((panel_count, X.shape[1], PANEL_ROWS), X.dtype)
    for i in range(X.shape[0]):
        for k in range(X.shape[1]):
            panels[i // PANEL_ROWS, k, i % PANEL_ROWS] = X[i, k]
    return panels


@jit_entry
def pack_nonzeros(X: Array, row_indices: Array) -> tuple[Array, Array, Array]:
    """List the nonzero entries of the selected rows, padded with zeros to a multiple of four.

    Parameters
    ----------
    X : ndarray of shape (source_row_count, feature_count)
    row_indices : ndarray of shape (row_count,)

    Returns
    -------
    feature_indices, values : ndarray of shape (row_count, feature_count + 4)
    nonzero_counts : ndarray of shape (row_count,)
        Includes the padding.
    """
    shape = (row_indices.size, X.shape[1] + 4)
    feature_indices = np.empty(shape, np.uint32)
    values = np.empty(shape, X.dtype)
    nonzero_counts = np.empty(row_indices.size, np.int64)
    for i in range(row_indices.size):
        count = 0
        for k in range(X.shape[1]):
            feature_indices[i, count] = k  # written unconditionally to avoid a branch
            values[i, count] = X[row_indices[i], k]
            count += X[row_indices[i], k] != 0
        for k in range(count, count + 4):
            feature_indices[i, k] = 0
            values[i, k] = 0
        nonzero_counts[i] = (count + 3) // 4 * 4
    return feature_indices, values, nonzero_counts


@jit_entry
def compute_panel_product(
    feature_indices: Array, values: Array, nonzero_counts: Array, panels: Array, out: Array
) -> None:
    """Compute the dot products of packed rows with the rows of `panels`.

    Parameters
    ----------
    feature_indices, values, nonzero_counts : ndarray
        From `pack_nonzeros`.
    panels : ndarray
        From `to_panels`.
    out : ndarray of shape (row_count, column_count)
    """
    total = np.empty(PANEL_ROWS, out.dtype)
    for panel_index in range(panels.shape[0]):
        panel = panels[panel_index]
        width = min(PANEL_ROWS, out.shape[1] - panel_index * PANEL_ROWS)
        for i in range(nonzero_counts.size):
            for t in range(PANEL_ROWS):
                total[t] = 0
            for k in range(0, nonzero_counts[i], 4):
                j0 = feature_indices[i, k]
                j1 = feature_indices[i, k + 1]
                j2 = feature_indices[i, k + 2]
                j3 = feature_indices[i, k + 3]
                x0 = values[i, k]
                x1 = values[i, k + 1]
                x2 = values[i, k + 2]
                x3 = values[i, k + 3]
                for t in range(PANEL_ROWS):
                    total[t] += (
                        x0 * panel[j0, t]
                        + x1 * panel[j1, t]
                        + x2 * panel[j2, t]
                        + x3 * panel[j3, t]
                    )
            segment = out[i, panel_index * PANEL_ROWS :]
            for t in range(width):
                segment[t] = total[t]
