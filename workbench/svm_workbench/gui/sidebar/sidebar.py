"""The sidebar: the configuration panels in a scroll area, above the search button."""

from PySide6.QtWidgets import QVBoxLayout, QWidget

from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.import_controller import ImportController
from svm_workbench.gui.sidebar.class_cost_panel import ClassCostPanel
from svm_workbench.gui.sidebar.data_panel import DataPanel
from svm_workbench.gui.sidebar.model_panel import ModelPanel
from svm_workbench.gui.sidebar.search_panel import SearchOptionsPanel
from svm_workbench.gui.sidebar.validation_panel import ValidationOptionsPanel
from svm_workbench.gui.widgets.controls import (
    CollapsibleSection,
    FramelessScrollArea,
    WheelEventFilter,
    create_button,
    create_label,
    create_row_widget,
    get_digit_width,
)

_PREFERRED_WIDTH_DIGITS = 39
_COMPACT_WIDTH_DIGITS = 35
_MAX_PREFERRED_WIDTH = 340  # pixels; a font that reaches it gets the compact width


class Sidebar(QWidget):
    """The container of all panels that edit the analysis configuration."""

    def __init__(self, controller: DocumentController, import_controller: ImportController) -> None:
        super().__init__()
        self._document = controller.document
        self.data_panel = DataPanel(controller, import_controller)
        self.model_panel = ModelPanel(controller)
        self.class_cost_panel = ClassCostPanel(controller)
        self.search_options_panel = SearchOptionsPanel(controller, import_controller)
        self.validation_options_panel = ValidationOptionsPanel(controller, import_controller)
        self.class_cost_section = CollapsibleSection(
            "Costs and weights",
            "For when some mistakes, or some rows, matter more.",
            self.class_cost_panel,
        )
        self.search_section = CollapsibleSection(
            "Search options",
            "Where the search looks, and how it scores.",
            self.search_options_panel,
        )
        self.validation_section = CollapsibleSection(
            "Validation options",
            "Which rows are held out to measure the error.",
            self.validation_options_panel,
        )
        self.validation_section.setObjectName("Check options")  # its key in QSettings
        self.search_button = create_button(
            "Find the best model",
            "Try many models, keep the best, and estimate its error without bias.",
        )
        self._build_layout()
        controller.activity_changed.connect(
            lambda: self.search_button.setEnabled(not controller.is_searching)
        )
        self._document.add_listener(self._on_config_changed, "config")

    def _build_layout(self) -> None:
        content = QWidget()
        content_layout = QVBoxLayout(content)
        content_layout.setContentsMargins(12, 6, 6, 0)
        content_layout.addWidget(self.data_panel)
        content_layout.addSpacing(8)
        content_layout.addWidget(create_label("Model", "title"))
        content_layout.addWidget(self.model_panel)
        content_layout.addWidget(self.class_cost_section)
        content_layout.addWidget(self.search_section)
        content_layout.addWidget(self.validation_section)
        content_layout.addStretch()
        WheelEventFilter(content)

        self.search_button.setProperty("role", "primary")
        footer = create_row_widget(self.search_button)
        footer.setContentsMargins(12, 0, 6, 0)

        width = get_digit_width(self, _PREFERRED_WIDTH_DIGITS)
        if width >= _MAX_PREFERRED_WIDTH:
            width = get_digit_width(self, _COMPACT_WIDTH_DIGITS)
        self.setFixedWidth(width)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(FramelessScrollArea(content), 1)
        layout.addWidget(footer)

    def _on_config_changed(self) -> None:
        config = self._document.config
        title = "Costs and weights" if config.model_spec.task == "classification" else "Row weights"
        if config.class_costs or config.class_priors or config.roles.weight:
            title += ": in use"
        self.class_cost_section.toggle_button.setText(title)
