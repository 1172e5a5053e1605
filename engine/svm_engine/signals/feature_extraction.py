"""Windowing, labeling and band-power extraction for one recording."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from svm_engine.config.signal_config import TIMED_LABELING_METHODS, FrequencyBand, SignalSettings
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.labels import normalize_label
from svm_engine.data.limits import MAX_ARRAY_VALUES
from svm_engine.signals.band_power import compute_band_powers
from svm_engine.signals.file_discovery import RecordingFile
from svm_engine.signals.recording import TIME_TOLERANCE, Annotation, Recording
from svm_engine.signals.window_labels import (
    WindowLabels,
    label_by_annotations,
    label_by_event_proximity,
)


@dataclass(frozen=True, kw_only=True)
class ChannelBandPowers:
    """One channel's powers by window. Without samples, only one recording is in memory at once."""

    name: str
    sampling_rate: float
    unit: str
    band_powers: dict[FrequencyBand, Array]


@dataclass(frozen=True, kw_only=True)
class RecordingFeatures:
    """The labeled windows of one recording."""

    name: str
    window_starts: Array  # In seconds from the first sample.
    labels: WindowLabels
    channels: dict[str, ChannelBandPowers]  # By normalized name.
    warnings: list[str]


def extract_recording_features(
    file: RecordingFile,
    recording: Recording,
    annotations: list[Annotation],
    settings: SignalSettings,
    monitor: ProgressMonitor,
) -> RecordingFeatures:
    """Split a recording into windows, and compute the band powers of those that get a label.

    Parameters
    ----------
    file : RecordingFile
    recording : Recording
        The content of `file`.
    annotations : list of Annotation
        Those that label the windows, from the recording or from a table of intervals.
    settings : SignalSettings
    monitor : ProgressMonitor
    """
    window_starts, storage_offsets = _compute_window_starts(recording, settings)
    labels = _label_windows(file, window_starts, annotations, settings, monitor)
    labeled_mask = labels.texts != ""
    channels = {}
    channel_count = len(recording.channels)
    for index, channel in enumerate(recording.channels):
        subtask = monitor.create_subtask(index / channel_count, (index + 1) / channel_count)
        band_powers = compute_band_powers(channel, storage_offsets[labeled_mask], settings, subtask)
        channels[normalize_label(channel.name)] = ChannelBandPowers(
            name=channel.name,
            sampling_rate=channel.sampling_rate,
            unit=channel.unit,
            band_powers=band_powers,
        )
    return RecordingFeatures(
        name=file.name,
        window_starts=window_starts[labeled_mask],
        labels=WindowLabels(labels.texts[labeled_mask], labels.split_times),
        channels=channels,
        warnings=[
            *recording.warnings,
            *_iter_warnings(recording, annotations, labeled_mask, settings),
        ],
    )


def check_value_count(value_count: int) -> None:
    """Raise InputError if the window table would exceed `MAX_ARRAY_VALUES`.

    Parameters
    ----------
    value_count : int
    """
    if value_count > MAX_ARRAY_VALUES:
        raise InputError(
            f"The table would hold more than {MAX_ARRAY_VALUES:,} values. Use longer windows, "
            "less overlap or fewer recordings."
        )


def _compute_window_starts(recording: Recording, settings: SignalSettings) -> tuple[Array, Array]:
    """Return each window's start time and storage offset. No window spans a pause."""
    window_counts = [
        max(int((segment.duration - settings.window + 1e-10) // settings.step_seconds) + 1, 0)
        for segment in recording.segments
    ]
    check_value_count(sum(window_counts) * len(recording.channels) * (len(settings.bands) + 1))
    offsets = np.concatenate([np.arange(count) for count in window_counts]) * settings.step_seconds
    segment_starts, storage_offsets, _ = np.repeat(
        np.array(recording.segments), window_counts, axis=0
    ).T
    return segment_starts + offsets, storage_offsets + offsets


def _label_windows(
    file: RecordingFile,
    window_starts: Array,
    annotations: list[Annotation],
    settings: SignalSettings,
    monitor: ProgressMonitor,
) -> WindowLabels:
    if settings.use_warning_labels:
        return label_by_event_proximity(window_starts, annotations, settings)
    if settings.labeling_method in TIMED_LABELING_METHODS:
        return label_by_annotations(window_starts, annotations, settings.window, monitor)
    directory_name = file.path.parent.name or file.path.anchor
    return WindowLabels(np.full(window_starts.size, directory_name, object), np.empty(0))


def _iter_warnings(
    recording: Recording,
    annotations: list[Annotation],
    labeled_mask: Array,
    settings: SignalSettings,
) -> Iterator[str]:
    if not labeled_mask.size:
        max_duration = max(segment.duration for segment in recording.segments)
        yield f"Left out: {max_duration:.3g} s is shorter than a window. Use shorter windows."
    if len(recording.segments) > 1:
        yield "There are pauses in the recording. No window spans one."
    last_segment = recording.segments[-1]
    end_time = last_segment.start + last_segment.duration
    if any(annotation.start > end_time + TIME_TOLERANCE for annotation in annotations):
        yield "Some labels start after the recording ends. Times count from its first sample."
    if settings.labeling_method in TIMED_LABELING_METHODS and not annotations:
        yield "Nothing is marked, so it counts as free of events throughout."
    if labeled_mask.size and not labeled_mask.any():
        yield "Left out: no window has a label."
    if not settings.use_warning_labels and not labeled_mask.all():
        yield "Windows that lie between two labels, or only graze one, are left out."
