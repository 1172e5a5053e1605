"""The dialog that converts recordings to a table of band powers, one row per time window."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QVBoxLayout,
    QWidget,
)

from svm_engine.core.errors import InputError
from svm_engine.core.progress import Progress
from svm_workbench.gui.dialogs.signal_form import SignalSettingsForm
from svm_workbench.gui.widgets.controls import (
    FramelessScrollArea,
    create_button,
    create_label,
    create_row_widget,
    format_tooltip,
    set_help,
)
from svm_workbench.jobs.runner import JobFailure, JobFunction, JobRunner
from svm_workbench.jobs.signal_import import (
    RecordingsPreviewed,
    RecordingsScanned,
    preview_recordings,
    scan_recordings,
)

if TYPE_CHECKING:
    from svm_engine.data.table import Table

_FILE_FILTERS = "All files (*);;EDF (*.edf *.rec);;CSV and text (*.csv *.tsv *.txt *.gz)"
_EMPTY_LIST_HINT = (
    "Add EDF files, or files with a column of samples for each channel. Each window of a few "
    "seconds becomes one row, which holds the power in each band of frequencies."
)
_PROGRESS_STEPS = 1000


class ImportPreviewPanel(QFrame):
    """Displays the progress of the conversion, then its summary or error."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.headline_label = create_label(style_role="headline")
        self.details_label = create_label()
        self.warnings_label = create_label(style_role="warning")
        self.progress_bar = set_help(
            QProgressBar(textVisible=False), "Progress", "How much has been measured."
        )
        self.progress_bar.setFixedHeight(12)
        page = QWidget()
        page_layout = QVBoxLayout(page)
        page_layout.setSpacing(10)
        for widget in (
            self.headline_label,
            self.progress_bar,
            self.details_label,
            self.warnings_label,
        ):
            page_layout.addWidget(widget)
        page_layout.addStretch()
        scroll_area = FramelessScrollArea(page)
        for container in (page, scroll_area.viewport()):
            container.setAutoFillBackground(False)
        QVBoxLayout(self).addWidget(scroll_area)

    def show_message(
        self, headline: str, details: Iterable[str] = (), warnings: Iterable[str] = ()
    ) -> None:
        self.progress_bar.hide()
        self.headline_label.setText(headline)
        for widget, text in (
            (self.details_label, "\n".join(details)),
            (self.warnings_label, "\n\n".join(warnings)),
        ):
            widget.setText(text)
            widget.setVisible(bool(text))

    def show_progress(self, progress: Progress) -> None:
        self.show_message(f"{progress.stage}…")
        # A maximum of 0 makes the bar indeterminate.
        self.progress_bar.setMaximum(_PROGRESS_STEPS if progress.fraction else 0)
        self.progress_bar.setValue(round(_PROGRESS_STEPS * progress.fraction))
        self.progress_bar.show()


