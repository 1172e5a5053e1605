"""The Evaluation tab's tables: the confusion matrix, and the overall and per-class metrics."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView

from svm_engine.config.metric_specs import METRICS, PER_CLASS_METRICS
from svm_engine.config.row_selection import RowSelection
from svm_engine.core.array_types import Array
from svm_engine.core.text import format_percent, truncate_middle
from svm_workbench.document.document import Document
from svm_workbench.gui.widgets.controls import get_digit_width
from svm_workbench.gui.widgets.text_table import ALIGN_CENTER, ALIGN_RIGHT, TextCell, TextTable
from svm_workbench.plots.style import SELECTION_COLOR, make_translucent

if TYPE_CHECKING:
    from svm_engine.inspection.evaluation import Evaluation
    from svm_engine.pipeline.result import ValidationResult

_MAX_NAMED_COLUMNS = 2  # With more, the column headers are class numbers.
_MAX_WIDE_COLUMNS = 3  # With more, a cell is too narrow for the number of selected rows.
_MAX_STRETCHED_COLUMNS = 7  # Up to here, the cells fill the view and hold two lines of text.
_CORRECT_COLOR = "#009e73"
_ERROR_COLOR = "#d55e00"


class ConfusionTable(TextTable):
    """The confusion matrix, with actual classes as rows. Clicking a cell selects its samples."""

    def __init__(self, document: Document) -> None:
        super().__init__("Confusion matrix")
        self._document = document
        self._evaluation: Evaluation | None = None
        self.verticalHeader().show()
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumHeight(7 * self.fontMetrics().height())
        self.pressed.connect(self._select_cell_rows)
        document.add_listener(self._on_selection_changed, "selection")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return) and self.currentIndex().isValid():
            self._select_cell_rows(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def show_counts(self, evaluation: Evaluation) -> None:
        """Display the confusion matrix of `evaluation`, which must have one."""
        # Imported lazily for a fast startup; a background job has already loaded it.
        from svm_engine.inspection.evaluation import format_weighted_count

        counts = evaluation.confusion_matrix
        validation = evaluation.result.validation
        assert counts is not None
        assert validation is not None
        self._evaluation = evaluation
        class_names = (*evaluation.result.context.dataset.class_names, "(another)")
        selected_counts = self._count_selected_rows(validation, counts.shape)
        row_totals = counts.sum(axis=1)
        row_count, column_count = counts.shape
        is_stretched = column_count <= _MAX_STRETCHED_COLUMNS

        def build_cell(row: int, column: int) -> TextCell:
            count_text = format_weighted_count(counts[row, column])
            rate = counts[row, column] / (row_totals[row] or 1)
            tooltip = (
                f"{count_text} '{class_names[row]}' rows ({rate:.1%}) were predicted as "
                f"'{class_names[column]}'."
            )
            if selected_count := selected_counts[row, column]:
                if column_count <= _MAX_WIDE_COLUMNS:
                    text = f"{count_text}\n{selected_count:,} selected"
                else:
                    text = f"[{count_text}]"
                tooltip += f" Selected: {selected_count:,}."
                background = make_translucent(SELECTION_COLOR, 0.55)
            else:
                text = count_text
                if is_stretched and rate:
                    text += f"\n{format_percent(rate)}"
                color = _CORRECT_COLOR if row == column else _ERROR_COLOR
                background = make_translucent(color, 0.5 * rate**0.5)
            return TextCell(
                text=text,
                tooltip=f"{tooltip} Click to select them.",
                alignment=ALIGN_CENTER,
                background=background,
                copy_text=count_text,
            )

        column_headers, row_headers = _format_confusion_headers(class_names, column_count)
        self.show_cells(column_headers[:column_count], row_headers[:row_count], build_cell)
        mode = QHeaderView.ResizeMode.Stretch if is_stretched else QHeaderView.ResizeMode.Fixed
        self.horizontalHeader().setDefaultSectionSize(get_digit_width(self, 7))
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(mode)

    def _select_cell_rows(self, index: QModelIndex) -> None:
        validation = self._evaluation.result.validation if self._evaluation else None
        if validation is None:
            return
        predictions = validation.predictions
        cell_mask = (predictions.y_true == index.row()) & (predictions.y_pred == index.column())
        selection = RowSelection.from_indices(
            validation.table_name, predictions.row_indices[cell_mask]
        )
        modifiers = QGuiApplication.keyboardModifiers()
        should_toggle = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        self._document.select_rows(selection, should_toggle)

    def _on_selection_changed(self) -> None:
        # A hidden table is updated when its tab becomes visible.
        if self._evaluation and self.isVisible():
            self.show_counts(self._evaluation)

    def _count_selected_rows(self, validation: ValidationResult, shape: tuple[int, ...]) -> Array:
        """Return the number of selected rows in each cell of a matrix of shape `shape`."""
        predictions = validation.predictions
        row_count, column_count = shape
        cell_count = row_count * column_count
        selected_mask = self._document.selection.get_selected_mask(
            validation.table_name, predictions.row_indices
        )
        cell_indices = (
            predictions.y_true[selected_mask] * column_count + predictions.y_pred[selected_mask]
        )
        if predictions.repeat_count > 1:  # A row counts once in each cell that any repeat gives it.
            row_cell_keys = predictions.row_indices[selected_mask] * cell_count + cell_indices
            cell_indices = np.unique(row_cell_keys) % cell_count
        return np.bincount(cell_indices, minlength=cell_count).reshape(shape)


def _format_confusion_headers(
    class_names: tuple[str, ...], column_count: int
) -> tuple[list[str], list[str]]:
    """Return the column headers and the row headers."""
    short_names = [truncate_middle(name, 14) for name in class_names]
    if column_count <= _MAX_NAMED_COLUMNS:
        column_headers = [f"Predicted\n{name}" for name in short_names]
        row_headers = [f"Actual {name}" for name in short_names]
    else:
        column_headers = [f"Pred.\n{number}" for number in range(1, len(class_names))]
        row_headers = [f"{number}: {name}" for number, name in enumerate(short_names, start=1)]
    return column_headers, row_headers


class MetricsTable(TextTable):
    """The performance metrics with their confidence intervals."""

    def __init__(self) -> None:
        super().__init__("Performance metrics", (20, 7, 10))
        self.setMinimumWidth(get_digit_width(self, 40))

    def show_metrics(self, evaluation: Evaluation) -> None:
        from svm_engine.inspection.evaluation import format_metric_parts

        rows = []
        for metric_name, estimate in evaluation.metrics.items():
            value_text, interval_text = format_metric_parts(metric_name, estimate)
            help_text = evaluation.get_metric_help(metric_name)
            row = (
                TextCell(text=METRICS[metric_name].label, tooltip=help_text),
                TextCell(text=value_text, tooltip=help_text, alignment=ALIGN_RIGHT),
                TextCell(text=interval_text, tooltip=help_text, alignment=ALIGN_CENTER),
            )
            rows.append(row)
        self.show_rows(("Metric", "Value", "95% CI"), rows)
        for column in (0, 1):
            self.resizeColumnToContents(column)


class ClassMetricsTable(TextTable):
    """The per-class metrics, with one row for each class."""

    def __init__(self) -> None:
        metric_widths = [21] * len(PER_CLASS_METRICS)
        super().__init__("Performance metrics by class", (14, *metric_widths))

    def show_class_metrics(self, evaluation: Evaluation) -> None:
        from svm_engine.inspection.evaluation import format_metric_with_interval

        class_names = list(evaluation.metrics_by_class)

        def build_cell(row: int, column: int) -> TextCell:
            class_name = class_names[row]
            if column == 0:
                return TextCell(text=class_name)
            metric_name = PER_CLASS_METRICS[column - 1]
            estimate = evaluation.metrics_by_class[class_name][metric_name]
            return TextCell(
                text=format_metric_with_interval(metric_name, estimate),
                tooltip=METRICS[metric_name].help.format(f"'{class_name}'"),
                alignment=ALIGN_CENTER,
            )

        metric_labels = [METRICS[metric_name].label for metric_name in PER_CLASS_METRICS]
        self.show_cells(("Class", *metric_labels), class_names, build_cell)
