"""Context-sensitive help: F1 opens the manual at the section for the active panel."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from svm_workbench.gui.dialogs.manual import ManualDialog

if TYPE_CHECKING:
    from svm_workbench.gui.app.main_window import MainWindow


class ContextHelp:
    """Maps the panels of `window` to links into the manual."""

    def __init__(self, window: MainWindow) -> None:
        self._window = window
        sidebar = window.sidebar
        model_page = window.model_page
        self.links_by_widget: dict[QWidget, str] = {
            sidebar.data_panel: "data.md#types-and-roles",
            sidebar.model_panel: "models.md",
            sidebar.class_cost_section: "models.md#costs-priors-and-weights",
            sidebar.search_section: "methods.md#the-search",
            sidebar.validation_section: "evaluation.md#validation-methods",
            model_page.summary_panel: "window.md#the-sentence",
            model_page.boundary_card: "plots.md#decision-boundary",
            model_page.pinned_card: "exploring.md#pinning-a-model",
            model_page.histogram_card: "plots.md#histogram-of-projections",
            model_page.residual_card: "plots.md#regression",
            model_page.search_card: "plots.md#grid-search-heat-map",
            window.welcome_panel: "tutorial.md",
            window.evaluation_panel: "evaluation.md#performance-metrics",
            window.compare_panel: "evaluation.md#compare",
            window.explain_panel: "evaluation.md#explain",
            window.demos_panel: "plots.md#error-and-margin-against-c",
            window.images_panel: "plots.md#images",
            window.predict_panel: "projects.md#predicting",
            window.details_panel: "models.md#reading-a-model",
            window.features_panel: "preprocessing.md#ranking-and-selection",
            window.columns_panel: "data.md#types-and-roles",
            window.table_panel: "exploring.md#selecting-rows",
            window.history_panel: "evaluation.md#compare",
            window.shift_panel: "evaluation.md#warnings",
        }

    @cached_property
    def manual_dialog(self) -> ManualDialog:
        return ManualDialog(self._window)

    def show_manual(self) -> None:
        """Open the manual for the current tab, or on the Model tab for the focused panel."""
        panel = self._find_active_panel()
        self.manual_dialog.open_page(self.links_by_widget[panel] if panel else "window.md")

    def _find_active_panel(self) -> QWidget | None:
        current_pages = (self._window.tab_widget.current_page, self._window.welcome_panel)
        focus_widget = self._window.focusWidget()
        visible_panels = [panel for panel in self.links_by_widget if panel.isVisible()]
        for panel in visible_panels:
            if panel in current_pages:
                return panel
        for panel in visible_panels:
            if focus_widget and panel.isAncestorOf(focus_widget):
                return panel
        return None
