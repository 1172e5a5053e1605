"""Parsing of frequency bands."""

import pytest

from svm_engine.config.signal_config import parse_bands
from svm_engine.core.errors import InputError


@pytest.mark.parametrize("text", ["0.5-4,4-12", "0,5–4; 4 - 12 Hz", ".5-4 4-12, 4-12"])
def test_parse_bands_accepts_common_notations(text):
    assert parse_bands(text) == ((0.5, 4), (4, 12))


@pytest.mark.parametrize("text", ["", "alpha", "1-4, 8", "1-4-8"])
def test_parse_bands_rejects_invalid_text(text):
    with pytest.raises(InputError, match="such as"):
        parse_bands(text)
