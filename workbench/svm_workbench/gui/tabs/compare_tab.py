"""The Compare tab: scores, ROC curves and boundaries of the SVM and the baseline methods."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QTabWidget, QVBoxLayout, QWidget

from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.column_choices import get_selectable_columns
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    create_button,
    create_label,
    create_row_widget,
)
from svm_workbench.gui.widgets.plot_card import PlotCard
from svm_workbench.gui.widgets.text_table import (
    ALIGN_CENTER,
    SUCCESS_BACKGROUND,
    TextCell,
    TextTable,
)
from svm_workbench.plots.boundary import BoundaryPlot
from svm_workbench.plots.line_chart import CurvePlot
from svm_workbench.plots.roc import show_comparison_roc

if TYPE_CHECKING:
    from svm_engine.comparison.comparison_result import ComparisonEntry, ModelComparison

_COMPARE_HELP = (
    "Tune and score the SVM with each kernel, and the other usual methods, on the same splits."
)
_SIGNIFICANCE_HELP = (
    "A paired test against the model with the lowest error, corrected for the number of models. "
    "Where a model is not significantly different, these rows cannot say which of the two is "
    "better."
)
_THUMBNAILS_PER_ROW = 5
_AUC_COLUMN = 2
_BOUNDARIES_TAB_INDEX = 1


class BoundaryThumbnail(PlotCard):
    """A small boundary plot without axes or legend, for one compared model."""

    def __init__(self) -> None:
        self.plot = BoundaryPlot()
        super().__init__("", "", self.plot)
        self.plot.setMinimumSize(80, 80)
        self.plot.view_box.setMouseEnabled(x=False, y=False)
        self.legend_label.hide()
        self.current_entry: ComparisonEntry | None = None
        for side in ("left", "bottom"):
            self.plot.plot_item.hideAxis(side)

    def show_entry(self, entry: ComparisonEntry, class_count: int) -> None:
        """Draw the boundary of `entry`, unless it is already drawn."""
        drawn_data = self.current_entry.plot_data if self.current_entry else None
        if entry.plot_data and entry.plot_data is not drawn_data:
            self.set_title(entry.name, entry.note or entry.name)
            self.plot.clear_plot_data()
            self.plot.show_plot_data(entry.plot_data, class_count, reset_view=True, point_size=4)
            self.show_plot([])
        self.current_entry = entry


class ComparePanel(QWidget):
    """Starts a model comparison and displays its results."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._controller = controller
        self._document = controller.document
        self.compare_button = create_button("Compare models", _COMPARE_HELP)
        self.rule_combo = ChoiceComboBox(
            "Existing rule",
            "A column that holds the predictions of a rule that is in use now. It is then not a "
            "predictor.",
        )
        self.comparison_table = TextTable("Comparison", (17, 19, 6, 32, 10))
        self.roc_plot = CurvePlot("ROC curves")
        self.roc_card = PlotCard(
            "ROC curves", "On held-out rows. Select a model to bring it out.", self.roc_plot
        )
        self.caption_label = create_label(style_role="muted")
        self.axes_label = create_label(style_role="muted")
        self.tab_widget = QTabWidget()
        self.thumbnails: list[BoundaryThumbnail] = []
        self._thumbnail_timer = QTimer(self, singleShot=True, interval=0)
        self._build_layout()
        self.compare_button.clicked.connect(controller.compare_models)
        self.rule_combo.value_selected.connect(
            lambda name: controller.edit_roles_and_retune(rule=name)
        )
        self.comparison_table.selectionModel().currentRowChanged.connect(self._show_roc_curves)
        self.tab_widget.currentChanged.connect(self._show_thumbnails)
        self._thumbnail_timer.timeout.connect(self._show_thumbnails)
        controller.activity_changed.connect(self._update_compare_button)
        self._document.add_listener(self._update_widgets, "config", "history")

    def showEvent(self, event: QShowEvent) -> None:
        self._update_widgets()

    def _build_layout(self) -> None:
        self.compare_button.setProperty("role", "primary")
        self.rule_combo.setMinimumContentsLength(16)

        scores_page = QWidget()
        scores_layout = QHBoxLayout(scores_page)
        scores_layout.addWidget(self.comparison_table, 3)
        scores_layout.addWidget(self.roc_card, 1)

        boundaries_page = QWidget()
        boundaries_layout = QVBoxLayout(boundaries_page)
        self._thumbnail_grid = QGridLayout()
        boundaries_layout.addLayout(self._thumbnail_grid, 1)
        boundaries_layout.addWidget(self.axes_label)

        self.tab_widget.addTab(scores_page, "Scores")
        self.tab_widget.addTab(boundaries_page, "Boundaries")
        controls_row = create_row_widget(
            self.compare_button,
            create_label("   Existing rule", word_wrap=False),
            self.rule_combo,
            QWidget(),
            stretch_index=3,
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(controls_row)
        layout.addWidget(self.caption_label)
        layout.addWidget(self.tab_widget, 1)
        layout.addStretch()

    def _update_compare_button(self) -> None:
        is_supervised = self._document.config.model_spec.task != "novelty"
        is_running = self._controller.is_searching or self._controller.is_comparing
        self.compare_button.setEnabled(is_supervised and not is_running)

    def _update_widgets(self) -> None:
        document = self._document
        comparison = document.comparison
        roles = document.config.roles
        if document.training_table is None or not self.isVisible():
            return
        self._update_compare_button()
        rule_items = (
            (column.name, column.name)
            for column in get_selectable_columns(document.training_table)
            if column.name == roles.rule or column.name not in roles.assigned_columns
        )
        self.rule_combo.set_items([(None, "None"), *rule_items], roles.rule)
        self.tab_widget.setVisible(comparison is not None)
        if comparison:
            self.caption_label.setText(comparison.caption_text)
            self._show_table(comparison)
            self._show_roc_curves()
            self._show_thumbnails()
        elif document.error_message:
            self.caption_label.setText(document.error_message)
        elif document.config.model_spec.task == "novelty":
            self.caption_label.setText("The other methods need a target to predict.")
        else:
            self.caption_label.setText(_COMPARE_HELP)

    def _show_table(self, comparison: ModelComparison) -> None:
        rows = [_build_table_row(entry) for entry in comparison.entries]
        self.comparison_table.show_rows(comparison.column_headers, rows)
        self.comparison_table.setColumnHidden(_AUC_COLUMN, not comparison.class_count)

    def _show_roc_curves(self) -> None:
        comparison = self._document.comparison
        entries = comparison.entries if comparison else ()
        selected_index = self.comparison_table.currentIndex().row()
        legend_entries = show_comparison_roc(self.roc_plot, entries, selected_index)
        self.roc_card.setVisible(bool(legend_entries))
        self.roc_card.show_plot(legend_entries)

    def _show_thumbnails(self) -> None:
        """Create at most one plot per event-loop iteration, so that the window stays responsive."""
        comparison = self._document.comparison
        if comparison is None or self.tab_widget.currentIndex() != _BOUNDARIES_TAB_INDEX:
            return
        entries = [entry for entry in comparison.entries if entry.plot_data]
        if len(self.thumbnails) < len(entries):
            self._add_thumbnail()
            self._thumbnail_timer.start()
        for index, thumbnail in enumerate(self.thumbnails):
            thumbnail.setVisible(index < len(entries))
            if index < len(entries):
                thumbnail.show_entry(entries[index], comparison.class_count)
        first_plot_data = entries[0].plot_data if entries else None
        self.axes_label.setText(first_plot_data.caption if first_plot_data else "")

    def _add_thumbnail(self) -> None:
        thumbnail = BoundaryThumbnail()
        row, column = divmod(len(self.thumbnails), _THUMBNAILS_PER_ROW)
        self._thumbnail_grid.addWidget(thumbnail, row, column)
        self._thumbnail_grid.setColumnStretch(column, 1)
        self.thumbnails.append(thumbnail)


def _build_table_row(entry: ComparisonEntry) -> list[TextCell]:
    name, *scores, significance, note = entry.table_row
    background = SUCCESS_BACKGROUND if entry.is_comparable_to_best else None
    return [
        TextCell(text=name, background=background),
        *(TextCell(text=score, alignment=ALIGN_CENTER, background=background) for score in scores),
        TextCell(text=significance, tooltip=_SIGNIFICANCE_HELP, background=background),
        TextCell(text=note, background=background),
    ]
