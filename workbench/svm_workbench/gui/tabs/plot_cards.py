"""The cards for the histogram of projections, the residuals and the grid-search heat map."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent

from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.controls import ChoiceComboBox, create_label, create_row_widget
from svm_workbench.gui.widgets.linked_selection import link_plot_selection
from svm_workbench.gui.widgets.plot_card import PlotCard
from svm_workbench.gui.widgets.row_tooltips import format_row_tooltip
from svm_workbench.jobs.plot_data import ModelPlotData
from svm_workbench.plots import legends
from svm_workbench.plots.heat_map import SearchHeatMap
from svm_workbench.plots.histogram import HistogramPlot
from svm_workbench.plots.residuals import ResidualPlot

if TYPE_CHECKING:
    from svm_engine.pipeline.training_context import TrainingContext


class SubmodelComboBox(ChoiceComboBox):
    """Selects one binary classifier of a multiclass model. It is hidden for other models."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__(
            "Binary classifier",
            "Several classes are told apart by binary classifiers, each with two sides.",
        )
        self.setMinimumContentsLength(12)
        self._context: TrainingContext | None = None
        self._submodel_items: list[tuple[object, str]] = []  # cached for `_context`
        self.value_selected.connect(lambda index: controller.set_view(submodel_index=index))
        controller.plot_data_computed.connect(self._on_plot_data_computed)
        self.hide()

    def _on_plot_data_computed(self, model_data: ModelPlotData | None) -> None:
        if model_data is None or model_data.result.context.strategy.submodel_count <= 1:
            self.hide()
            return
        self.show()
        context = model_data.result.context
        if context is not self._context:
            self._context = context
            self._submodel_items = list(enumerate(context.submodel_names))
        submodel_index = model_data.view.submodel_index % len(self._submodel_items)
        self.set_items(self._submodel_items, submodel_index)


class HistogramCard(PlotCard):
    """The histogram of decision values. A binary classifier's threshold can be dragged in it."""

    def __init__(self, controller: DocumentController) -> None:
        self.plot = HistogramPlot()
        super().__init__(*legends.HISTOGRAM_TEXTS, self.plot)
        self.submodel_combo = SubmodelComboBox(controller)
        self.header_layout.addWidget(self.submodel_combo, 1)
        self._controller = controller
        self._model_data: ModelPlotData | None = None
        link_plot_selection(self.plot, controller.document)
        self.plot.threshold_dragged.connect(self._on_threshold_dragged)
        controller.plot_scheduler.plot_data_computed.connect(self._on_plot_data_computed)
        self._on_plot_data_computed(None)

    def showEvent(self, event: QShowEvent) -> None:
        self._on_plot_data_computed(self._model_data)

    def _on_threshold_dragged(self, decision_value: float) -> None:
        result = self._controller.document.result
        calibration = result.final_fit.model.calibration if result else None
        if calibration:  # A calibrated model's threshold is a probability.
            self._controller.set_threshold(calibration.compute_positive_probability(decision_value))
        else:
            self._controller.set_threshold(decision_value)

    def _on_plot_data_computed(self, model_data: ModelPlotData | None) -> None:
        self._model_data = model_data
        if model_data and not self.isVisible():
            return
        histogram = model_data.histogram if model_data else None
        if model_data is None or histogram is None:
            self.show_hint("The rows’ distances from the boundary appear here.")
            return
        dataset = model_data.result.context.dataset
        class_count = len(dataset.class_names)
        self.plot.show_histogram(histogram, class_count)
        is_binary = dataset.task == "classification" and class_count == 2
        self.plot.set_threshold_movable(is_binary and not model_data.is_preview)
        threshold_label = "threshold" if model_data.is_preview else "threshold: drag it"
        self.show_plot(legends.build_histogram_legend(histogram, dataset, threshold_label))


class ResidualCard(PlotCard):
    """The actual-against-predicted plot and the residual plot of a regression model."""

    def __init__(self, controller: DocumentController) -> None:
        self.actual_vs_predicted_plot = ResidualPlot(plots_residuals=False)
        self.residual_plot = ResidualPlot(plots_residuals=True)
        super().__init__(
            *legends.RESIDUAL_TEXTS,
            create_row_widget(self.actual_vs_predicted_plot, self.residual_plot),
        )
        self.row_set_label = create_label(style_role="muted", word_wrap=False)
        self.header_layout.addWidget(self.row_set_label)
        for plot in (self.actual_vs_predicted_plot, self.residual_plot):
            link_plot_selection(plot, controller.document)
        controller.plot_scheduler.plot_data_computed.connect(self._on_plot_data_computed)
        self._on_plot_data_computed(None)

    def _on_plot_data_computed(self, model_data: ModelPlotData | None) -> None:
        residuals = model_data.residuals if model_data else None
        self.row_set_label.setText(f"{residuals.split_name} rows" if residuals else "")
        if model_data is None or residuals is None:
            self.show_hint("The predictions appear here, beside the true values.")
            return
        for plot in (self.actual_vs_predicted_plot, self.residual_plot):
            plot.show_residuals(residuals)
            plot.tooltip_provider = partial(format_row_tooltip, model_data)
        self.show_plot(legends.build_residual_legend(residuals))


class SearchCard(PlotCard):
    """The heat map of tuning scores. Clicking a parameter combination fits its model."""

    def __init__(self, controller: DocumentController) -> None:
        self.plot = SearchHeatMap()
        super().__init__(
            "Grid-search heat map",
            f"{legends.SEARCH_CAPTION} Click one to see its model.",
            self.plot,
        )
        self._document = controller.document
        self._use_tube_grid = False
        self._click_hint_label = create_label("Click to see a model", "muted")
        self._click_hint_label.setAlignment(
            Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        )
        self.grid_combo = ChoiceComboBox(
            "Heat map", "The tube is searched last, with the best kernel."
        )
        self.grid_combo.setMinimumContentsLength(11)
        self.set_min_plot_height(10)
        self.header_layout.addWidget(self._click_hint_label, 1)
        self.header_layout.addWidget(self.grid_combo)
        self.grid_combo.value_selected.connect(self._on_grid_selected)
        self.plot.candidate_clicked.connect(controller.select_candidate)
        self._document.add_listener(self._update_widgets, "search")
        self._document.add_listener(self._on_result_changed, "result")
        self._document.add_listener(
            lambda: self.plot.mark_current_params(self._document.params), "params"
        )
        self._update_widgets()

    def _on_result_changed(self) -> None:
        if self._document.search is None:
            self._update_widgets()

    def _on_grid_selected(self, use_tube_grid: bool) -> None:
        self._use_tube_grid = use_tube_grid
        self._update_widgets()

    def _update_widgets(self) -> None:
        document = self._document
        search = document.search
        self._click_hint_label.setVisible(search is not None)
        self.grid_combo.setVisible(bool(search and search.tube_grid))
        if search is None and document.tuned_result:
            self.show_hint("There was nothing to search for this model.")
            return
        if search is None:
            self.show_hint(
                "Press “Find the best model”, and\nthe models it tries fill a heat map here."
            )
            return
        if search.tube_grid:
            symbol = search.tube_grid.axes[-1].parameter.symbol
            grid_items = [(False, "C and kernel"), (True, f"C and {symbol}")]
            self.grid_combo.set_items(grid_items, self._use_tube_grid)
        self.plot.show_search(search, use_tube_grid=self._use_tube_grid)
        self.plot.mark_current_params(document.params)
        is_unlabeled = document.context is not None and document.context.dataset.is_unlabeled
        self.show_plot(legends.build_search_legend(self.plot, search, is_unlabeled=is_unlabeled))
