"""Sample files and helpers for the tests of reading and writing."""

import csv
import datetime as dt
import io

from svm_engine.io.loading import read_table
from tests.support import parse_table_text

SHEET_ROWS = [
    ["dose", "seen", "ward", "ill"],
    *([i / 4, dt.date(2024, 1, 10 + i), "AB"[i % 2], i % 3 == 0] for i in range(12)),
]
ARFF_TEXT = """% a comment
@RELATION\t"two words"
@attribute 'the dose' REAL
@ATTRIBUTE\tcount\tinteger
@attribute class {0,1}
@attribute seen date "yyyy-MM-dd"
@attribute note string
@data
1.5,2.5,0,2024-01-31,'it\\'s one,\\ntwo'
?,3,1,2024-02-01,b
{0 4, 2 1, 3 2024-02-02, 4 c}
"""
ORANGE_TEXT = "id\tsize\tgrade\tn\ty\ns\tc\t1 2 3\tc\td\nmeta\t\t\tweight\tclass\n" + "".join(
    f"p{i}\t{i / 2}\t{i % 3 + 1}\t{i % 2 + 1}\t{i % 2}\n" for i in range(9)
)
SALES_HEADER = ["größe", "income", "city", "bought"]
SALES_ROWS = [
    ["1.5", "1234.5", "Zürich", "yes"],
    ["-2.25", "987", "New York", "no"],
    ["", "45000.25", "Zürich", "no"],
    ["0.125", "12", "New York", "yes"],
    ["3", "7.5", "", "no"],
    ["4.5", "1000000", "Zürich", "yes"],
]


def format_sales_text(separator=",", header=SALES_HEADER, rows=SALES_ROWS, format_cell=str):
    return "".join(separator.join(map(format_cell, row)) + "\n" for row in [header, *rows] if row)


def format_csv_text(rows):
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def read_file_content(directory, content):
    """Write text or bytes to data.csv, and read that file."""
    path = directory / "data.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path)


def get_cell_texts(table):
    return [
        [column.format_cell(index) for column in table.columns] for index in range(table.row_count)
    ]


def get_column_names(table):
    return [column.name for column in table.columns]


def get_column_types(table):
    return [column.column_type for column in table.columns]


def parse_column_values(values, **options):
    """Parse a table whose first column, x, holds `values`."""
    lines = (f"{value}\t{index % 2}\n" for index, value in enumerate(values))
    return parse_table_text("x\ty\n" + "".join(lines), **options)
