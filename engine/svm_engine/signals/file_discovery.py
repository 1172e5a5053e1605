"""Discovery of recording files, and of the labeling methods that they support."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from svm_engine.config.signal_config import EDF_SUFFIXES
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.signals import edf
from svm_engine.signals.recording import Recording
from svm_engine.signals.sample_files import read_tabular_recording

_RECORDING_SUFFIXES = (
    *EDF_SUFFIXES,
    ".csv",
    ".tsv",
    ".txt",
    ".dat",
    ".asc",
    ".gz",
    ".xlsx",
    ".xls",
    ".ods",
)


@dataclass(frozen=True)
class RecordingFile:
    """A file that may hold a recording."""

    path: Path
    name: str  # The path relative to the common parent directory of all recordings.
    is_explicit: bool  # Selected by the user, as opposed to found in a directory.

    @property
    def is_edf(self) -> bool:
        return self.path.suffix.lower() in EDF_SUFFIXES

    def read_recording(self, sampling_rate: float | None, monitor: ProgressMonitor) -> Recording:
        """Read the file. `sampling_rate` applies only to a table without a time column."""
        if self.is_edf:
            return edf.read_edf_recording(self.path, monitor)
        return read_tabular_recording(self.path, sampling_rate, monitor)


def find_recording_files(
    paths: Iterable[Path], intervals_path: Path | None, monitor: ProgressMonitor
) -> list[RecordingFile]:
    """List the recording files among some paths.

    Parameters
    ----------
    paths : iterable of Path
        Directories are searched recursively, skipping hidden entries.
    intervals_path : Path or None
        The table of intervals, which is excluded.
    monitor : ProgressMonitor

    Raises
    ------
    InputError
        If a path does not exist, or there is no recording.
    """
    explicit_by_path: dict[Path, bool] = {}
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for an overlong name)
            raise InputError(f"{path} cannot be found. Check its name.")
        if path.is_dir():
            for file_path in _iter_candidate_files(path.resolve(), monitor):
                explicit_by_path.setdefault(file_path, False)
        else:
            explicit_by_path[_resolve_parent(path)] = True
    if intervals_path:
        explicit_by_path.pop(_resolve_parent(intervals_path), None)
    if not explicit_by_path:
        raise InputError("No recordings were found. Choose EDF files, or CSV or text files.")
    names_by_depth = zip(*(path.parent.parts for path in explicit_by_path), strict=False)
    common_depth = len(list(takewhile(lambda names: len(set(names)) == 1, names_by_depth)))
    return [
        RecordingFile(path, "/".join(path.parts[common_depth:]), is_explicit=is_explicit)
        for path, is_explicit in explicit_by_path.items()
    ]


def _resolve_parent(path: Path) -> Path:
    """Make `path` absolute. A symbolic link keeps its name and directory, which may be a label."""
    return path.parent.resolve() / path.name


def _iter_candidate_files(directory: Path, monitor: ProgressMonitor) -> Iterator[Path]:
    for parent, directory_names, file_names in os.walk(directory):
        monitor.raise_if_cancelled()
        directory_names[:] = sorted(name for name in directory_names if not name.startswith("."))
        for name in sorted(file_names):
            if name.lower().endswith(_RECORDING_SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)


def collect_annotation_labels(files: list[RecordingFile], monitor: ProgressMonitor) -> list[str]:
    """Return the distinct annotation texts of the EDF files, most frequent first.

    Parameters
    ----------
    files : list of RecordingFile
        Unreadable files are skipped; `build_window_table` reports them.
    monitor : ProgressMonitor
    """
    text_counts: Counter[str] = Counter()
    for index, file in enumerate(files):
        monitor.report_progress(index / len(files))
        if file.is_edf:
            with suppress(InputError):
                annotations = file.read_recording(None, monitor).annotations
                text_counts.update(annotation.text for annotation in annotations)
    return [text for text, _ in text_counts.most_common()]


def infer_labeling_method(files: list[RecordingFile], has_annotations: bool) -> str:
    """Return the default key of `LABELING_METHODS`.

    Parameters
    ----------
    files : list of RecordingFile
        If their directories have different names, those are the labels.
    has_annotations : bool
    """
    if len({file.path.parent.name for file in files}) > 1:
        return "folder"
    return "annotation" if has_annotations else "none"
