"""The Predict tab: predictions for the rows of a file, and for a manually entered sample."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import pluralize, truncate_middle
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.export_controller import TABLE_FILE_TYPES, ExportController
from svm_workbench.gui.tabs.base import ResultTab
from svm_workbench.gui.tabs.sample_form import SampleForm
from svm_workbench.gui.widgets.controls import (
    create_button,
    create_label,
    create_row_widget,
    get_digit_width,
    strip_cli_hint,
)
from svm_workbench.gui.widgets.text_table import (
    HIGHLIGHT_BACKGROUND,
    TARGET_BACKGROUND,
    TextCell,
    TextTable,
)
from svm_workbench.jobs import project_io
from svm_workbench.jobs.runner import JobFunction, ResultEmitter

if TYPE_CHECKING:
    from svm_engine.data.table import Column, Table
    from svm_engine.pipeline.result import AnalysisResult

_FILE_HINT = "Drop or paste new rows here. They need the model’s predictor columns, in any order."
_FORM_HINT = "Type what you know. An empty box counts as a missing value."
_MAX_RESIZED_COLUMNS = 60
_MAX_MEASURED_ROWS = 100
_MAX_CONTENT_DIGITS = 50
_PADDING_DIGITS = 3


class PredictPanel(ResultTab):
    """Applies the current model to `source` and to the sample in the form."""

    file_requested = Signal()
    open_as_data_requested = Signal(object)
    shifts_changed = Signal(str, object)  # the file name, and its distribution shifts

    def __init__(self, controller: DocumentController, exporter: ExportController) -> None:
        super().__init__(controller)
        self._exporter = exporter
        self._prediction_service = project_io.PredictionService()
        self.source: project_io.PredictionSource | None = None
        self._displayed_result: AnalysisResult | None = None  # whose predictions the table holds
        self._create_widgets()
        self._build_layout()
        self.browse_button.clicked.connect(self.file_requested)
        self.save_button.clicked.connect(self._save_predictions)
        self.open_as_data_button.clicked.connect(
            lambda: self.open_as_data_requested.emit(self.source)
        )
        self.calibrate_button.clicked.connect(lambda: controller.edit_and_retune(probability=True))
        self.sample_form.values_changed.connect(self.request_update)
        self._document.add_listener(self._on_document_opened, "opened")

    def set_source(self, source: project_io.PredictionSource | None) -> None:
        """Set the rows to predict, and start predicting them."""
        self.source = source
        self._displayed_result = None
        self._clear_predictions(self._pending_title)
        self.request_update()

    def create_job(self, result: AnalysisResult | None) -> JobFunction | None:
        table = self._document.training_table
        source = self.source
        self.calibrate_button.setVisible(
            result is not None
            and result.context.dataset.task == "classification"
            and not result.final_fit.model.calibration
        )
        self.prediction_label.clear()
        self.details_label.setText(_FORM_HINT)
        if result is None or table is None:
            self._displayed_result = None
            self._clear_predictions("Predictions need a model. " + self._document.error_message)
            return None
        self.sample_form.show_columns(_get_form_columns(result, table))
        sample_values = self.sample_form.sample_values
        has_sample = any(value != "" for value in sample_values.values())
        is_table_stale = (
            self._displayed_result is None
            or self._displayed_result.final_fit is not result.final_fit
        )
        if is_table_stale:
            self._clear_predictions(self._pending_title)
        service = self._prediction_service

        def run_predictions(monitor: ProgressMonitor, emit_result: ResultEmitter) -> None:
            try:
                if has_sample:
                    service.predict_sample(result, table, sample_values, monitor, emit_result)
                if source and is_table_stale:
                    service.predict_file(
                        result, table, source, monitor.without_progress(), emit_result
                    )
            except InputError as error:
                emit_result(error)

        return run_predictions

    def show_job_result(self, job_result: object) -> None:
        match job_result:
            case InputError():
                self._clear_predictions(strip_cli_hint(str(job_result)))
            case project_io.PredictionsReady(source=None):
                self._show_sample_prediction(job_result)
            case project_io.PredictionsReady(source=source) if source is self.source:
                self._displayed_result = self._document.result
                self._show_file_predictions(job_result)

    @property
    def _pending_title(self) -> str:
        return f"Reading {self.source.name}…" if self.source else _FILE_HINT

    def _create_widgets(self) -> None:
        self.browse_button = create_button(
            "Choose a file…", "A file of new rows, with the model’s predictor columns."
        )
        self.save_button = create_button(
            "Save…", "Save the rows with their predictions, as a spreadsheet."
        )
        self.open_as_data_button = create_button(
            "Open as new data", "Learn from this file instead."
        )
        self.calibrate_button = create_button(
            "Give probabilities", "Fit the model again, with a probability for each prediction."
        )
        self.title_label = create_label(style_role="title")
        self.warnings_label = create_label(style_role="warning")
        self.predictions_table = TextTable("Predictions")
        self.predictions_table.placeholder_text = "The predictions appear here."
        self.sample_form = SampleForm()
        self.prediction_label = create_label(style_role="headline")
        self.details_label = create_label(style_role="muted")

    def _build_layout(self) -> None:
        buttons_row = create_row_widget(
            self.browse_button, self.save_button, self.calibrate_button, QWidget(), stretch_index=3
        )
        file_layout = QVBoxLayout()
        file_layout.addWidget(buttons_row)
        file_layout.addWidget(
            create_row_widget(self.title_label, self.open_as_data_button, stretch_index=0)
        )
        file_layout.addWidget(self.warnings_label)
        file_layout.addWidget(self.predictions_table, 1)

        form_container = QWidget()
        form_layout = QVBoxLayout(form_container)
        form_layout.setContentsMargins(8, 0, 0, 0)
        form_layout.addWidget(create_label("One case", "title"))
        form_layout.addWidget(self.sample_form, 1)
        form_layout.addWidget(self.prediction_label)
        form_layout.addWidget(self.details_label)
        form_container.setFixedWidth(get_digit_width(self, 38))

        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addLayout(file_layout, 1)
        layout.addWidget(form_container)

    def _on_document_opened(self) -> None:
        self.sample_form.clear_fields()
        self.set_source(None)

    def _clear_predictions(self, title: str) -> None:
        self.title_label.setText(title)
        self.warnings_label.hide()
        self.predictions_table.show_rows((), ())
        self.save_button.setEnabled(False)
        self.open_as_data_button.setVisible(self.source is not None)
        self.shifts_changed.emit("", [])

    def _show_sample_prediction(self, predictions: project_io.PredictionsReady) -> None:
        # The first added column is the prediction, and the last is a note.
        headers, values = (
            row[-predictions.added_column_count :] for row in predictions.preview_rows
        )
        self.prediction_label.setText(_format_cell_value(values[0]))
        sentences = [
            f"{header.capitalize()}: {_format_cell_value(value)}."
            for header, value in zip(headers[1:-1], values[1:-1], strict=True)
        ]
        sentences.append(values[-1])
        sentences.extend(map(strip_cli_hint, predictions.messages))
        self.details_label.setText(" ".join(sentences))

    def _show_file_predictions(self, predictions: project_io.PredictionsReady) -> None:
        self._fill_predictions_table(predictions)
        file_name = truncate_middle(predictions.source.name) if predictions.source else ""
        title = f"{file_name}: {pluralize(predictions.row_count, 'row')}."
        if predictions.class_count_text:
            title += f" Predictions: {predictions.class_count_text}."
        displayed_count = len(predictions.preview_rows) - 1  # The first row is the header.
        if displayed_count < predictions.row_count:
            title += f" The first {displayed_count:,} are shown; all are saved."
        self.title_label.setText(title)
        self.warnings_label.setText("\n".join(map(strip_cli_hint, predictions.messages)))
        self.warnings_label.setVisible(bool(predictions.messages))
        self.save_button.setEnabled(True)
        self.shifts_changed.emit(file_name, predictions.shifts)

    def _fill_predictions_table(self, predictions: project_io.PredictionsReady) -> None:
        """Display the added columns first, so that they are visible without scrolling."""
        headers, *rows = predictions.preview_rows
        file_column_count = len(headers) - predictions.added_column_count
        column_order = [*range(file_column_count, len(headers)), *range(file_column_count)]
        note_column = predictions.added_column_count - 1

        def build_cell(row: int, column: int) -> TextCell:
            value = rows[row][column_order[column]]
            background = None
            if column == note_column and value:
                background = HIGHLIGHT_BACKGROUND
            elif column == 0:
                background = TARGET_BACKGROUND
            return TextCell(text=_format_cell_value(value), background=background)

        ordered_headers = [headers[source_index] for source_index in column_order]
        self.predictions_table.show_cells(ordered_headers, [""] * len(rows), build_cell)
        measured_rows = predictions.preview_rows[:_MAX_MEASURED_ROWS]
        for column, source_index in enumerate(column_order[:_MAX_RESIZED_COLUMNS]):
            max_length = max(len(_format_cell_value(row[source_index])) for row in measured_rows)
            digit_count = _PADDING_DIGITS + min(max_length, _MAX_CONTENT_DIGITS)
            self.predictions_table.setColumnWidth(column, get_digit_width(self, digit_count))

    def _save_predictions(self) -> None:
        result = self._document.result
        table = self._document.training_table
        source = self.source
        input_paths = [source] if isinstance(source, Path) else getattr(source, "paths", ())
        output_path = self._exporter.prompt_for_output_path(
            "Save the predictions", TABLE_FILE_TYPES, *input_paths, stem_suffix=" predictions"
        )
        if output_path and result and table and source:
            write_predictions = self._prediction_service.write_predictions
            self._exporter.submit(partial(write_predictions, result, table, source, output_path))


def _get_form_columns(result: AnalysisResult, table: Table) -> list[Column]:
    """Return the columns that the model uses, with word columns replaced by their text column."""
    columns = []
    for input_index in np.unique(result.final_fit.model.preprocessor.input_indices):
        column = result.context.dataset.input_columns[input_index]
        if hasattr(column, "text_column_name"):
            column = table.get_column(column.text_column_name)
        columns.append(column)
    return list(dict.fromkeys(columns))


def _format_cell_value(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.6g}" if isinstance(value, float) else str(value)
