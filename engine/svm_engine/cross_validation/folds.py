"""Cross-validation folds, and the row order in which one kernel matrix serves all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.row_sums import KernelIndices
from svm_engine.solver.smo import INDEX_MASK
from svm_engine.svm.multiclass import MulticlassStrategy

# Up to this size, the Python overhead of a fit costs as much as the fit itself.
_SMALL_SUBMODEL_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Fold:
    """A train/test split. `train_weights` is aligned with `train_indices`."""

    train_indices: Array
    train_weights: Array
    test_indices: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class SortedFold:
    """A fold whose indices refer to the rows of the shared kernel matrix."""

    strategy: MulticlassStrategy
    y: Array
    weights: Array  # zero for a row outside the training set
    indices_by_class: list[Array]
    test_columns: KernelIndices
    inverse_order: Array  # restores the order of `Fold.test_indices`

    @cached_property
    def submodel_sizes(self) -> Array:
        """The number of training rows of each submodel."""
        class_sizes = np.array([indices.size for indices in self.indices_by_class])
        return np.abs(self.strategy.code_matrix) @ class_sizes

    @cached_property
    def is_small(self) -> bool:
        """Whether the submodels are small enough for `BatchSolver`, and no class is empty."""
        sizes = self.submodel_sizes
        has_small_submodels = sizes.mean() <= _SMALL_SUBMODEL_ROWS and sizes.max() <= INDEX_MASK
        return bool(has_small_submodels) and all(indices.size for indices in self.indices_by_class)

    @cached_property
    def concatenated_training_subsets(self) -> tuple[Array, Array, Array]:
        """The row indices, ±1 labels and weights of all submodels, concatenated."""
        submodel_indices, class_indices = self.strategy.code_matrix.nonzero()
        blocks = [self.indices_by_class[class_index] for class_index in class_indices.tolist()]
        row_indices = np.concatenate(blocks)
        block_signs = self.strategy.code_matrix[submodel_indices, class_indices]
        signs = block_signs.repeat([block.size for block in blocks])
        return row_indices, signs.astype(float), self.weights[row_indices]


def sort_folds(
    y: Array, strategy: MulticlassStrategy, folds: Sequence[Fold]
) -> tuple[Array, int, list[SortedFold]]:
    """Sort the rows by class and fold, so that a submodel trains on a few contiguous ranges.

    Parameters
    ----------
    y : ndarray of shape (row_count,)
        Class indices or regression targets.
    strategy : MulticlassStrategy
        The decomposition into submodels.
    folds : sequence of Fold
        The splits to translate.

    Returns
    -------
    row_order : ndarray of shape (used_row_count,)
        Indices of the rows that occur in a fold. Rows that are only tested come last.
    training_row_count : int
        The number of rows that train in at least one fold.
    sorted_folds : list of SortedFold
        `folds`, with indices into `row_order`.
    """
    test_fold_indices = np.full(y.size, len(folds))
    training_mask = np.zeros(y.size, bool)
    for fold_index, fold in enumerate(folds):
        test_fold_indices[fold.test_indices] = fold_index
        training_mask[fold.train_indices] = True
    row_order = np.lexsort((test_fold_indices, strategy.get_class_indices(y), ~training_mask))
    used_mask = training_mask | (test_fold_indices < len(folds))
    row_order = row_order[used_mask[row_order]]
    y_sorted = y[row_order]
    positions = np.empty(y.size, np.intp)
    positions[row_order] = np.arange(row_order.size)

    def sort_fold(fold: Fold) -> SortedFold:
        weights = np.bincount(positions[fold.train_indices], fold.train_weights, row_order.size)
        test_positions, inverse_order = np.unique(positions[fold.test_indices], return_inverse=True)
        return SortedFold(
            strategy=strategy,
            y=y_sorted,
            weights=weights,
            indices_by_class=strategy.group_rows_by_class(y_sorted, weights),
            test_columns=KernelIndices(test_positions),
            inverse_order=inverse_order,
        )

    return row_order, int(training_mask.sum()), [sort_fold(fold) for fold in folds]
