"""Jobs of the dialog that imports signal recordings."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from svm_engine.config.signal_config import SignalSettings
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_workbench.jobs import preload
from svm_workbench.jobs.runner import ResultEmitter

if TYPE_CHECKING:
    from svm_engine.data.table import Table

_DEBOUNCE_SECONDS = 0.15  # No preview is computed while a number is still being typed.


@dataclass(frozen=True, kw_only=True)
class RecordingsScanned:
    """The properties of the files that determine the dialog's controls and their defaults."""

    labeling_method: str = "none"
    has_non_edf_files: bool = False  # Those may need a sampling rate.
    annotations: tuple[str, ...] = ()
    interval_labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class RecordingsPreviewed:
    """The imported table and its summary."""

    table: Table
    summary_lines: list[str]


def scan_recordings(
    paths: list[Path],
    intervals_path: Path | None,
    monitor: ProgressMonitor,
    emit_result: ResultEmitter,
) -> None:
    """Find the recordings and their labels, and emit `RecordingsScanned`."""
    monitor = monitor.create_subtask(0, 1, "Reading")
    monitor.report_progress(0)
    preload.wait_for_engine(monitor)
    from svm_engine.signals.event_table import read_intervals
    from svm_engine.signals.file_discovery import (
        collect_annotation_labels,
        find_recording_files,
        infer_labeling_method,
    )

    files = find_recording_files(paths, intervals_path, monitor)
    annotations = tuple(collect_annotation_labels(files, monitor))
    file_names = [file.name for file in files]
    try:
        intervals_by_file = read_intervals(intervals_path, file_names)[0] if intervals_path else {}
    except InputError:  # The preview reports the error if the intervals file is still selected.
        intervals_by_file = {}
    labels = (interval.text for intervals in intervals_by_file.values() for interval in intervals)
    emit_result(
        RecordingsScanned(
            labeling_method=infer_labeling_method(files, bool(annotations)),
            has_non_edf_files=not all(file.is_edf for file in files),
            annotations=annotations,
            interval_labels=tuple(dict.fromkeys(labels)),
        )
    )


def preview_recordings(
    paths: list[Path],
    settings: SignalSettings,
    monitor: ProgressMonitor,
    emit_result: ResultEmitter,
) -> None:
    """Run the full import and emit `RecordingsPreviewed`, so that the preview is exact."""
    monitor.cancel_event.wait(_DEBOUNCE_SECONDS)
    preload.wait_for_engine(monitor)
    from svm_engine.signals import build_window_table
    from svm_engine.signals.import_summary import format_import_summary

    table = build_window_table(paths, settings, monitor)
    emit_result(RecordingsPreviewed(table, format_import_summary(table)))
