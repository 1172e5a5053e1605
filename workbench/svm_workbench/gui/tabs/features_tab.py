"""The Features tab: feature ranking and feature selection."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QSpinBox, QVBoxLayout, QWidget

from svm_engine.config.preprocessing_config import RANKING_METHODS, SEARCH_FEATURE_COUNT
from svm_engine.core.text import truncate_middle
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.tabs.base import ResultTab
from svm_workbench.gui.tabs.plot_cards import SubmodelComboBox
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    create_label,
    create_row_widget,
    set_help,
)
from svm_workbench.gui.widgets.plot_card import PlotCard
from svm_workbench.jobs import tab_jobs
from svm_workbench.jobs.runner import JobFunction
from svm_workbench.plots.bar_chart import BarPlot
from svm_workbench.plots.line_chart import CurvePlot, LineSeries
from svm_workbench.plots.style import (
    GRAY,
    HELD_OUT_COLOR,
    format_legend_entry,
    get_class_style,
    make_translucent,
)

if TYPE_CHECKING:
    from svm_engine.pipeline.result import AnalysisResult

# The selection state of a predictor. The first two equal the values of a boolean mask.
_DROPPED = 0
_SELECTED = 1
_FORCED = 2
# Each value is (color, legend label). The order is that of the legend.
_STYLES_BY_STATE: dict[int, tuple[QColor | str, str]] = {
    _SELECTED: (HELD_OUT_COLOR, "kept"),
    _FORCED: ("#009e73", "always included (●)"),
    _DROPPED: (make_translucent(GRAY, 0.5), "left out"),
}
_AXIS_TITLES_BY_METHOD = {
    "test": "Evidence, as -log10 p (above 2 means p < 0.01)",
    "correlation": "Strength, from 0 to 1",
    "gain": "Information, in bits",
    "mutual-information": "Information that it adds, in bits",
}
_FIXED_COUNT_MODE = "best"
_SELECTION_MODE_ITEMS = [
    (None, "All predictors"),
    (_FIXED_COUNT_MODE, "The best"),
    (SEARCH_FEATURE_COUNT, "Choose the number by cross-validation"),
]
_RANKING_CAPTION = (
    "This ranking uses all the training rows. The error is measured with a ranking made afresh in "
    "each fold. Click a bar to always include a predictor for reasons of your own, not for its "
    "rank here."
)


class FeaturesPanel(ResultTab):
    """Plots the ranking of the predictors, and edits how many of them the model uses."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__(controller)
        self._ranked_names: list[str] = []
        self._create_widgets()
        self._build_layout()
        self.ranking_method_combo.value_selected.connect(
            lambda name: controller.edit_preprocessing(ranking_method=name)
        )
        self.selection_mode_combo.value_selected.connect(self._on_selection_mode_selected)
        self.feature_count_spin_box.valueChanged.connect(
            lambda feature_count: controller.edit_config(feature_selection=feature_count)
        )
        self.ranking_plot.bar_clicked.connect(
            lambda bar_index: controller.toggle_always_include(self._ranked_names[bar_index])
        )
        self._document.add_listener(self._update_widgets, "config", "search")

    def create_job(self, result: AnalysisResult | None) -> JobFunction | None:
        document = self._document
        is_supervised = document.config.model_spec.task != "novelty"
        if result and is_supervised:
            return partial(tab_jobs.run_ranking_job, result, document.view.submodel_index)
        self._show_word_weights(None)
        if is_supervised:
            hint = document.error_message or "The ranking appears here once there is a model."
        else:
            hint = "Predictors are ranked against a target, and outlier detection has none."
        self.ranking_card.show_hint(hint)
        return None

    def show_job_result(self, job_result: object) -> None:
        if not isinstance(job_result, tab_jobs.FeatureRankingReady):
            return
        ranking = job_result.ranking
        self._ranked_names = ranking.input_names
        states = np.where(ranking.forced_mask, _FORCED, ranking.selected_mask).tolist()
        colors = [_STYLES_BY_STATE[state][0] for state in states]
        labels = [
            f"● {name}" if is_forced else name
            for name, is_forced in zip(ranking.input_names, ranking.forced_mask, strict=True)
        ]
        axis_title = _AXIS_TITLES_BY_METHOD[ranking.method]
        self.ranking_plot.show_bars(labels, ranking.scores, colors, axis_title)
        legend_entries = [
            format_legend_entry("■", color, label)
            for state, (color, label) in _STYLES_BY_STATE.items()
            if state in states
        ]
        count_text = f"Showing {len(labels):,} of {ranking.total_input_count:,} predictors"
        self.ranking_card.show_plot([*legend_entries, format_legend_entry("", None, count_text)])
        self._show_word_weights(job_result)

    def _create_widgets(self) -> None:
        self.ranking_method_combo = ChoiceComboBox(
            "Rank by", "Point at an entry to read what it measures."
        )
        self.ranking_method_combo.setMinimumContentsLength(14)
        self.selection_mode_combo = ChoiceComboBox(
            "Keep",
            "Feature selection: how many predictors the model keeps. Cross-validation keeps as "
            "many as prove best. Those marked “Always include” are kept as well.",
        )
        self.selection_mode_combo.setMinimumContentsLength(27)
        self.feature_count_spin_box = set_help(
            QSpinBox(minimum=1, maximum=10**6, value=5),
            "Predictors to keep",
            "So many of the best are kept.",
        )
        self.feature_count_spin_box.setKeyboardTracking(False)
        self.ranking_plot = BarPlot("Feature ranking")
        self.word_weights_plot = BarPlot("Word coefficients")
        self.feature_count_plot = CurvePlot("Tuning score by number of predictors")
        self.ranking_card = PlotCard(
            "Feature ranking", "Each predictor is judged against the target.", self.ranking_plot
        )
        self.word_weights_card = PlotCard(
            "Largest word coefficients",
            "The most telling words, by their weights in the model.",
            self.word_weights_plot,
        )
        self.feature_count_card = PlotCard(
            "Number of predictors", "The best of a few models for each.", self.feature_count_plot
        )

    def _build_layout(self) -> None:
        self.word_weights_card.header_layout.addWidget(SubmodelComboBox(self._controller))
        self.ranking_card.body_layout.addWidget(create_label(_RANKING_CAPTION, "muted"))
        self._controls_row = create_row_widget(
            create_label("Rank by", word_wrap=False),
            self.ranking_method_combo,
            create_label("   Keep", word_wrap=False),
            self.selection_mode_combo,
            self.feature_count_spin_box,
            QWidget(),
            stretch_index=5,
        )
        self._side_container = QWidget()
        side_layout = QVBoxLayout(self._side_container)
        side_layout.setContentsMargins(0, 0, 0, 0)
        side_layout.addWidget(self.word_weights_card, 2)
        side_layout.addWidget(self.feature_count_card, 1)
        content_layout = QHBoxLayout()
        content_layout.addWidget(self.ranking_card, 3)
        content_layout.addWidget(self._side_container, 2)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(self._controls_row)
        layout.addLayout(content_layout, 1)
        self.word_weights_card.hide()

    def _on_selection_mode_selected(self, mode: str | None) -> None:
        feature_selection = (
            self.feature_count_spin_box.value() if mode == _FIXED_COUNT_MODE else mode
        )
        self._controller.edit_config(feature_selection=feature_selection)

    def _update_widgets(self) -> None:
        config = self._document.config
        feature_count = config.selected_feature_count
        self._controls_row.setVisible(config.model_spec.task != "novelty")
        self.ranking_method_combo.set_choices(
            RANKING_METHODS.values(), config.preprocessing.ranking_method
        )
        mode = _FIXED_COUNT_MODE if feature_count else config.feature_selection
        self.selection_mode_combo.set_items(_SELECTION_MODE_ITEMS, mode)
        self.feature_count_spin_box.setVisible(feature_count is not None)
        with QSignalBlocker(self.feature_count_spin_box):
            self.feature_count_spin_box.setValue(
                feature_count or self.feature_count_spin_box.value()
            )
        self.feature_count_card.setVisible(config.feature_selection == SEARCH_FEATURE_COUNT)
        is_side_empty = self.feature_count_card.isHidden() and self.word_weights_card.isHidden()
        self._side_container.setVisible(not is_side_empty)
        self._show_feature_count_curve()

    def _show_feature_count_curve(self) -> None:
        search = self._document.search
        if not (search and search.scores_by_feature_count):
            self.feature_count_card.show_hint(
                "Press “Find the best model” to try\n1, 2, 4, 8 … and all of them."
            )
            return
        feature_counts, scores = np.array(search.scores_by_feature_count).T
        line = LineSeries(x=np.log2(feature_counts), y=scores, color=HELD_OUT_COLOR, symbol="o")
        self.feature_count_plot.show_lines([line], ("Predictors kept", "Tuning score"))
        ticks = [
            (position, f"{feature_count:,.0f}")
            for position, feature_count in zip(line.x, feature_counts, strict=True)
        ]
        self.feature_count_plot.plot_item.getAxis("bottom").setTicks([ticks])
        legend_entries = []
        if search.coarse_grids:
            selected_count = search.coarse_grids[0].base_params.selected_feature_count
            legend_entries.append(f"The search kept {selected_count:,}.")
        self.feature_count_card.show_plot(legend_entries)

    def _show_word_weights(self, job_result: tab_jobs.FeatureRankingReady | None) -> None:
        top_words = job_result.top_words if job_result else None
        self.word_weights_card.setVisible(bool(top_words))
        self._update_widgets()
        if not (job_result and top_words):
            return
        class_names = job_result.class_names
        class_count = len(class_names) or 2  # Regression uses the colors of two classes.
        negative_color, positive_color = (
            get_class_style(class_index, class_count)[0] for class_index in job_result.class_pair
        )
        colors = [positive_color if weight > 0 else negative_color for weight in top_words.weights]
        self.word_weights_plot.show_bars(top_words.words, top_words.weights, colors, "Coefficient")
        if class_names:
            side_names = (*class_names, "the rest")
            negative_label, positive_label = (
                f"for {truncate_middle(side_names[class_index], 20)}"
                for class_index in job_result.class_pair
            )
        else:
            negative_label = "lowers it"
            positive_label = "raises it"
        self.word_weights_card.show_plot(
            [
                format_legend_entry("■", positive_color, positive_label),
                format_legend_entry("■", negative_color, negative_label),
            ]
        )
