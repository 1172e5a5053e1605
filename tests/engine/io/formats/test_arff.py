"""Reading of ARFF files."""

from tests.engine.io.io_support import ARFF_TEXT, get_cell_texts
from tests.support import parse_table_text


def test_dates_escapes_and_sparse_rows_are_parsed():
    table = parse_table_text(ARFF_TEXT)
    assert get_cell_texts(table) == [
        ["1.5", "2.5", "0", "2024-01-31", "it's one, two"],
        ["", "3", "1", "2024-02-01", "b"],
        ["4", "0", "1", "2024-02-02", "c"],
    ]
    assert table.target == "class"
    assert table.get_column("class").column_type == "category"
    assert table.columns[0].name == "the dose"


def test_declared_date_order_and_na_level_are_respected():
    text = "@relation r\n@attribute d date dd-MM-yyyy\n@attribute a {NA,EU}\n@data\n01-03-2020,NA\n"
    table = parse_table_text(text)
    assert get_cell_texts(table) == [["2020-03-01", "NA"]]
    assert not table.warnings
