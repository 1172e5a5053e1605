"""Detection of numeric missing-value codes, such as -200 or 999."""

import re
from collections.abc import Sequence

import numpy as np

from svm_engine.config.file_options import MissingCodeCandidate
from svm_engine.core.text import format_name_list
from svm_engine.data.labels import format_number_label
from svm_engine.data.table import Column, SparseColumn

_CODE_PATTERN = re.compile(r"-?9{2,}(?:\.9+)?|-9|-1|-[1-9]00+|-?(?:7{3,}|8{3,})|-32768")
_SAMPLE_ROW_COUNT = 20_000
_MAX_TESTED_COLUMNS = 50


def find_missing_code_candidates(columns: Sequence[Column]) -> tuple[MissingCodeCandidate, ...]:
    """Find conventional missing-value codes that are outliers in at least one column.

    Parameters
    ----------
    columns : sequence of Column
        Only the minimum and maximum of each dense numeric column are considered.
    """
    columns_by_extreme: dict[float, list[Column]] = {}
    for column in columns:
        if not isinstance(column, SparseColumn) and column.column_type == "number":
            for extreme in set(column.value_range):
                columns_by_extreme.setdefault(extreme, []).append(column)
    return tuple(
        _build_candidate(code, code_columns)
        for code, code_columns in columns_by_extreme.items()
        if _CODE_PATTERN.fullmatch(format_number_label(code))
        and any(_is_outlier(code, column) for column in code_columns[:_MAX_TESTED_COLUMNS])
    )


def _is_outlier(code: float, column: Column) -> bool:
    """Return whether `code` is far from the other values, relative to their dispersion."""
    other_values = column.values[(column.values != code) & ~np.isnan(column.values)]
    if other_values.size < 10:
        return False
    sample = other_values[:: other_values.size // _SAMPLE_ROW_COUNT + 1]
    is_repeated = np.sum(column.values == code) > 1
    low, high = np.percentile(sample, (10, 90))
    distance = np.abs(other_values - code).min()
    if code == -1:  # Also a common class label, and the lower bound of a common scale.
        return bool(is_repeated and other_values.min() >= 5 and distance > (high - low) / 3 > 0)
    dispersion = high - low
    if dispersion == 0:
        dispersion = np.ptp(other_values)
    return bool(distance > dispersion * (2 if is_repeated else 5) > 0)


def _build_candidate(code: float, columns: list[Column]) -> MissingCodeCandidate:
    # A code from -1 up may be a real value in a column where other values are close to it.
    columns = [column for column in columns if code < -1 or _is_outlier(code, column)]
    names = tuple(column.name for column in columns)
    label = format_number_label(code)
    cell_count = sum(int(np.sum(column.values == code)) for column in columns)
    noun = "cells" if cell_count > 1 else "cell"
    note = (
        f"{label} stands out in {format_name_list(names, 3)} ({cell_count:,} {noun}). It is "
        f"read as a real value, but may be a code for 'missing' (--missing={label})."
    )
    return MissingCodeCandidate(label, names, note)
