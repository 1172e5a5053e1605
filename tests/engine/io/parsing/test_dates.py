"""Parsing of dates, and inference of the order of day and month."""

import numpy as np
import pandas as pd
import pytest

from svm_engine.config.file_options import PastedText
from svm_engine.io.loading import read_table
from tests.engine.io.io_support import get_cell_texts, parse_column_values, read_file_content
from tests.support import parse_table_text

DATE_FORMATS = [
    "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%d %b %Y",
    "%B %d, %Y %I:%M %p", "%a, %d-%b-%y", "%Y/%m/%d %H:%M:%S+01:00", "%d-%m-%Y",
]  # fmt: skip
AMBIGUOUS_DATES = ["01/02/2024", "03/04/2024", "05/05/2024"]


@pytest.mark.parametrize("date_format", DATE_FORMATS)
def test_dates_match_pandas_with_explicit_format(date_format):
    timestamps = pd.date_range("1998-12-30 05:07:09", periods=60, freq="7777h")
    texts = timestamps.strftime(date_format)[:40]
    table = parse_column_values(texts)
    expected = (pd.to_datetime(texts, format=date_format) - pd.Timestamp(0)) / pd.Timedelta(days=1)
    np.testing.assert_allclose(table.columns[0].values, expected, rtol=0, atol=1e-9)
    assert not table.warnings


@pytest.mark.parametrize(
    "template", ["2024-03-{:02}", "{}/3/2024", "{}.03.24 14:30", "March {} 2024", "{}-Mar-24"]
)
def test_date_columns_are_detected(tmp_path, template):
    content = "day,y\n" + "".join(f"{template.format(day)},{day % 2}\n" for day in range(1, 20))
    assert read_file_content(tmp_path, content).columns[0].column_type == "date"


def test_ambiguous_date_order_is_reported():
    table = parse_column_values(AMBIGUOUS_DATES)
    assert "01/02/2024 is read as 2024-01-02" in table.source_info.ambiguities[0]


def test_requested_date_order_is_applied_without_warning():
    table = parse_column_values(AMBIGUOUS_DATES, date_order="day-first")
    assert get_cell_texts(table)[0][0] == "2024-02-01"
    assert not table.warnings


def test_date_order_is_inferred_from_another_column_or_the_reference_table():
    training = parse_table_text("a,b\n01/02/2024,01/01/2024\n03/04/2024,25/01/2024\n")
    table = read_table(PastedText("a,b\n01/02/2024,02/03/2024\n"), reference_table=training)
    assert get_cell_texts(training)[0][0] == "2024-02-01"
    assert get_cell_texts(table)[0][0] == "2024-02-01"
    assert "with the day first" in table.warnings[0]


def test_serial_dates_are_detected_by_column_name():
    table = parse_table_text("Visit date,price\n45292,45292\n45293.5,45300\n")
    assert get_cell_texts(table) == [["2024-01-01", "45292"], ["2024-01-02 12:00", "45300"]]


def test_unparsed_cell_in_date_column_is_reported():
    table = parse_column_values([*(f"2024-03-{day}" for day in range(10, 20)), "soon"])
    assert table.columns[0].unparsed_cells == {10: "soon"}
    assert "'soon' (row 12)" in table.warnings[0]
