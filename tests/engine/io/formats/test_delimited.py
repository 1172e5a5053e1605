"""Reading of delimited text: dialects, quoting and batch boundaries."""

import gzip

import numpy as np
import pandas as pd
import pytest

from svm_engine.core.errors import InputError
from svm_engine.io.loading import read_table
from svm_engine.io.parsing import file_content
from tests.engine.io.io_support import (
    SALES_HEADER,
    SALES_ROWS,
    format_sales_text,
    get_cell_texts,
    get_column_names,
    read_file_content,
)
from tests.support import parse_table_text, require_shared_dataset

CSV_TEXT = format_sales_text()
DECIMAL_COMMA_TEXT = format_sales_text(";", format_cell=lambda cell: cell.replace(".", ","))
EQUIVALENT_CONTENTS = {
    "commas": CSV_TEXT,
    "semicolons": format_sales_text(";"),
    "tabs": format_sales_text("\t"),
    "bars": format_sales_text("|"),
    "padded": format_sales_text(", "),
    "quoted": format_sales_text(format_cell=lambda cell: f'"{cell}"'),
    "apostrophes": format_sales_text(format_cell=lambda cell: f"'{cell}'"),
    "windows": CSV_TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CSV_TEXT.replace("\n", "\r"),
    "utf-16": format_sales_text("\t").encode("utf-16"),
    "cp1252": CSV_TEXT.encode("cp1252"),
    "gzipped": gzip.compress(CSV_TEXT.encode()),
    "decimal commas": DECIMAL_COMMA_TEXT,
    "quoted decimal commas": format_sales_text(
        format_cell=lambda cell: '"' + cell.replace(".", ",") + '"'
    ),
    "thousands": CSV_TEXT.replace("1234.5", '"1,234.5"').replace("1000000", '"1,000,000"'),
    "german thousands": DECIMAL_COMMA_TEXT.replace("1234", "1.234").replace("45000", "45.000"),
    "currency": CSV_TEXT.replace("987", "$987").replace("7.5", "7.5 €"),
    "accounting notation": CSV_TEXT.replace("-2.25", "(2.25)"),
    "unicode minus": CSV_TEXT.replace("-2.25", "\N{MINUS SIGN}2.25"),
    "title": "Sales, by city\n\n" + CSV_TEXT,
    "padded title": "Sales;;;\n;;;\n" + format_sales_text(";"),
    "comment": "# exported today\n" + CSV_TEXT,
    "excel hint": "sep=;\n" + format_sales_text(";"),
    "units": format_sales_text(rows=[["cm", "EUR", "", ""], *SALES_ROWS]),
    "dashes for units": format_sales_text(rows=[["-", "-", "", ""], *SALES_ROWS]),
    "full-width": CSV_TEXT.replace("987", "\uff19\uff18\uff17"),
    "blank rows": "\n" + CSV_TEXT.replace("no\n", "no\n\n,,,\n"),
    "blank column": CSV_TEXT.replace("\n", ",\n"),
    "repeated header": format_sales_text(rows=[*SALES_ROWS[:3], SALES_HEADER, *SALES_ROWS[3:]]),
    "note": CSV_TEXT + "\nSource: our shop\n",
    "summary rows": CSV_TEXT + "Total,1047241.25,,\nMean,174540.2,,\n",
    "blank row below header": CSV_TEXT.replace("bought\n", "bought\n\n"),
    "wide title": "Study,2024,March,\nExported by,Ann\n" + CSV_TEXT,
    "total": CSV_TEXT + "Total,1047241.25,,\n",
    "missing tokens": CSV_TEXT.replace("\n,45", "\nn/a,45").replace(",,no", ",NULL,no"),
    "dash as missing": CSV_TEXT.replace("\n,45", "\n-,45"),
    "equivalent levels": CSV_TEXT.replace("12,New York,yes", "12,New York, YES. "),
}


@pytest.mark.parametrize("variant", EQUIVALENT_CONTENTS)
def test_variants_equal_the_clean_file(tmp_path, variant):
    table = read_file_content(tmp_path, EQUIVALENT_CONTENTS[variant])
    assert get_column_names(table) == SALES_HEADER
    size, income, city, bought = table.columns
    np.testing.assert_array_equal(size.values, [1.5, -2.25, np.nan, 0.125, 3, 4.5])
    np.testing.assert_array_equal(income.values, [1234.5, 987, 45000.25, 12, 7.5, 1e6])
    assert [city.format_cell(index) for index in range(6)] == [row[2] for row in SALES_ROWS]
    assert [bought.format_cell(index) for index in range(6)] == [row[3] for row in SALES_ROWS]


