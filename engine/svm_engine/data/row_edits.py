"""Manual edits of a table: added, moved and excluded rows. Row indices never change."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.data.table import Column, Table

type CellValues = Mapping[str, float]  # By column name, encoded as in `Column.values`.


@dataclass(frozen=True, eq=False)
class TableEdits:
    """An immutable set of edits. Each editing method returns a new instance."""

    original_table: Table
    _: KW_ONLY
    added_rows: tuple[CellValues, ...] = ()  # Unspecified cells are missing.
    moved_rows: Mapping[int, CellValues] = field(default_factory=dict)  # By row index.
    excluded_indices: Array = field(default_factory=lambda: np.empty(0, np.intp))  # Sorted.

    @classmethod
    def from_table(cls, table: Table) -> TableEdits:
        return table.edits or cls(table)

    def add_row(self, cells: CellValues) -> TableEdits:
        return replace(self, added_rows=(*self.added_rows, cells))

    def move_row(self, row_index: int, cells: CellValues) -> TableEdits:
        merged_cells = {**self.moved_rows.get(row_index, {}), **cells}
        return replace(self, moved_rows={**self.moved_rows, row_index: merged_cells})

    def exclude_rows(self, row_indices: Array) -> TableEdits:
        """Exclude rows from the analysis.

        Parameters
        ----------
        row_indices : ndarray of int
            The rows, in any order.
        """
        counts = np.bincount(np.append(self.excluded_indices, row_indices))
        return replace(self, excluded_indices=counts.nonzero()[0])

    def include_rows(self, row_indices: Array) -> TableEdits:
        """Revert the exclusion of rows.

        Parameters
        ----------
        row_indices : ndarray of int
            The rows, in any order. Those that are not excluded are ignored.
        """
        included_mask = np.isin(self.excluded_indices, row_indices, kind="table")
        return replace(self, excluded_indices=self.excluded_indices[~included_mask])

    def build_table(self) -> Table:
        if not (self.added_rows or self.moved_rows or self.excluded_indices.size):
            return self.original_table
        columns = tuple(map(self._build_edited_column, self.original_table.columns))
        return replace(self.original_table, columns=columns, line_numbers=None, edits=self)

    def build_unmoved_columns(self) -> dict[str, Column]:
        """Return the columns that have moved cells, with added rows but without the moves."""
        names = {name for cells in self.moved_rows.values() for name in cells}
        unmoved_edits = replace(self, moved_rows={})
        return {
            name: unmoved_edits._build_edited_column(self.original_table.get_column(name))
            for name in names
        }

    def transfer_to_table(self, table: Table) -> TableEdits | None:
        """Apply the edits to a new parse of the same file; None if the rows may not correspond."""
        if table.row_count != self.original_table.row_count:
            return None
        if _get_source_key(table) != _get_source_key(self.original_table):
            return None
        for cells in (*self.added_rows, *self.moved_rows.values()):
            for name in cells:
                old_column = self.original_table.get_column(name)
                new_column = table.find_column(name)
                if (
                    new_column is None
                    or new_column.column_type != old_column.column_type
                    or new_column.levels != old_column.levels
                ):
                    return None
        return replace(self, original_table=table)

    def __str__(self) -> str:
        count_by_action = {
            "painted": len(self.added_rows),
            "moved": len(self.moved_rows),
            "excluded": self.excluded_indices.size,
        }
        return ", ".join(
            f"{count:,} {action}" for action, count in count_by_action.items() if count
        )

    def _build_edited_column(self, column: Column) -> Column:
        name = column.name
        moved_values = {
            index: cells[name] for index, cells in self.moved_rows.items() if name in cells
        }
        if not (moved_values or self.added_rows):
            return column
        values = np.append(column.values, [cells.get(name, np.nan) for cells in self.added_rows])
        values[list(moved_values)] = list(moved_values.values())
        unparsed_cells = {
            index: text
            for index, text in column.unparsed_cells.items()
            if index not in moved_values
        }
        return Column(
            name=name,
            column_type=column.column_type,
            values=values,
            levels=column.levels,
            unparsed_cells=unparsed_cells,
        )


def _get_source_key(table: Table) -> tuple[object, object]:
    """Return the file signature and the sheet name, which together identify the source rows."""
    if table.source_info is None:
        return None, None
    return table.source_info.file_signature, table.source_info.detected_options.sheet
