"""Parsing of parameter values."""

import pytest

from svm_engine.config.parameters import PARAMETERS
from svm_engine.core.errors import InputError


@pytest.mark.parametrize(("text", "expected"), [("0,125", 0.125), (" 2.5", 2.5), ("1e3", 1000)])
def test_parse_value_accepts_decimal_comma_and_exponent(text, expected):
    assert PARAMETERS["C"].parse_value(text) == expected


@pytest.mark.parametrize("text", ["1,000", "", "ten", "-1", "inf"])
def test_parse_value_rejects_ambiguous_or_invalid_text(text):
    with pytest.raises(InputError):
        PARAMETERS["C"].parse_value(text)
