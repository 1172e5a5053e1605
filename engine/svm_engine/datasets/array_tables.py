"""Construction of example columns and tables from arrays."""

from collections.abc import Mapping, Sequence

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.data.table import Column, Table


def make_numeric_columns(values_by_name: Mapping[str, Array]) -> list[Column]:
    """Build one numeric column per entry.

    Parameters
    ----------
    values_by_name : mapping of str to ndarray of shape (row_count,)
        The arrays are copied.
    """
    return [
        Column(name=str(name), column_type="number", values=np.array(values, float))
        for name, values in values_by_name.items()
    ]


def make_categorical_column(name: str, codes: Array, levels: Sequence[str]) -> Column:
    """Build a categorical column.

    Parameters
    ----------
    name : str
    codes : ndarray of int or bool of shape (row_count,)
        Indices into `levels`.
    levels : sequence of str
    """
    return Column(
        name=name,
        column_type="category",
        values=codes.astype(float),
        levels=tuple(map(str, levels)),
    )


def make_example_table(name: str, *columns: Column) -> Table:
    """Build a table whose last column is the target.

    Parameters
    ----------
    name : str
    *columns : Column
    """
    return Table(name=name, columns=columns, target=columns[-1].name)