class SignalImportDialog(QDialog):
    """Scans the listed recordings, then converts them again whenever a setting changes."""

    table_imported = Signal(object)

    def __init__(self, parent: QWidget | None, paths: Iterable[Path] = ()) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import recordings")
        self._paths: list[Path] = []
        self._table: Table | None = None
        self._is_scanned = False
        self.runner = JobRunner("signals", self)
        self.file_list = set_help(QListWidget(), "Recordings", "The files and folders to import.")
        self.file_list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.add_files_button = create_button(
            "Add files…", "EDF files, or files of columns of samples."
        )
        self.add_directory_button = create_button(
            "Add a folder…", "Every recording in it and in its folders."
        )
        self.remove_button = create_button("Remove", "Take the selected lines off the list.")
        self.settings_form = SignalSettingsForm()
        self.preview_panel = ImportPreviewPanel()
        self.accept_button = create_button("Import", "Open the windows as the table to analyse.")
        self.cancel_button = create_button("Cancel", "Close without importing.")
        self._build_layout()
        self.add_files_button.clicked.connect(self._prompt_for_files)
        self.add_directory_button.clicked.connect(self._prompt_for_directory)
        self.remove_button.clicked.connect(self._remove_selected_paths)
        self.file_list.itemSelectionChanged.connect(self._on_selection_changed)
        self.settings_form.settings_changed.connect(self._update_preview)
        self.settings_form.intervals_file_selected.connect(self._rescan_recordings)
        self.runner.message_received.connect(self._on_job_message)
        self.accepted.connect(lambda: self.table_imported.emit(self._table))
        self.finished.connect(self.runner.close)
        self._set_paths(paths)

    def _build_layout(self) -> None:
        controls_layout = QVBoxLayout()
        controls_layout.addWidget(create_label("Recordings", "title"))
        controls_layout.addWidget(self.file_list)
        controls_layout.addWidget(
            create_row_widget(
                self.add_files_button,
                self.add_directory_button,
                QWidget(),
                self.remove_button,
                stretch_index=2,
            )
        )
        controls_layout.addSpacing(8)
        controls_layout.addWidget(self.settings_form)
        controls_layout.addStretch()
        self.file_list.setFixedHeight(5 * self.fontMetrics().height() + 12)
        self.settings_form.setMinimumWidth(self.fontMetrics().averageCharWidth() * 62)
        body_layout = QHBoxLayout()
        body_layout.setSpacing(14)
        body_layout.addLayout(controls_layout)
        body_layout.addWidget(self.preview_panel, 1)
        controls_layout.setSpacing(6)
        button_box = QDialogButtonBox()
        button_box.addButton(self.accept_button, QDialogButtonBox.ButtonRole.ActionRole)
        button_box.addButton(self.cancel_button, QDialogButtonBox.ButtonRole.RejectRole)
        self.accept_button.clicked.connect(self.accept)
        button_box.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addLayout(body_layout)
        layout.addWidget(button_box)
        self.resize(900, 580)

    def _prompt_for_files(self) -> None:
        file_names, _ = QFileDialog.getOpenFileNames(self, "Add recordings", "", _FILE_FILTERS)
        if file_names:
            self._set_paths([*self._paths, *map(Path, file_names)])

    def _prompt_for_directory(self) -> None:
        if directory := QFileDialog.getExistingDirectory(self, "Add a folder of recordings"):
            self._set_paths([*self._paths, Path(directory)])

    def _remove_selected_paths(self) -> None:
        selected_indices = {index.row() for index in self.file_list.selectedIndexes()}
        self._set_paths(
            path for index, path in enumerate(self._paths) if index not in selected_indices
        )

    def _on_selection_changed(self) -> None:
        self.remove_button.setEnabled(bool(self.file_list.selectedItems()))

    def _set_paths(self, paths: Iterable[Path]) -> None:
        self._paths = list(dict.fromkeys(paths))
        self.file_list.clear()
        for path in self._paths:
            item = QListWidgetItem(path.name or str(path), self.file_list)
            item.setToolTip(format_tooltip(str(path)))
        self._on_selection_changed()
        self._rescan_recordings()

    def _rescan_recordings(self) -> None:
        self._is_scanned = False
        self._update_preview()

    def _update_preview(self) -> None:
        self._set_table(None)
        self.runner.discard_jobs()
        if not self._paths:
            self.preview_panel.show_message("No recordings yet", [_EMPTY_LIST_HINT])
        elif not self._is_scanned:
            job = partial(scan_recordings, self._paths, self.settings_form.intervals_path)
            self._start_job("Reading", job)
        else:
            try:
                settings = self.settings_form.build_settings()
                self._start_job("Measuring", partial(preview_recordings, self._paths, settings))
            except InputError as error:
                self._on_job_message(JobFailure(str(error)))

    def _start_job(self, stage: str, job: JobFunction) -> None:
        self.preview_panel.show_progress(Progress(stage, 0))
        self.runner.submit(job)

    def _set_table(self, table: Table | None) -> None:
        self._table = table
        self.accept_button.setEnabled(table is not None)

    def _on_job_message(self, message: object) -> None:
        match message:
            case Progress():
                self.preview_panel.show_progress(message)
            case JobFailure(error_message):
                self.preview_panel.show_message("Not ready to import", warnings=[error_message])
            case RecordingsScanned():
                self._is_scanned = True
                self.settings_form.apply_scan_result(message)
                self._update_preview()
            case RecordingsPreviewed(table, summary_lines):
                self.preview_panel.show_message(summary_lines[0], summary_lines[1:], table.warnings)
                self._set_table(table)
