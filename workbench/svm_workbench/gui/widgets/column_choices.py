"""Selection of the table columns that a combo box lists."""

from svm_engine.data.table import Column, Table

_MAX_COLUMN_COUNT = 3000
_COLUMN_COUNT_PER_END = 100


def get_selectable_columns(table: Table) -> tuple[Column, ...]:
    """Return all columns of `table`, or only the first and last ones if it is very wide.

    A combo box with tens of thousands of items is unusable, and filling it blocks the GUI thread.
    """
    columns = table.columns
    if len(columns) <= _MAX_COLUMN_COUNT:
        return columns
    return (*columns[:_COLUMN_COUNT_PER_END], *columns[-_COLUMN_COUNT_PER_END:])
