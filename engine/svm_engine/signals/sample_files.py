"""The reader for tabular recordings: one column per channel, and an optional time column."""

from pathlib import Path

import numpy as np

from svm_engine.config.signal_config import WINDOW_START_COLUMN
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import format_name_list
from svm_engine.data.table import Column
from svm_engine.io.loading import read_table
from svm_engine.signals.recording import Channel, Recording, Segment, split_into_segments
from svm_engine.signals.time_columns import SECONDS_PER_DAY, convert_to_seconds, matches_column_name

_TIME_NAME_REGEX = "t|time|times|time ?stamps?|elapsed(?: time)?|secs?|seconds|ms|milliseconds"
_MIN_PAUSE_STEPS = 2.5  # In typical time steps. Rounded times alone can double a step.


class MissingSamplingRateError(InputError):
    """A valid recording needs a sampling rate. Unlike an invalid file, it is never skipped."""


def read_tabular_recording(
    path: Path, sampling_rate: float | None, monitor: ProgressMonitor
) -> Recording:
    """Read a table whose numeric columns are channels.

    Parameters
    ----------
    path : Path
    sampling_rate : float or None
        In Hz. A time column takes precedence.
    monitor : ProgressMonitor

    Raises
    ------
    MissingSamplingRateError
        If there is no time column and `sampling_rate` is None.
    InputError
        If the file is not a recording, or its times are invalid.
    """
    table = read_table(path, monitor=monitor.without_progress())
    if table.find_column(WINDOW_START_COLUMN):
        raise InputError(f"{path.name} is a table of windows already. Open it as a data file.")
    time_column = _find_time_column(table.columns)
    other_columns = [column for column in table.columns if column is not time_column]
    signal_columns = [column for column in other_columns if _is_signal(column)]
    if not signal_columns or table.row_count < 2:
        raise InputError(f"{path.name} has no column of samples. Give each channel a column.")
    warnings = list(table.warnings)
    if ignored_names := [column.name for column in other_columns if column not in signal_columns]:
        warnings.append(f"Not taken as channels: {format_name_list(ignored_names)}.")
    if time_column:
        requested_rate = sampling_rate
        sampling_rate, segments = _infer_rate_and_segments(time_column, path.name)
        if requested_rate and abs(requested_rate / sampling_rate - 1) > 0.01:
            warnings.append(
                f"The time column gives {sampling_rate:g} Hz, which is used, and not "
                f"{requested_rate:g} Hz."
            )
    elif sampling_rate:
        segments = (Segment(0.0, 0.0, table.row_count / sampling_rate),)
    else:
        raise MissingSamplingRateError(
            f"{path.name} has no time column. Give its sampling rate, in Hz."
        )
    channels = tuple(_build_channel(column, sampling_rate) for column in signal_columns)
    return Recording(channels=channels, segments=segments, warnings=tuple(warnings))


def _build_channel(column: Column, sampling_rate: float) -> Channel:
    values = column.values
    return Channel(
        name=column.name,
        sampling_rate=sampling_rate,
        unit="",
        read_samples=lambda start, stop: values[start:stop],
    )


def _increases_evenly(column: Column) -> bool:
    """Return whether the steps are positive and equal up to rounding, unlike a signal's."""
    if column.column_type != "number" or column.values.size < 3:
        return False
    steps = np.diff(column.values)
    return bool(0 < steps.max() < _MIN_PAUSE_STEPS * steps.min())


def _is_signal(column: Column) -> bool:
    if column.column_type != "number":
        return False
    return not (matches_column_name(column, _TIME_NAME_REGEX) or _increases_evenly(column))


def _find_time_column(columns: tuple[Column, ...]) -> Column | None:
    """Return the time column of highest resolution: date and time may be separate columns."""
    candidates = [
        column
        for column in columns
        if column.column_type == "date"
        or (column.column_type == "number" and matches_column_name(column, _TIME_NAME_REGEX))
    ]
    first_column = columns[0]
    # Evenly increasing integers may be only a sample counter.
    if not candidates and _increases_evenly(first_column) and (first_column.values % 1).any():
        return first_column
    return max(
        candidates, key=lambda column: np.count_nonzero(np.diff(column.values)), default=None
    )


def _infer_rate_and_segments(
    time_column: Column, file_name: str
) -> tuple[float, tuple[Segment, ...]]:
    times: Array = convert_to_seconds(time_column)
    if time_column.column_type == "date" and times.max() < SECONDS_PER_DAY:
        # Times of day wrap around at midnight.
        wrap_mask = np.diff(times, prepend=times[0]) < -SECONDS_PER_DAY / 2
        times = times + SECONDS_PER_DAY * np.cumsum(wrap_mask)
    steps = np.diff(times)
    if not ((steps >= 0).all() and steps.any()):
        raise InputError(
            f"The times in '{time_column.name}' of {file_name} have missing values, or do not "
            "rise. Correct them, or remove the column and give the sampling rate."
        )
    pause_mask = steps > _MIN_PAUSE_STEPS * np.median(steps[steps > 0])
    sampling_rate = float(f"{1 / steps[~pause_mask].mean():.6g}")
    return sampling_rate, split_into_segments(times, np.flatnonzero(pause_mask), 1 / sampling_rate)
