"""The reader for tables of labeled time intervals in recordings."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PurePosixPath

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.text import format_name_list
from svm_engine.data.labels import normalize_label
from svm_engine.data.table import Column, Table
from svm_engine.io.loading import read_table
from svm_engine.signals.recording import Annotation
from svm_engine.signals.time_columns import SECONDS_PER_DAY, convert_to_seconds, matches_column_name

_START_NAME_REGEX = "(?:[a-z]+ )?(?:start|onset|begin)(?: time)?|from|time"
_END_NAME_REGEX = "(?:[a-z]+ )?(?:end|stop|offset)(?: time)?|to"
_DURATION_NAME_REGEX = "duration|length"
_LABEL_NAME_REGEX = "label|class|event|(?:event |trial )?type|stage|state|annotation|description"
_RECORDING_NAME_REGEX = "(?:recording|record|file) ?(?:name)?"


def read_intervals(
    path: Path, recording_names: Collection[str]
) -> tuple[dict[str, list[Annotation]], list[str]]:
    """Read a table of intervals, and assign each interval to its recording.

    Parameters
    ----------
    path : Path
        A table with a start column, and optionally end or duration, label and recording.
    recording_names : collection of str

    Returns
    -------
    annotations : dict of str to list of Annotation
        By recording name.
    warnings : list of str

    Raises
    ------
    InputError
        If the times are invalid, or the recording names are absent, ambiguous or all unknown.
    """
    table = read_table(path)
    starts, ends = _read_interval_bounds(table)
    label_column = _find_column(table, _LABEL_NAME_REGEX)
    recording_column = _find_column(table, _RECORDING_NAME_REGEX)
    if recording_column is None and len(recording_names) > 1:
        raise InputError(
            f"{table.name} does not say which recording each interval is in. Add a column "
            "'recording' with the names of the files."
        )
    names_by_alias = _build_alias_map(recording_names)
    unknown_aliases: dict[str, None] = {}  # An ordered set.
    annotations: dict[str, list[Annotation]] = defaultdict(list)
    for row_index, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        if recording_column:
            alias = recording_column.format_cell(row_index)
            matching_names = names_by_alias.get(_normalize_alias(alias), set())
        else:
            alias = ""
            matching_names = set(recording_names)
        if len(matching_names) > 1:
            raise InputError(
                f"'{alias}' in {table.name} could be {format_name_list(sorted(matching_names))}. "
                "Write it in full."
            )
        if matching_names:
            (name,) = matching_names
            label = label_column.format_cell(row_index) if label_column else ""
            annotations[name].append(Annotation(start, end, label or "event"))
        else:
            unknown_aliases[alias] = None
    unknown_list = format_name_list(unknown_aliases)
    if not annotations:
        raise InputError(
            f"{table.name} names {unknown_list}, but the recordings are "
            f"{format_name_list(recording_names)}. Use the names of the files."
        )
    warnings = list(table.warnings)
    if unknown_aliases:
        warnings.append(f"{table.name} names recordings that were not chosen: {unknown_list}.")
    return dict(annotations), warnings


def _find_column(table: Table, name_regex: str) -> Column | None:
    return next(
        (column for column in table.columns if matches_column_name(column, name_regex)), None
    )


def _read_interval_bounds(table: Table) -> tuple[Array, Array]:
    start_column = _find_column(table, _START_NAME_REGEX)
    if start_column is None:
        raise InputError(
            f"{table.name} has no column 'start'. A table of intervals has the columns "
            "recording, start, end and label."
        )
    starts = _read_elapsed_seconds(start_column, table.name)
    if end_column := _find_column(table, _END_NAME_REGEX):
        ends = _read_elapsed_seconds(end_column, table.name)
    elif duration_column := _find_column(table, _DURATION_NAME_REGEX):
        ends = starts + _read_elapsed_seconds(duration_column, table.name)
    else:
        ends = starts
    ends = np.where(np.isnan(ends), starts, ends)
    valid_mask = starts <= ends
    if not valid_mask.all():
        raise InputError(
            f"Interval {valid_mask.argmin() + 1} of {table.name} has no start, or ends before it "
            "starts. Correct that row."
        )
    return starts, ends


def _read_elapsed_seconds(column: Column, file_name: str) -> Array:
    seconds = convert_to_seconds(column)
    has_calendar_dates = (
        column.column_type == "date" and (np.abs(seconds) > 366 * SECONDS_PER_DAY).any()
    )
    if has_calendar_dates or not (
        column.column_type in ("number", "date") or np.isnan(seconds).all()
    ):
        raise InputError(
            f"'{column.name}' in {file_name} must hold the time since the start of the recording, "
            "in seconds or as 00:10:30."
        )
    return seconds.round(6)  # Fractions of a day are inexact.


def _normalize_alias(alias: str) -> str:
    key = normalize_label(alias.replace("\\", "/"))
    if key.isdecimal():  # The name 007 is parsed as the number 7.
        return key.lstrip("0") or key
    return key


def _build_alias_map(recording_names: Collection[str]) -> dict[str, set[str]]:
    """Map each name, with or without directory and suffix, to the recordings that it matches."""
    names_by_alias: dict[str, set[str]] = defaultdict(set)
    for name in recording_names:
        path = PurePosixPath(name)
        for alias in (path.with_suffix(""), path.name, path.stem):
            names_by_alias[_normalize_alias(str(alias))].add(name)
    exact_names = {_normalize_alias(name): {name} for name in recording_names}
    return {**names_by_alias, **exact_names}
