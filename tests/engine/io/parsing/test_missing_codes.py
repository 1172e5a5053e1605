"""Detection of numeric missing-value codes."""

import pytest

from tests.engine.io.io_support import parse_column_values


@pytest.mark.parametrize("code", [-200, 999, -9, -999.9])
def test_outlying_code_is_suggested_but_not_applied(code):
    values = [*(20 + i % 7 / 2 for i in range(40)), code, code]
    table = parse_column_values(values)
    (candidate,) = table.source_info.missing_code_candidates
    assert candidate.missing_codes == (("x", str(code)),)
    assert table.columns[0].missing_count == 0

    corrected = parse_column_values(values, missing_codes=candidate.missing_codes)
    assert corrected.columns[0].missing_count == 2
    assert not corrected.warnings


@pytest.mark.parametrize(
    "values",
    [range(60, 100), [-1, 1] * 20, [-1] * 30 + [*range(1, 400, 9)], [*range(9, 1000, 10)] * 2],
)
def test_ordinary_values_give_no_candidate(values):
    assert not parse_column_values(values).source_info.missing_code_candidates
