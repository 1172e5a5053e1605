"""Formula escaping in CSV output."""

import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from svm_engine.io.writing import escape_formula, write_csv
from tests.engine.io.io_support import format_csv_text

CELLS = st.text('-+=@\t\r\n,"1.eA ', max_size=6) | st.floats() | st.none()


@pytest.mark.slow
@settings(max_examples=1000)
@given(st.lists(st.lists(CELLS, min_size=1, max_size=2), max_size=3))
@example([["-1,A1"], ["-1\n+A1"]])
@example([["h"], ["-1.5", "-1e-05"], ["-1-A1", 2]])
def test_write_csv_equals_escaping_every_cell(rows):
    buffer = io.StringIO()
    write_csv(rows, buffer)
    escaped_rows = [
        [escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    ]
    assert buffer.getvalue() == format_csv_text(escaped_rows)
