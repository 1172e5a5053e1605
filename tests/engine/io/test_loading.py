"""`read_table` across formats: options, errors, limits, progress and arbitrary input."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from svm_engine.config.file_options import PastedText
from svm_engine.core.errors import InputError, JobCancelledError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data import limits
from svm_engine.io.loading import read_table
from svm_engine.reporting.table_description import describe_table
from tests.engine.io.io_support import (
    ARFF_TEXT,
    ORANGE_TEXT,
    SHEET_ROWS,
    format_sales_text,
    get_cell_texts,
    parse_column_values,
    read_file_content,
)
from tests.support import parse_table_text, require_shared_dataset, write_workbook

CSV_TEXT = format_sales_text()
SEMICOLON_TEXT = "1;2\n3,5;x\n4,5;no data\n"


def test_requested_header_row_and_missing_codes_override_detection():
    table = parse_table_text(SEMICOLON_TEXT, header_row=1, missing_codes=(("", "No Data"),))
    assert get_cell_texts(table) == [["3.5", "x"], ["4.5", ""]]
    assert parse_table_text("a,b\n1,2\n", header_row=0).row_count == 2


def test_requested_separator_overrides_detection():
    table = parse_table_text("a;b,c\nu;1,x\nv;2,y\n", separator=",", header_row=1)
    assert get_cell_texts(table)[0] == ["u;1", "x"]


def test_requested_decimal_mark_overrides_detection():
    table = parse_column_values(["1.234", "2.500"], decimal=",")
    assert table.columns[0].values.tolist() == [1234, 2500]


def test_requested_column_types_override_inference():
    date_table = parse_column_values([20240131, 20240201], column_types=(("x", "date"),))
    assert date_table.columns[0].format_cell(1) == "2024-02-01"
    category_table = parse_column_values([7, 8, 7], column_types=(("x", "category"),))
    assert category_table.columns[0].levels == ("7", "8")


@pytest.mark.parametrize(
    "options", [{"column_types": (("z", "text"),)}, {"header_row": 9}, {"encoding": "hex"}]
)
def test_invalid_options_are_rejected(options):
    with pytest.raises(InputError):
        parse_table_text(SEMICOLON_TEXT, **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("a,b\n", "no rows"),
        (b"PK\x03\x04" + bytes(range(256)) * 4, "damaged, or is no workbook"),
        (gzip.compress(CSV_TEXT.encode())[:-12], "damaged"),
        (CSV_TEXT.replace("987", "9,87"), "Row 3 .* more cells"),
        ("a,b\n" + "1,2\n" * 300 + "1,2,3,4\n", "Row 302 .* more cells"),
        (CSV_TEXT.replace("New York,yes", '"New York,yes'), "quotation mark"),
        (CSV_TEXT.replace("New York", '"'), "quotation mark in row 3"),
        ("1 1:2\n0 2:x\n", "line 2"),
        ("1 1:2\n0 5:1 2:1\n", "line 2"),
        ("1 1:2\n0 99999999999:1\n", "LIBSVM"),
        ("@relation r\n@attribute a real\n@data\n1\nx\n", "line 5 has a word"),
        ("@relation r\n@attribute a {u,v}\n@data\nw\n", "line 4 has a category"),
        ("@relation r\n@attribute a real\n@data\n1,2%\n", "line 4 does not have one value"),
        ("@relation r\n@attribute a relational\n@data\n", "line 2 declares a type"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "neither text nor a workbook"),
    ],
)
def test_unreadable_content_error_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_file_content(tmp_path, content)


def test_missing_file_and_directory_are_rejected(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot be opened"):
            read_table(path)


def test_size_limit_applies_to_decompressed_content(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        read_file_content(tmp_path, gzip.compress(b"1,2\n" * 1000))


@pytest.mark.slow
def test_limits_are_checked_before_parsing(tmp_path, monkeypatch):
    monkeypatch.setattr(pd, "read_csv", None)
    with pytest.raises(InputError, match="5,000,000 rows"):
        parse_table_text("a,b\n" + "1,2\n" * 5_002_000)
    with pytest.raises(InputError, match="100,001 columns"):
        parse_table_text("\n".join([",".join("1" * 100_001)] * 3))
    path = tmp_path / "huge.csv"
    with path.open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="2 GB"):
        read_table(path)
    compressed = gzip.compress(np.random.default_rng(0).bytes(2_200_000), 1)
    declared_size = 3 * 2**30
    path.write_bytes(compressed[:-4] + declared_size.to_bytes(4, "little"))
    with pytest.raises(InputError, match="2 GB"):
        read_table(path)


@pytest.mark.slow
def test_reading_reports_progress_and_can_be_cancelled():
    source = PastedText("a,b\n" + "1.5,2\n" * 1_500_000)
    fractions = []
    read_table(
        source,
        monitor=ProgressMonitor(listener=lambda progress: fractions.append(progress.fraction)),
    )
    assert fractions[-1] > 0.9
    assert len(set(fractions)) > 3

    def cancel_midway(progress):
        if progress.fraction > 0.3:
            monitor.cancel()

    monitor = ProgressMonitor(listener=cancel_midway)
    with pytest.raises(JobCancelledError):
        read_table(source, monitor=monitor)


TOKENS = [
    *",;\t\n\n\r\"' .-:#e%\0",
    "1",
    "23",
    "4,5",
    "a",
    "é",
    "nan",
    "inf",
    "1:2",
    "True",
    "9" * 30,
]


@pytest.mark.slow
@settings(max_examples=1500, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(TOKENS), max_size=40).map("".join) | st.binary(max_size=60))
def test_arbitrary_content_gives_a_table_or_input_error(tmp_path, content):
    try:
        table = read_file_content(tmp_path, content)
    except InputError as error:
        assert "data.csv" in str(error)
    else:
        assert describe_table(table, None)["rows"] > 0
        assert all(column.values.shape == (table.row_count,) for column in table.columns)


VALID_CONTENTS = [
    ARFF_TEXT.encode(),
    ORANGE_TEXT.encode(),
    write_workbook(io.BytesIO(), Data=SHEET_ROWS).getvalue(),
    b"d;t\n1.2.2024;10:30\n13.2.2024;9.15.00\n",
]
SYNTAX_BYTES = [b"\n", b"\t", b"'", b"{", b"}", b"@", b"%", b" ", b",", b"99", b"c", b"?"]
MUTATIONS = st.tuples(
    st.floats(0, 1), st.integers(0, 9), st.binary(max_size=2) | st.sampled_from(SYNTAX_BYTES)
)


@pytest.mark.slow
@settings(max_examples=800, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(VALID_CONTENTS), st.lists(MUTATIONS, min_size=1, max_size=4))
def test_damaged_file_gives_a_table_or_input_error(tmp_path, content, mutations):
    for fraction, length, replacement in mutations:
        offset = int(fraction * len(content))
        content = content[:offset] + replacement + content[offset + length :]
    path = tmp_path / "data"
    path.write_bytes(content)
    try:
        table = read_table(path)
    except InputError as error:
        assert "data" in str(error)
    else:
        assert describe_table(table, None)["rows"] == len(get_cell_texts(table)) > 0


@pytest.mark.parametrize(
    ("name", "row_count", "column_count", "missing_count", "target"),
    [
        ("winequality-red.csv", 1599, 12, 0, "quality"),
        ("bank.csv", 4521, 17, 0, "y"),
        ("AirQualityUCI.csv", 9357, 15, 0, "AH"),
        ("Concrete_Data.xls", 1030, 9, 0, "Concrete compressive strength(MPa, megapascals)"),
        ("ENB2012_data.xlsx", 768, 10, 0, "Y2"),
        ("data_akbilgic.xlsx", 536, 10, 0, "EM"),
        ("deaths.xlsx", 10, 6, 0, "Has kids"),
        ("ReutersCorn-test.arff", 604, 2, 0, "class-att"),
        ("labor.arff", 57, 17, 326, "class"),
        ("vote.arff", 435, 17, 392, "Class"),
        ("credit-g.arff", 1000, 21, 0, "class"),
        ("titanic.tab", 2201, 4, 0, "survived"),
        ("heart_disease.tab", 303, 14, 6, "diameter narrowing"),
        ("breast-cancer-wisconsin.data", 699, 11, 16, "column 11"),
        ("SMSSpamCollection", 5574, 2, 0, "column 1"),
    ],
)
def test_public_files_have_their_published_shapes(
    name, row_count, column_count, missing_count, target
):
    table = read_table(require_shared_dataset(f"messy/{name}"))
    description = describe_table(table, None)
    assert description["rows"] == row_count
    assert len(description["columns"]) == column_count
    assert description["target"] == target
    assert sum(column["missing"] for column in description["columns"]) == missing_count
    assert not table.source_info.ambiguities
    codes = [candidate.code for candidate in table.source_info.missing_code_candidates]
    assert codes == (["-200"] if name == "AirQualityUCI.csv" else [])
    ignored_names = [
        column["name"] for column in description["columns"] if column["role"] == "ignored"
    ]
    expected_ignored = {"deaths.xlsx": ["Name"], "breast-cancer-wisconsin.data": ["column 1"]}
    assert ignored_names == expected_ignored.get(name, [])
