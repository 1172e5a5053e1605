"""Selections of rows in the training, validation or test table."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from svm_engine.core.array_types import Array

# The field names of `DataSplits`. Not a `type` alias, because `get_args` reads it at run time.
TableName = Literal["training", "validation", "test"]


@dataclass(frozen=True, eq=False)
class RowPositions:
    """The plot coordinates of table rows. With repeated folds, a row has several points."""

    table_name: TableName
    row_indices: Array  # Shape (point_count,).
    xy: Array  # Shape (point_count, 2).


@dataclass(frozen=True, eq=False)
class RowSelection:
    """A set of rows of one table. `row_indices` is sorted and unique."""

    table_name: TableName
    row_indices: Array

    @classmethod
    def from_indices(
        cls, table_name: TableName = "training", row_indices: Array | list[int] | None = None
    ) -> RowSelection:
        """Create a selection.

        Parameters
        ----------
        table_name : TableName, default="training"
            The table that the rows belong to.
        row_indices : array-like of int, optional
            In any order, possibly with duplicates. None selects no rows.
        """
        indices = np.asarray([] if row_indices is None else row_indices, int)
        return cls(table_name, np.flatnonzero(np.bincount(indices)))

    def __len__(self) -> int:
        return self.row_indices.size

    @property
    def training_row_index(self) -> int | None:
        """The selected index if the selection is exactly one training row, otherwise None."""
        if len(self) == 1 and self.table_name == "training":
            return int(self.row_indices[0])
        return None

    def get_selected_mask(self, table_name: TableName, row_indices: Array) -> Array:
        """Return a boolean mask of the `row_indices` that are selected.

        Parameters
        ----------
        table_name : TableName
            The table that `row_indices` refer to.
        row_indices : ndarray of shape (row_count,)
            The rows to look up.
        """
        selected_indices = (
            self.row_indices if table_name == self.table_name else self.row_indices[:0]
        )
        return np.isin(row_indices, selected_indices, kind="table")

    def toggle_rows(self, other: RowSelection) -> RowSelection:
        """Add the rows of `other`, or remove them if all of them are already selected."""
        if other.table_name != self.table_name:
            return other if len(other) else self
        overlap_mask = other.get_selected_mask(self.table_name, self.row_indices)
        if overlap_mask.sum() == len(other):
            return RowSelection(self.table_name, self.row_indices[~overlap_mask])
        return RowSelection.from_indices(
            self.table_name, np.append(self.row_indices, other.row_indices)
        )
