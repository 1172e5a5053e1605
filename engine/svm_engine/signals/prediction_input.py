"""Conversion of new recordings to prediction input, with the training signal settings."""

import io
from dataclasses import replace
from pathlib import Path

from svm_engine.config.file_options import FileOptions, PastedText, TableSource
from svm_engine.config.signal_config import WINDOW_START_COLUMN, Recordings, SignalSettings
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.io.loading import read_table
from svm_engine.io.table_rows import prepare_output_rows
from svm_engine.io.writing import write_csv
from svm_engine.signals.window_table import build_window_table


def convert_to_table_source(
    source: TableSource | Recordings,
    training_settings: SignalSettings | None,
    monitor: ProgressMonitor,
) -> TableSource:
    """Return the CSV text of the windows of recordings, or any other source unchanged.

    Parameters
    ----------
    source : Path, PastedText or Recordings
    training_settings : SignalSettings or None
        Those of a model trained on recordings. For such a model, a file counts as a recording
        unless it is a window table.
    monitor : ProgressMonitor

    Raises
    ------
    InputError
        If `source` is Recordings and `training_settings` is None.
    """
    if (
        training_settings
        and isinstance(source, Path)
        and not read_table(source, FileOptions(), monitor).find_column(WINDOW_START_COLUMN)
    ):
        source = Recordings((source,))
    if not isinstance(source, Recordings):
        return source
    if training_settings is None:
        raise InputError("This model was not made from recordings, so it cannot predict any.")
    unlabeled_settings = replace(
        training_settings,
        labeling_method="none",
        intervals_path=None,
        event_label=None,
        use_warning_labels=False,
    )
    _, rows = prepare_output_rows(
        build_window_table(source.paths, unlabeled_settings, monitor), None
    )
    buffer = io.StringIO()
    write_csv(rows, buffer)
    return PastedText(buffer.getvalue(), source.name)
