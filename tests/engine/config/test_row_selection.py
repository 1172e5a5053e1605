"""Set operations of `RowSelection`."""

import numpy as np
import pytest

from svm_engine.config.row_selection import RowSelection


@pytest.mark.parametrize("seed", range(5))
def test_toggle_rows_matches_set_operations(seed):
    initial, toggled = np.random.default_rng(seed).integers(6, size=(2, 1 + seed))
    selection = RowSelection.from_indices("test", initial)
    actual = selection.toggle_rows(RowSelection.from_indices("test", toggled))
    expected = {*initial} - {*toggled} if {*toggled} <= {*initial} else {*initial, *toggled}
    assert actual.row_indices.tolist() == sorted(expected)
