"""Assembly of the windows of all recordings into one table."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from svm_engine.config.signal_config import (
    LABEL_COLUMN,
    RECORDING_COLUMN,
    TIMED_LABELING_METHODS,
    WINDOW_START_COLUMN,
    SignalSettings,
)
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import format_name_list
from svm_engine.data.labels import normalize_label
from svm_engine.data.table import Column, Table
from svm_engine.signals.event_table import read_intervals
from svm_engine.signals.feature_columns import (
    build_band_power_columns,
    filter_compatible_recordings,
)
from svm_engine.signals.feature_extraction import (
    RecordingFeatures,
    check_value_count,
    extract_recording_features,
)
from svm_engine.signals.file_discovery import (
    RecordingFile,
    collect_annotation_labels,
    find_recording_files,
    infer_labeling_method,
)
from svm_engine.signals.recording import Annotation
from svm_engine.signals.sample_files import MissingSamplingRateError
from svm_engine.signals.window_labels import (
    BEFORE_EVENT_LABEL,
    FAR_FROM_EVENT_LABEL,
    LabelNormalizer,
    assign_event_groups,
)


def build_window_table(
    paths: Iterable[Path], settings: SignalSettings, monitor: ProgressMonitor
) -> Table:
    """Build a table with one row per window.

    Parameters
    ----------
    paths : iterable of Path
        Recordings, or directories that contain them.
    settings : SignalSettings
    monitor : ProgressMonitor

    Returns
    -------
    Table
        The columns are the group, the window start, the band powers and, unless the labeling
        method is "none", the label.

    Raises
    ------
    InputError
        If an explicitly selected file is invalid, or no window or band results.
    """
    files = find_recording_files(paths, settings.intervals_path, monitor)
    settings = replace(settings, labeling_method=_resolve_labeling_method(files, settings, monitor))
    warnings: list[str] = []
    recordings = _extract_all_features(files, settings, warnings, monitor)
    warnings += _merge_recording_warnings(recordings)
    recordings = [recording for recording in recordings if recording.window_starts.size]
    if not recordings:
        raise InputError(" ".join(["The recordings give no windows.", *warnings[-3:]]))
    recordings = filter_compatible_recordings(recordings, warnings)
    group_column, window_mask = _build_group_column(recordings, settings)
    window_starts = np.concatenate([recording.window_starts for recording in recordings])
    start_column = Column(
        name=WINDOW_START_COLUMN, column_type="number", values=window_starts[window_mask].round(6)
    )
    power_columns = build_band_power_columns(recordings, window_mask, settings, warnings, monitor)
    columns = [group_column, start_column, *power_columns]
    target = None if settings.labeling_method == "none" else LABEL_COLUMN
    if target:
        labels = np.concatenate([recording.labels.texts for recording in recordings])
        label_column = _build_categorical_column(LABEL_COLUMN, labels[window_mask])
        columns.append(label_column)
        warnings += _find_label_warnings(label_column, group_column, settings)
    source_name = recordings[0].name if len(recordings) == 1 else f"{len(recordings):,} recordings"
    monitor.report_progress(1)
    return Table(
        name=f"Windows of {source_name}",
        columns=tuple(columns),
        target=target,
        warnings=tuple(warnings),
        group_column=RECORDING_COLUMN,
        ignored_column_names=(WINDOW_START_COLUMN,),
        signal_settings=settings,
    )


def _resolve_labeling_method(
    files: list[RecordingFile], settings: SignalSettings, monitor: ProgressMonitor
) -> str:
    if settings.labeling_method:
        return settings.labeling_method
    if settings.intervals_path:
        return "intervals"
    if settings.use_warning_labels or settings.event_label:
        return "annotation"
    labels = collect_annotation_labels(files, monitor.without_progress())
    return infer_labeling_method(files, has_annotations=bool(labels))


def _extract_all_features(
    files: list[RecordingFile],
    settings: SignalSettings,
    warnings: list[str],
    monitor: ProgressMonitor,
) -> list[RecordingFeatures]:
    intervals: dict[str, list[Annotation]] = {}
    if settings.intervals_path:
        intervals, interval_warnings = read_intervals(
            settings.intervals_path, [file.name for file in files]
        )
        warnings += interval_warnings
    all_features = []
    normalizer = LabelNormalizer()
    value_count = 0
    for index, file in enumerate(files):
        subtask = monitor.create_subtask(index / len(files), (index + 1) / len(files), "Measuring")
        subtask.raise_if_cancelled()
        subtask.report_progress(0)
        try:
            recording = file.read_recording(settings.rate, subtask)
        except InputError as error:
            if file.is_explicit or isinstance(error, MissingSamplingRateError):
                raise
            warnings.append(f"A file is left out. {error}")
            continue
        file_annotations = recording.annotations if settings.labeling_method == "annotation" else ()
        annotations = normalizer.normalize_and_filter(
            intervals.get(file.name, file_annotations), settings.event_label
        )
        features = extract_recording_features(file, recording, annotations, settings, subtask)
        all_features.append(features)
        column_count = sum(len(channel.band_powers) for channel in features.channels.values())
        value_count += features.window_starts.size * column_count
        check_value_count(value_count)
    if all_features and settings.labeling_method in TIMED_LABELING_METHODS:
        _check_event_label(normalizer.canonical_labels, settings)
    return all_features


def _check_event_label(canonical_labels: dict[str, str], settings: SignalSettings) -> None:
    if not canonical_labels:
        raise InputError("The recordings have no annotations. Label by a table of intervals.")
    label_list = format_name_list(canonical_labels.values())
    if settings.event_label and normalize_label(settings.event_label) not in canonical_labels:
        raise InputError(f"Nothing is marked '{settings.event_label}'. Choose {label_list}.")
    if settings.use_warning_labels and not settings.event_label and len(canonical_labels) > 1:
        raise InputError(f"Say which of {label_list} is the event to warn of.")


def _merge_recording_warnings(recordings: list[RecordingFeatures]) -> list[str]:
    """Return each distinct warning once, prefixed with the recordings that it applies to."""
    names_by_warning = defaultdict(list)
    for recording in recordings:
        for warning in recording.warnings:
            names_by_warning[warning].append(recording.name)
    return [
        f"{format_name_list(names, max_count=3)}: {warning}"
        for warning, names in names_by_warning.items()
    ]


def _build_group_column(
    recordings: list[RecordingFeatures], settings: SignalSettings
) -> tuple[Column, Array]:
    """Return the group column, and a mask of the windows that belong to a single group."""
    group_by_event = settings.use_warning_labels or len(recordings) == 1
    name_arrays = []
    for recording in recordings:
        split_times = recording.labels.split_times if group_by_event else np.empty(0)
        if split_times.size:
            group_names = [
                f"{recording.name}, event {index + 1}" for index in range(split_times.size + 1)
            ]
        else:
            group_names = [recording.name]
        group_indices = assign_event_groups(recording.window_starts, settings.window, split_times)
        name_arrays.append(np.array([*group_names, ""], object)[group_indices])  # -1 gives "".
    window_groups = np.concatenate(name_arrays)
    window_mask = window_groups != ""
    if not window_mask.any():
        raise InputError("Every window spans the time of two events. Use shorter windows.")
    return _build_categorical_column(RECORDING_COLUMN, window_groups[window_mask]), window_mask


def _build_categorical_column(name: str, texts: Array) -> Column:
    code_by_text = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    codes = np.array([code_by_text[text] for text in texts], float)
    return Column(name=name, column_type="category", values=codes, levels=tuple(code_by_text))


def _find_label_warnings(labels: Column, groups: Column, settings: SignalSettings) -> list[str]:
    """Return the reason, if any, why these labels and groups are unusable for training."""
    if labels.levels == (BEFORE_EVENT_LABEL,):
        return [
            f"No window is {settings.event_distance_minutes:g} minutes from every event, so all "
            "have one label. To train, shorten that distance, or add recordings without events."
        ]
    if labels.levels == (FAR_FROM_EVENT_LABEL,):
        return ["No whole window fits in the minutes before an event. Lengthen the warning time."]
    if len(labels.levels) == 1:
        label = format_name_list(labels.levels)
        return [f"Every window is labelled {label}. Training needs two labels."]
    pair_codes = np.unique(labels.values * len(groups.levels) + groups.values)
    group_counts = np.bincount((pair_codes // len(groups.levels)).astype(int))
    single_group_labels = [
        label for label, count in zip(labels.levels, group_counts, strict=True) if count == 1
    ]
    if single_group_labels:
        return [
            "Only one recording or event has windows labelled "
            f"{format_name_list(single_group_labels)}, so a model "
            "cannot both learn from them and be validated on them. Add more recordings."
        ]
    return []
