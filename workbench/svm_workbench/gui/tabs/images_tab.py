"""The Images tab, for data whose predictors are the pixels of an image."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QSize, Signal
from PySide6.QtGui import QIcon, QPixmap, QShowEvent
from PySide6.QtWidgets import QListView, QVBoxLayout, QWidget

from svm_engine.config.row_selection import TableName
from svm_engine.core.array_types import Array
from svm_engine.core.text import pluralize, truncate_middle
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    ItemDataRole,
    ModelIndex,
    create_label,
    create_row_widget,
    set_help,
)
from svm_workbench.gui.widgets.linked_selection import LinkedSelectionDelegate
from svm_workbench.gui.widgets.row_tooltips import create_grayscale_image, format_row_tooltip
from svm_workbench.jobs.plot_data import ModelPlotData

if TYPE_CHECKING:
    from svm_engine.metrics.prediction_set import PredictionSet
    from svm_engine.pipeline.result import FinalFit

_ICON_SIZE = 56  # pixels
_MAX_IMAGE_COUNT = 20_000
_TEXTS_BY_FILTER = {  # (label, description)
    "support": (
        "Support vectors",
        "The rows that hold the boundary, the strongest of each class first.",
    ),
    "errors": ("Errors on unseen rows", "Each has its actual class, and then the predicted class."),
    "selected": ("Selected rows", "Those that were selected in a plot or a table."),
    "all": ("All training rows", "In the order of the table."),
}


@dataclass(frozen=True, eq=False)
class _RowSubset:
    table_name: TableName
    row_indices: Array
    y_pred: Array | None = None  # for misclassified rows only: the predicted class indices


_EMPTY_SUBSET = _RowSubset("training", np.empty(0, int))


class _ImageListModel(QAbstractListModel):
    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self._view = view
        self.row_subset = _EMPTY_SUBSET
        self._model_data: ModelPlotData | None = None
        self._icon_cache: dict[int, QIcon] = {}  # by item index

    def set_subset(self, model_data: ModelPlotData | None, subset: _RowSubset) -> None:
        self.beginResetModel()
        self._model_data = model_data
        self.row_subset = subset
        self._icon_cache = {}
        self.endResetModel()

    def rowCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else int(self.row_subset.row_indices.size)

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        model_data = self._model_data
        if not (model_data and model_data.images):
            return None
        subset = self.row_subset
        item_index = index.row()
        row_index = int(subset.row_indices[item_index])
        dataset = model_data.result.context.dataset
        table = getattr(dataset.tables, subset.table_name)
        if role == ItemDataRole.DisplayRole:
            if target_name := dataset.target.name:
                text = truncate_middle(table.get_column(target_name).format_cell(row_index), 8)
            else:
                text = str(row_index + 1)
            if subset.y_pred is not None:
                text += f" → {dataset.class_names[subset.y_pred[item_index]]}"
            return text
        if role == ItemDataRole.DecorationRole:
            if item_index not in self._icon_cache:
                pixels = model_data.images.render_row(table, row_index)
                self._icon_cache[item_index] = self._create_icon(pixels)
            return self._icon_cache[item_index]
        if role == ItemDataRole.ToolTipRole:
            return format_row_tooltip(model_data, subset.table_name, row_index)
        return None

    def _create_icon(self, pixels: Array) -> QIcon:
        image_size = round(_ICON_SIZE * self._view.devicePixelRatioF())
        return QIcon(QPixmap.fromImage(create_grayscale_image(pixels, image_size)))


class ImagesPanel(QWidget):
    """Displays the support vectors, the errors, the selected rows or all rows as images."""

    availability_changed = Signal(bool)  # whether the rows are images

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._document = controller.document
        self._row_filter = "support"
        self._model_data: ModelPlotData | None = None
        self.row_filter_combo = ChoiceComboBox("Show", "Which rows are drawn.")
        self.caption_label = create_label(style_role="muted")
        self.list_view = set_help(QListView(), "Images", "Click an image to select its row.")
        self.image_list_model = _ImageListModel(self.list_view)
        self._configure_list_view()
        self._build_layout()
        self._selection_delegate = LinkedSelectionDelegate(
            self.list_view, self._document, self._get_displayed_rows
        )
        self._document.add_listener(self._on_selection_changed, "selection")
        self.row_filter_combo.value_selected.connect(self._set_row_filter)
        controller.plot_data_computed.connect(self._on_plot_data_computed)

    def showEvent(self, event: QShowEvent) -> None:
        self._update_widgets()

    def _configure_list_view(self) -> None:
        view = self.list_view
        view.setModel(self.image_list_model)
        view.setViewMode(QListView.ViewMode.IconMode)
        view.setMovement(QListView.Movement.Static)
        view.setResizeMode(QListView.ResizeMode.Adjust)
        view.setLayoutMode(QListView.LayoutMode.Batched)
        view.setUniformItemSizes(True)
        view.setIconSize(QSize(_ICON_SIZE, _ICON_SIZE))
        font_metrics = self.fontMetrics()
        cell_width = max(_ICON_SIZE + 12, font_metrics.horizontalAdvance("eight → eight") + 8)
        cell_height = _ICON_SIZE + font_metrics.height() + 14
        view.setGridSize(QSize(cell_width, cell_height))

    def _build_layout(self) -> None:
        self.row_filter_combo.setMinimumContentsLength(18)
        controls_row = create_row_widget(
            create_label("Show", word_wrap=False),
            self.row_filter_combo,
            self.caption_label,
            stretch_index=2,
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(controls_row)
        layout.addWidget(self.list_view, 1)

    def _get_displayed_rows(self) -> tuple[TableName, Array]:
        subset = self.image_list_model.row_subset
        return subset.table_name, subset.row_indices

    def _set_row_filter(self, row_filter: str) -> None:
        self._row_filter = row_filter
        self._update_widgets()

    def _on_selection_changed(self) -> None:
        if self._row_filter == "selected" and not self._selection_delegate.is_syncing:
            self._update_widgets()

    def _on_plot_data_computed(self, model_data: ModelPlotData | None) -> None:
        previous_data = self._model_data
        self._model_data = model_data
        # The tab remains available while another model is being fitted to the same table.
        if model_data or self._document.training_table is None:
            self.availability_changed.emit(bool(model_data and model_data.images))
        if not (model_data and previous_data and model_data.result is previous_data.result):
            self._update_widgets()

    def _update_widgets(self) -> None:
        model_data = self._model_data if self.isVisible() else None
        filter_items = ((name, label) for name, (label, _) in _TEXTS_BY_FILTER.items())
        self.row_filter_combo.set_items(filter_items, self._row_filter)
        if not (model_data and model_data.images):
            self.image_list_model.set_subset(None, _EMPTY_SUBSET)
            self.caption_label.setText("The images appear here once there is a model.")
            return
        subset = self._get_filtered_rows(model_data)
        truncated_subset = replace(subset, row_indices=subset.row_indices[:_MAX_IMAGE_COUNT])
        self.image_list_model.set_subset(model_data, truncated_subset)
        image_count = subset.row_indices.size
        count_text = f"{pluralize(image_count, 'image')}." if image_count else "There are none."
        _, description = _TEXTS_BY_FILTER[self._row_filter]
        caption = f"{count_text} {description}"
        if image_count > _MAX_IMAGE_COUNT:
            caption += f" The first {_MAX_IMAGE_COUNT:,} are shown."
        self.caption_label.setText(caption)

    def _get_filtered_rows(self, model_data: ModelPlotData) -> _RowSubset:
        result = model_data.result
        match self._row_filter:
            case "errors":
                validation = result.validation
                if validation and result.context.dataset.class_names:
                    return _find_misclassified_rows(validation.table_name, validation.predictions)
                return _EMPTY_SUBSET
            case "selected":
                selection = self._document.selection
                return _RowSubset(selection.table_name, selection.row_indices)
            case "all":
                return _RowSubset("training", result.final_fit.training_predictions.row_indices)
            case _:
                return _rank_support_vectors(result.final_fit)


def _rank_support_vectors(final_fit: FinalFit) -> _RowSubset:
    """Order the support vectors by decreasing |dual coefficient|, interleaving the classes."""
    svm = final_fit.model.svm
    support_indices = svm.support_indices
    if not final_fit.model.params.model_spec.has_sparse_solution:
        support_indices = support_indices[:0]
    magnitudes = np.abs(svm.dual_coefficients).max(axis=0)[: support_indices.size]
    y_true = final_fit.training_predictions.y_true[support_indices]
    order = np.lexsort((-magnitudes, y_true))
    class_starts = np.searchsorted(y_true[order], y_true[order])
    ranks_in_class = np.arange(order.size) - class_starts
    order = order[np.argsort(ranks_in_class, kind="stable")]  # Every class appears at the start.
    row_indices = final_fit.training_predictions.row_indices[support_indices[order]]
    return _RowSubset("training", row_indices)


def _find_misclassified_rows(table_name: TableName, predictions: PredictionSet) -> _RowSubset:
    error_indices = (predictions.y_pred != predictions.y_true).nonzero()[0]
    # Repeated validation predicts a row several times; its first error is kept.
    row_indices, first_indices = np.unique(
        predictions.row_indices[error_indices], return_index=True
    )
    return _RowSubset(table_name, row_indices, predictions.y_pred[error_indices[first_indices]])
