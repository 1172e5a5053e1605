"""Routing of opened, dropped and pasted data to a loader, a dialog or the Predict tab."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QWidget

from svm_engine.config.file_options import PastedText, TableSource
from svm_engine.config.signal_config import EDF_SUFFIXES, Recordings
from svm_engine.core.text import truncate_middle
from svm_workbench.document.output_files import PROJECT_SUFFIX
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.dialogs.import_preview import FileOptionsDialog
from svm_workbench.gui.dialogs.signal_import import SignalImportDialog
from svm_workbench.gui.widgets.prompts import PromptService
from svm_workbench.jobs import file_reading
from svm_workbench.jobs.file_reading import ReadResult, SplitRole

_SPLIT_NAME_PATTERNS = {
    "validation": r"(?<![a-z])val(id[a-z]*)?(?![a-z])",
    "test": r"(?<![a-z])test(ing|set)?(?![a-z])|\.t$",
}
_OPEN_AS_NEW_LABEL = "Open as new data"
_FILE_FILTERS = (
    "All files (*);;"  # LIBSVM files have no suffix
    "Projects (*.svmproj);;"
    "Workbooks (*.xlsx *.xlsm *.xlsb *.xls *.ods);;CSV and text (*.csv *.tsv *.txt *.data *.gz);;"
    "Weka and Orange (*.arff *.tab);;Recordings (*.edf *.rec)"
)


def get_local_paths(mime_data: QMimeData) -> list[Path]:
    """Return the local files of a drop or the clipboard."""
    return [Path(url.toLocalFile()) for url in mime_data.urls() if url.isLocalFile()]


def _is_recording(path: Path) -> bool:
    return os.path.isdir(path) or path.suffix.lower() in EDF_SUFFIXES  # noqa: PTH112


def _assign_splits(paths: Sequence[Path]) -> dict[str, Path]:
    """Map split names to `paths` by their file names, or return {} if these are ambiguous."""
    paths_by_split = {}
    for path in paths:
        matching_splits = [
            split
            for split, pattern in _SPLIT_NAME_PATTERNS.items()
            if re.search(pattern, path.name.lower())
        ]
        split_name = matching_splits[0] if len(matching_splits) == 1 else "training"
        paths_by_split[split_name] = path
    is_unambiguous = len(paths_by_split) == len(paths) and "training" in paths_by_split
    return paths_by_split if is_unambiguous else {}


class ImportController(QObject):
    """Decides how incoming data is used, and prompts the user if that is ambiguous.

    Attributes
    ----------
    active_dialog : QDialog or None
        The open file options or signal import dialog.
    is_prediction_mode : callable
        Returns whether dropped rows are for prediction. The main window sets it.
    """

    project_selected = Signal(object)
    prediction_requested = Signal(object)

    def __init__(
        self, window: QWidget, controller: DocumentController, prompt_service: PromptService
    ) -> None:
        super().__init__(window)
        self._window = window
        self._controller = controller
        self._table_loader = controller.table_loader
        self._document = controller.document
        self._prompt_service = prompt_service
        self.active_dialog: QDialog | None = None
        self.is_prediction_mode: Callable[[], bool] = lambda: False
        self._table_loader.compatible_table_read.connect(self._on_compatible_table_read)
        self._table_loader.ambiguous_table_read.connect(self.show_file_options)

    def prompt_for_data_file(self, role: SplitRole | None = None) -> None:
        """Prompt for a file, and open it, or attach it as the validation or test table."""
        title = f"Open a {role or 'data'} file"
        file_name, _ = QFileDialog.getOpenFileName(self._window, title, "", _FILE_FILTERS)
        if not file_name:
            return
        if role:
            self._table_loader.open_source(Path(file_name), role)
        else:
            self.open_paths([Path(file_name)])

    def prompt_for_prediction_file(self) -> None:
        file_name, _ = QFileDialog.getOpenFileName(
            self._window, "Choose rows to predict", "", _FILE_FILTERS
        )
        if file_name:
            path = Path(file_name)
            self.prediction_requested.emit(Recordings((path,)) if _is_recording(path) else path)

    def open_paths(self, paths: Sequence[Path], *, is_dropped: bool = False) -> None:
        """Open a project, recordings, one table, or the splits of a dataset.

        Parameters
        ----------
        paths : sequence of Path
            One or more files or directories.
        is_dropped : bool, default=False
            Whether they were dropped or pasted, in which case they may hold rows to predict.
        """
        first_path = paths[0]
        if first_path.suffix.lower() == PROJECT_SUFFIX:
            self.project_selected.emit(first_path)
        elif any(map(_is_recording, paths)):
            self._route_recordings(paths, is_dropped=is_dropped)
        elif len(paths) == 1:
            self._route_source(first_path, is_dropped=is_dropped)
        elif paths_by_split := _assign_splits(paths):
            self._table_loader.submit(partial(file_reading.open_split_files, paths_by_split))
        else:
            first_file_label = f"Use only {truncate_middle(first_path.name)}".replace("&", "&&")
            self._prompt_service.show_prompt(
                f"These are {len(paths):,} files, and a table is one. Is each a recording, with a "
                "column of samples for each channel?",
                {
                    "Yes, they are recordings": partial(
                        self._route_recordings, paths, is_dropped=True
                    ),
                    first_file_label: partial(self._route_source, first_path, is_dropped=True),
                },
            )

    def open_as_new_data(self, source: TableSource | Recordings) -> None:
        if isinstance(source, Recordings):
            self.import_recordings(source.paths)
        else:
            self._table_loader.open_source(source)

    def _route_source(self, source: TableSource, *, is_dropped: bool) -> None:
        if is_dropped and self.is_prediction_mode():
            self.prediction_requested.emit(source)
        else:
            self._table_loader.open_source(source, is_dropped=is_dropped)

    def _route_recordings(self, paths: Sequence[Path], *, is_dropped: bool) -> None:
        table = self._document.training_table
        request_prediction = partial(self.prediction_requested.emit, Recordings(tuple(paths)))
        if not (is_dropped and self._document.result and table and table.signal_settings):
            self.import_recordings(paths)
        elif self.is_prediction_mode():
            request_prediction()
        else:
            actions = {
                "Predict them": request_prediction,
                _OPEN_AS_NEW_LABEL: partial(self.import_recordings, paths),
            }
            self._prompt_service.show_prompt("What are these recordings for?", actions)

    def _on_compatible_table_read(self, read_result: ReadResult) -> None:
        """Prompt for the table's use. If it lacks the target, a tuned model predicts it."""
        source = read_result.request.source
        target = self._document.config.roles.target
        has_target = bool(target and read_result.table and read_result.table.find_column(target))
        if target and not has_target and self._document.is_search_result:
            self.prediction_requested.emit(source)
            return
        actions: dict[str, Callable[[], object]] = {}
        if has_target:
            actions["Use as the test file"] = partial(
                self._table_loader.open_source, source, "test"
            )
        actions["Predict its rows"] = partial(self.prediction_requested.emit, source)
        actions[_OPEN_AS_NEW_LABEL] = partial(self._table_loader.accept_read_result, read_result)
        text = f"{truncate_middle(source.name)} has the columns of the open table. What is it for?"
        self._prompt_service.show_prompt(text, actions)

    def paste_from_clipboard(self) -> None:
        """Handle the clipboard's files, or its text if that has several lines, like a drop."""
        mime_data = QApplication.clipboard().mimeData()
        paths = get_local_paths(mime_data) if mime_data else []
        if paths:
            self.open_paths(paths, is_dropped=True)
            return
        text = mime_data.text() if mime_data else ""
        if re.search(r"[\r\n]", text.strip()):
            self._route_source(PastedText(text), is_dropped=True)
        else:
            self._controller.error_reported.emit(
                "The clipboard holds no table. Copy the headings and the rows in your spreadsheet."
            )

    def show_file_options(self, read_result: ReadResult | None = None) -> None:
        """Show the file options dialog for `read_result`, which defaults to the training file."""
        if read_result is None:
            read_result = self._table_loader.current_read_result
        if read_result:
            dialog = FileOptionsDialog(self._window, read_result)
            dialog.table_accepted.connect(self._table_loader.load_table)
            self._show_dialog(dialog)

    def import_recordings(self, paths: Sequence[Path] = ()) -> None:
        dialog = SignalImportDialog(self._window, paths)
        dialog.table_imported.connect(self._table_loader.load_table)
        self._show_dialog(dialog)

    def close(self) -> None:
        if self.active_dialog:
            self.active_dialog.reject()

    def _show_dialog(self, dialog: QDialog) -> None:
        self.close()
        self.active_dialog = dialog
        dialog.finished.connect(self._on_dialog_finished)
        dialog.open()

    def _on_dialog_finished(self) -> None:
        if self.active_dialog:
            self.active_dialog.deleteLater()
            self.active_dialog = None
