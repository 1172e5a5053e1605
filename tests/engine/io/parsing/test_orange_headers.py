"""Orange's three-row and single-row headers."""

import pytest

from svm_engine.reporting.table_description import describe_table
from tests.engine.io.io_support import ORANGE_TEXT, get_cell_texts, get_column_types
from tests.support import parse_table_text

SINGLE_ROW_HEADER_TEXT = "mS#id\tC#size\tD#grade\twC#n\tcD#y\n" + ORANGE_TEXT.split("\n", 3)[3]


@pytest.mark.parametrize(
    "text", [ORANGE_TEXT, SINGLE_ROW_HEADER_TEXT], ids=["three rows", "one row"]
)
def test_header_declares_types_and_roles(text):
    table = parse_table_text(text)
    assert get_column_types(table) == ["text", "number", "category", "number", "category"]
    assert table.row_count == 9
    roles = [column["role"] for column in describe_table(table, None)["columns"]]
    assert roles == ["ignored", "input", "input", "weight", "target"]


def test_header_is_detected_below_a_title():
    table = parse_table_text("Trial 7\n\n" + ORANGE_TEXT.replace("\n", "\n\n", 1))
    assert get_cell_texts(table) == get_cell_texts(parse_table_text(ORANGE_TEXT))


def test_data_rows_that_resemble_type_codes_are_kept():
    assert parse_table_text("p,q\nc,d\nc,c\nd,d\nc,d\n").row_count == 4
