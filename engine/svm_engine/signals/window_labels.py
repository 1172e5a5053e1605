"""Labeling of windows from annotations, and splitting of a recording between events."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from svm_engine.config.signal_config import SignalSettings
from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.labels import normalize_label
from svm_engine.signals.recording import TIME_TOLERANCE, Annotation

BEFORE_EVENT_LABEL = "before event"
FAR_FROM_EVENT_LABEL = "far from event"
_UNMARKED_LABEL = "unmarked"

type _Interval = tuple[float, float]


@dataclass(frozen=True)
class WindowLabels:
    """The labels of a recording's windows.

    Attributes
    ----------
    texts : ndarray of object of shape (window_count,)
        An empty string excludes the window.
    split_times : ndarray of shape (split_count,)
        The midpoints between the windows of consecutive events, in seconds.
    """

    texts: Array
    split_times: Array


def label_by_annotations(
    window_starts: Array,
    annotations: list[Annotation],
    window_seconds: float,
    monitor: ProgressMonitor,
) -> WindowLabels:
    """Label each window with the text of the annotation that it overlaps.

    The overlap must cover half of the shorter of the two, and the window must overlap no other
    label; otherwise it is excluded. A window without any overlap is "unmarked".

    Parameters
    ----------
    window_starts : ndarray of shape (window_count,)
        Ascending, in seconds.
    annotations : list of Annotation
    window_seconds : float
    monitor : ProgressMonitor
    """
    texts = np.full(window_starts.size, _UNMARKED_LABEL, object)
    label_counts = np.zeros(window_starts.size, int)
    candidates = []
    for text, intervals in _group_intervals_by_label(annotations).items():
        overlap_mask = np.zeros(window_starts.size, bool)
        for start, end in intervals:
            monitor.raise_if_cancelled()
            window_slice = _find_overlapping_windows(window_starts, window_seconds, start, end)
            overlap_mask[window_slice] = True
            starts = window_starts[window_slice]
            overlaps = np.minimum(starts + window_seconds, end) - np.maximum(starts, start)
            min_overlap = min(window_seconds, end - start) / 2 - TIME_TOLERANCE
            candidates.append((text, window_slice.start + np.flatnonzero(overlaps >= min_overlap)))
        label_counts += overlap_mask
    texts[label_counts > 0] = ""
    events = []
    for text, candidate_indices in candidates:
        indices = candidate_indices[label_counts[candidate_indices] == 1]
        if indices.size:
            texts[indices] = text
            events.append((window_starts[indices[0]], window_starts[indices[-1]] + window_seconds))
    return WindowLabels(texts, _compute_split_times(events))


def label_by_event_proximity(
    window_starts: Array, annotations: list[Annotation], settings: SignalSettings
) -> WindowLabels:
    """Label windows as shortly before an event or far from all events, and exclude the others.

    Parameters
    ----------
    window_starts : ndarray of shape (window_count,)
        Ascending, in seconds.
    annotations : list of Annotation
        The events.
    settings : SignalSettings
    """
    window_seconds = settings.window
    warning_seconds = 60 * settings.warning_minutes
    distance_seconds = 60 * settings.event_distance_minutes
    events = _merge_intervals(
        ((annotation.start, annotation.end) for annotation in annotations), TIME_TOLERANCE
    )
    texts = np.full(window_starts.size, FAR_FROM_EVENT_LABEL, object)

    def exclude_windows(start: float, end: float) -> None:
        texts[_find_overlapping_windows(window_starts, window_seconds, start, end)] = ""

    for onset, end in events:
        exclude_windows(onset - distance_seconds, end + distance_seconds)
    for onset, _ in events:
        earliest_start = onset - warning_seconds - TIME_TOLERANCE
        latest_start = onset - window_seconds + TIME_TOLERANCE
        start_index, stop_index = np.searchsorted(window_starts, (earliest_start, latest_start))
        texts[start_index:stop_index] = BEFORE_EVENT_LABEL
    for onset, end in events:  # An event may lie in the warning period of the next one.
        exclude_windows(onset, end)
    return WindowLabels(
        texts, _compute_split_times((onset - warning_seconds, end) for onset, end in events)
    )


def _find_overlapping_windows(
    window_starts: Array, window_seconds: float, start: float, end: float
) -> slice:
    """Windows are half-open: an instant overlaps one that starts at it, not one that ends there."""
    earliest_start = start - window_seconds + TIME_TOLERANCE
    latest_start = max(end - TIME_TOLERANCE, start + TIME_TOLERANCE)
    return slice(*np.searchsorted(window_starts, (earliest_start, latest_start)).tolist())


def _group_intervals_by_label(annotations: list[Annotation]) -> dict[str, list[_Interval]]:
    """Group by text, and merge adjacent intervals, such as the epochs of one sleep stage."""
    intervals_by_label: dict[str, list[_Interval]] = {}
    for annotation in annotations:
        intervals_by_label.setdefault(annotation.text, []).append(
            (annotation.start, annotation.end)
        )
    return {
        text: _merge_intervals(intervals, TIME_TOLERANCE)
        for text, intervals in intervals_by_label.items()
    }


def _merge_intervals(intervals: Iterable[_Interval], min_separation: float) -> list[_Interval]:
    """Sort `intervals`, and merge those that are less than `min_separation` apart."""
    merged: list[_Interval] = []
    for start, end in sorted(intervals):
        if merged and start - merged[-1][1] < min_separation:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged


def _compute_split_times(events: Iterable[_Interval]) -> Array:
    disjoint_events = np.array(_merge_intervals(events, -TIME_TOLERANCE)).reshape(-1, 2)
    return (disjoint_events[:-1, 1] + disjoint_events[1:, 0]) / 2


def assign_event_groups(window_starts: Array, window_seconds: float, split_times: Array) -> Array:
    """Assign each window to the part of the recording between two split times.

    Parameters
    ----------
    window_starts : ndarray of shape (window_count,)
    window_seconds : float
    split_times : ndarray of shape (split_count,)

    Returns
    -------
    ndarray of int of shape (window_count,)
        The number of preceding splits, or -1 for a window that spans a split.
    """
    start_groups = np.searchsorted(split_times, window_starts + TIME_TOLERANCE)
    end_groups = np.searchsorted(split_times, window_starts + window_seconds - TIME_TOLERANCE)
    return np.where(start_groups == end_groups, start_groups, -1)


class LabelNormalizer:
    """Maps equivalent label texts to the first one seen, across all recordings."""

    def __init__(self) -> None:
        self.canonical_labels: dict[str, str] = {}

    def normalize_and_filter(
        self, annotations: Iterable[Annotation], event_label: str | None
    ) -> list[Annotation]:
        """Return the annotations of `event_label`, or all if it is None, with canonical texts."""
        selected = []
        for annotation in annotations:
            key = normalize_label(annotation.text)
            text = self.canonical_labels.setdefault(key, annotation.text)
            if event_label is None or key == normalize_label(event_label):
                selected.append(annotation._replace(text=text))
        return selected
