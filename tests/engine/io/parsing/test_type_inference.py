"""Inference of numeric and categorical columns, and of the decimal mark."""

import pytest

from tests.engine.io.io_support import format_sales_text, parse_column_values, read_file_content
from tests.support import parse_table_text


@pytest.mark.parametrize("grouping", ".,")
def test_digit_grouping_is_inferred_from_unmarked_hundreds(grouping):
    table = parse_table_text("a;y\n1_787;u\n307;v\n4_000;u\n-88;v\n".replace("_", grouping))
    assert table.columns[0].values.tolist() == [1787, 307, 4000, -88]
    assert not table.source_info.ambiguities

    without_hundreds = parse_table_text("a;y\n1_787;u\n4_000;v\n".replace("_", grouping))
    assert without_hundreds.source_info.ambiguities


def test_words_among_few_numbers_give_categories_with_a_warning():
    values = [1, 2, 3, 4] * 5 + ["five", "six"]
    table = parse_column_values(values)
    assert table.columns[0].column_type == "category"
    assert "'five' (row 22)" in table.warnings[0]

    numeric_table = parse_column_values(values, column_types=(("X", "number"),))
    assert numeric_table.columns[0].missing_count == 2


def test_word_and_infinity_become_missing_values_with_warnings(tmp_path):
    content = format_sales_text().replace("987", "about 9").replace("4.5,1000000", "inf,1000000")
    table = read_file_content(tmp_path, content)
    assert [column.missing_count for column in table.columns[:2]] == [2, 1]
    assert "'größe' has infinite" in table.warnings[0]
    assert "row 7" in table.warnings[0]
    assert "'about 9' (row 3)" in table.warnings[1]


@pytest.mark.parametrize(("separator", "expected"), [(";", 1.234), ("\t", 1234)])
def test_ambiguous_comma_is_reported(tmp_path, separator, expected):
    table = read_file_content(tmp_path, "mass|y\n1,234|a\n7|b\n2,500|a\n".replace("|", separator))
    assert table.columns[0].values[0] == expected
    assert f"1,234 is read as {expected}" in table.warnings[0]


def test_point_beside_a_column_of_decimal_commas_is_reported(tmp_path):
    table = read_file_content(tmp_path, "a;b\n1,5;1.143\n2,25;2.500\n")
    assert "1.143 is read as 1143" in table.warnings[0]


def test_levels_that_resemble_missing_values_or_numbers_are_kept(tmp_path):
    table = read_file_content(
        tmp_path, "drug,sign,kids\n" + "None,+,1\nAspirin,-,2\nNone,-,3+\n" * 4
    )
    expected = [("Aspirin", "None"), ("+", "-"), ("1", "2", "3+")]
    assert [column.levels for column in table.columns] == expected


def test_grades_genotypes_and_superscripts_stay_distinct(tmp_path):
    table = read_file_content(
        tmp_path, "grade,gene,titre\n" + "none,AA,10²\n1,Aa,10³\n2,aa,10²\n" * 4
    )
    expected = [("1", "2", "none"), ("AA", "Aa", "aa"), ("10²", "10³")]
    assert [column.levels for column in table.columns] == expected


def test_name_that_contains_day_does_not_make_serial_dates():
    table = parse_table_text("steps per day,y\n12000,a\n19000,b\n")
    assert table.columns[0].column_type == "number"


def test_single_column_with_decimal_commas_is_not_split():
    table = parse_table_text("reading\n50,1\n49,75\n")
    assert table.columns[0].values.tolist() == [50.1, 49.75]


def test_codes_with_leading_or_trailing_zeros_stay_distinct():
    table = parse_column_values(["038.9", "38.9", "250.1", "250.10", "V45.8", "E11"] * 3)
    assert table.columns[0].distinct_count == 6


def test_integers_beyond_float_precision_stay_distinct():
    table = parse_column_values([10**18 + i for i in range(9)] * 2)
    assert table.columns[0].distinct_count == 9


def test_currency_symbols_are_ignored():
    table = parse_column_values(["60.5 kr", "US$37", "R$ 2", "5 zł"])
    assert table.columns[0].values.tolist() == [60.5, 37, 2, 5]
