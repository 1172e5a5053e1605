"""Conversion of table rows to output cells."""

import numpy as np
import pytest

from svm_engine.core.errors import InputError
from svm_engine.data.table import Column, Table
from svm_engine.io.table_rows import prepare_output_rows
from tests.support import parse_table_from_columns


def test_prepare_output_rows_rejects_too_many_cells():
    values = np.zeros(100_000)  # Shared by all columns, so the table takes little memory.
    table = Table("wide", tuple(Column(f"x{index}", "number", values) for index in range(2001)))
    assert prepare_output_rows(table, np.array([0]))[0] == 1
    with pytest.raises(InputError, match="200,100,000 cells, and the limit is 200,000,000"):
        prepare_output_rows(table, None)


def test_prepare_output_rows_formats_missing_values_dates_and_integers():
    table = parse_table_from_columns(
        row=[7, 8], mass=["", 1.5], seen=["2024-02-01", "2024-03-01"], kind=["a", "b"]
    )
    row_count, rows = prepare_output_rows(table, np.array([0]))
    assert row_count == 1
    assert list(map(list, rows)) == [
        ["row number", "row", "mass", "seen", "kind"],
        [1, 7, "", "2024-02-01", "a"],
    ]