def test_tab_separated_text_may_have_unmatched_quotes():
    texts = ['"Hi, there', 'a 5" nail', '"so" he said', "plain, but; with | marks"] * 3
    expected = [f"{text} {index}" for index, text in enumerate(texts)]
    table = parse_table_text(
        "".join(f"{'ab'[index % 2]}\t{text}\n" for index, text in enumerate(expected))
    )
    assert [row[1] for row in get_cell_texts(table)] == expected


def test_tab_separated_text_with_valid_quoting_is_unquoted():
    table = parse_table_text('a\tb\n1\t"two\nlines"\n2\t"say ""x"""\n')
    assert get_cell_texts(table)[1] == ["2", 'say "x"']


@pytest.mark.slow
def test_chunk_and_batch_boundaries_do_not_change_the_result(monkeypatch):
    # An odd chunk size splits words, line endings and two-byte characters.
    monkeypatch.setattr(file_content, "_CHUNK_SIZE", 4099)
    rng = np.random.default_rng(0)
    row_count = 140_000
    numbers = rng.normal(size=row_count).round(4)
    labels = rng.choice(["1", "2"], row_count).astype(object)
    cells = numbers.astype(object)
    cells[70_001] = "oops"
    labels[100_000:] = "é"
    lines = [
        f"{cell},{label},id{index}"
        for index, (cell, label) in enumerate(zip(cells, labels, strict=True))
    ]
    table = parse_table_text("a,b,c\r\n" + "\r\n".join([*lines[:9], "", *lines[9:]]))
    numbers[70_001] = np.nan
    _, expected_counts = np.unique(labels, return_counts=True)
    np.testing.assert_allclose(table.columns[0].values, numbers)
    assert table.columns[1].value_counts.tolist() == expected_counts.tolist()
    assert "'oops' (row 70004)" in table.warnings[0]
    assert table.columns[2].format_cell(139_999) == "id139999"


def test_multiline_cells_may_span_batches():
    note = '"' + "a line\n" * 50 + '"'
    first_cells = [*range(14_000, 0, -1), "x"]
    table = parse_table_text("n,note\n" + "".join(f"{cell},{note}\n" for cell in first_cells))
    assert table.columns[0].values[:-1].tolist() == first_cells[:-1]
    assert len(table.columns[1].levels) == 1
    assert "'x' (row 14002)" in table.warnings[0]


@pytest.mark.parametrize("row_index", [2**19 - 1, 2**19, 2**19 + 1, 600_000])
@pytest.mark.parametrize("extra_cells", [",3", ",3,4"])
def test_row_with_extra_cells_is_reported_in_any_batch(row_index, extra_cells):
    lines = ["a,b", *["1,2"] * 600_000]
    lines[row_index] += extra_cells
    with pytest.raises(InputError, match=f"Row {row_index + 1} of"):
        parse_table_text("\n".join(lines))


@pytest.mark.parametrize(
    ("name", "pandas_options"),
    [
        ("seeds/heart.csv", {}),
        ("seeds/asthma_snp.csv", {}),
        ("seeds/german_credit.csv", {}),
        ("messy/bank.csv", {"sep": ";"}),
        ("messy/AirQualityUCI.csv", {"sep": ";", "decimal": ","}),
        ("messy/breast-cancer-wisconsin.data", {"header": None, "na_values": "?"}),
    ],
)
def test_public_files_match_pandas_with_explicit_options(name, pandas_options):
    path = require_shared_dataset(name)
    frame = pd.read_csv(path, **pandas_options).dropna(how="all").dropna(how="all", axis=1)
    for column, (_, expected) in zip(read_table(path).columns, frame.items(), strict=True):
        assert column.missing_count == expected.isna().sum()
        if expected.dtype.kind in "if":
            np.testing.assert_allclose(column.values, expected)
        elif column.column_type == "date":
            date_format = {"Date": "%d/%m/%Y", "Time": "%H.%M.%S"}[column.name]
            origin = pd.Timestamp(1900 if column.is_time_only else 1970, 1, 1)
            days = (pd.to_datetime(expected, format=date_format) - origin) / pd.Timedelta(days=1)
            np.testing.assert_allclose(column.values, days)
        else:
            assert set(column.levels) == set(expected.dropna())
