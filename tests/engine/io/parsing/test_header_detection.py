"""Detection of header, unit and footer rows."""

import pytest

from svm_engine.config.file_options import PastedText
from svm_engine.io.loading import read_table
from tests.engine.io.io_support import (
    format_sales_text,
    get_cell_texts,
    get_column_names,
    read_file_content,
)
from tests.support import parse_table_text

DATA_LINES = "".join(
    f"P{i},{90 + i * 7 % 31},{140 - i * 5 % 23},{100 + i % 9},{'ny'[i % 2]}\n" for i in range(30)
)


@pytest.mark.parametrize(
    ("content", "expected_names", "expected_row_count"),
    [
        (format_sales_text(header=None), ["column 1", "column 2", "column 3", "column 4"], 6),
        ("1 2.5 0\n 3  4 1\n5 6 0\n", ["column 1", "column 2", "column 3"], 3),
        ("400,402,kind\n" + "1,2,a\n3,4,b\n" * 3, ["400", "402", "kind"], 6),
        ("soil,crop\n" + "clay,rye\nsand,oat\n" * 3, ["soil", "crop"], 6),
        ('"a"\t"y"\n"1"\t2.5\t"u"\n"2"\t4\t"v"\n"3"\t1\t"u"\n', ["column 1", "a", "y"], 3),
        (",a,y\n\n0,2.5,u\n1,4,v\n2,1,u\n", ["column 1", "a", "y"], 3),
        ("a,,,y\n" + "1,5,2,u\n" * 3, ["a", "column 2", "column 3", "y"], 3),
        ("400,410,420\n" + "1.5,0.2,1\n" * 3, ["400", "410", "420"], 3),
        ("5.1,-,1\n" + "4,2,0\n" * 3, ["column 1", "column 2", "column 3"], 4),
        ("5,,\n" + "4,2,0\n" * 3, ["column 1", "column 2", "column 3"], 4),
        ("5,2,peat\n" + "4,3,clay\n" * 4, ["column 1", "column 2", "column 3"], 5),
        ("Preis;y\n" + "12,50 €;no\n3,20 €;yes\n" * 3, ["Preis", "y"], 6),
        ("a b y\n" + "1,5 2,25 0\n" * 3, ["a", "b", "y"], 3),
        ("0,1,2\n" + "5,6,7\n" * 3, ["0", "1", "2"], 3),
        (",a,A,a\n1,2,3,4\n", ["column 1", "a", "A (2)", "a (3)"], 1),
    ],
)
def test_column_names_and_row_count_are_detected(
    tmp_path, content, expected_names, expected_row_count
):
    table = read_file_content(tmp_path, content)
    assert get_column_names(table) == expected_names
    assert table.row_count == expected_row_count


@pytest.mark.parametrize(
    "header",
    [
        "id,0,30,120,ill",
        "id,2019,2021,2022,y",
        "id,Jan 2024,Feb 2024,Mar 2024,y",
        "#,a,b,c,y,notes",
    ],
)
def test_header_that_resembles_data_or_a_comment_is_detected(header):
    data_lines = DATA_LINES.replace("\n", ",\n") if "#" in header else DATA_LINES
    table = parse_table_text(f"{header}\n{data_lines}")
    assert table.row_count == 30
    assert get_column_names(table) == header.split(",")


@pytest.mark.parametrize("first_row", ["Q,<5,,,y", "Q,pending,,,"])
def test_first_data_row_with_an_unparsed_cell_is_not_a_unit_row(first_row):
    table = parse_table_text(f"id,a,b,c,y\n{first_row}\n{DATA_LINES}")
    assert table.row_count == 31
    assert "(row 2)" in table.warnings[0]


@pytest.mark.parametrize(
    ("footer", "kept_count"),
    [
        ("\n,SUMS,", 0),
        ("Mean,1,2,3,\nStd Dev,1,2,3,", 0),
        ("Total (all),9,9,9,", 0),
        ("Q,,,,y\nR,,,,n", 2),
    ],
)
def test_summary_rows_are_dropped_but_incomplete_rows_are_kept(footer, kept_count):
    sums = [sum(int(line.split(",")[index]) for line in DATA_LINES.split()) for index in (1, 2, 3)]
    footer = footer.replace("SUMS", ",".join(map(str, sums)))
    assert parse_table_text(f"id,a,b,c,y\n{DATA_LINES}{footer}\n").row_count == 30 + kept_count


def test_numeric_header_is_matched_to_the_reference_table():
    training = parse_table_text("7,3,5\n6,4,1\n8,2,0\n", header_row=1)
    table = read_table(PastedText("5,7,3\n1,6,4\n"), reference_table=training)
    assert get_cell_texts(table) == [["1", "6", "4"]]
