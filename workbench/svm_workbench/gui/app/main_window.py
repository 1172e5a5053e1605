"""The main window: it creates and lays out the panels, and connects their signals."""

from functools import partial

from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLineEdit,
    QMainWindow,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

import svm_resources
from svm_workbench.gui.app.context_help import ContextHelp
from svm_workbench.gui.app.menus import APP_TITLE, MainMenus
from svm_workbench.gui.app.theme_manager import ThemeManager
from svm_workbench.gui.app.window_state import WindowLayoutStore
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.copy_export_menu import CopyExportMenu
from svm_workbench.gui.files.export_controller import ExportController
from svm_workbench.gui.files.import_controller import ImportController, get_local_paths
from svm_workbench.gui.files.project_file_controller import ProjectFileController
from svm_workbench.gui.panels.cluster_status import ClusterButton
from svm_workbench.gui.panels.example_hint import ExampleHintPanel
from svm_workbench.gui.panels.job_progress import ActivityBar
from svm_workbench.gui.panels.message_banner import MessageBanner
from svm_workbench.gui.panels.row_actions import RowActions
from svm_workbench.gui.panels.selection_status import SelectionBar
from svm_workbench.gui.panels.welcome import WelcomePanel
from svm_workbench.gui.sidebar.sidebar import Sidebar
from svm_workbench.gui.tabs.columns_tab import ColumnsPanel
from svm_workbench.gui.tabs.compare_tab import ComparePanel
from svm_workbench.gui.tabs.dataset_shift_tab import DatasetShiftPanel
from svm_workbench.gui.tabs.demonstrations_tab import DemosPanel
from svm_workbench.gui.tabs.details_tab import DetailsPanel
from svm_workbench.gui.tabs.evaluation_tab import EvaluationPanel
from svm_workbench.gui.tabs.explain_tab import ExplainPanel
from svm_workbench.gui.tabs.features_tab import FeaturesPanel
from svm_workbench.gui.tabs.history_tab import HistoryPanel
from svm_workbench.gui.tabs.images_tab import ImagesPanel
from svm_workbench.gui.tabs.model_tab import ModelPage
from svm_workbench.gui.tabs.predict_tab import PredictPanel
from svm_workbench.gui.tabs.table_tab import TablePanel
from svm_workbench.gui.widgets.controls import create_row_widget
from svm_workbench.gui.widgets.prompts import PromptService
from svm_workbench.gui.widgets.tab_widget import ScrollableTabWidget
from svm_workbench.jobs.project_io import PredictionSource
from svm_workbench.plots.theme import LIGHT_THEME, Theme

_WELCOME_PAGE_INDEX = 0
_WORKSPACE_PAGE_INDEX = 1


class MainWindow(QMainWindow):
    """The application window, which owns the controllers and all panels."""

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(str(svm_resources.ICON_PATH)))
        self.theme_manager = ThemeManager(self)
        self.theme_manager.restore_theme()
        controller = DocumentController(self)
        self.controller = controller
        self.prompt_service = PromptService(self)
        self._is_close_confirmed = False
        self.import_controller = ImportController(self, controller, self.prompt_service)
        self.project_file_controller = ProjectFileController(
            controller, self.prompt_service, lambda: self.tab_widget.current_key
        )
        self.export_controller = ExportController(
            controller, self.project_file_controller, self.prompt_service
        )
        self.row_actions = RowActions(controller, self.export_controller)
        self.copy_export_menu = CopyExportMenu(
            self,
            controller.error_reported.emit,
            self.project_file_controller.check_output_path,
            self.prompt_service,
        )
        self._create_panels(controller, self.import_controller)
        self._add_tabs()
        self._build_layout()
        self.layout_store = WindowLayoutStore(self)
        self.context_help = ContextHelp(self)
        self._connect_signals()
        self.menus = MainMenus(self)
        self._update_title_and_actions()
        self.layout_store.restore_layout()

    @property
    def theme(self) -> Theme:
        """The active theme. Plots read it from their top-level window."""
        return self.theme_manager.theme or LIGHT_THEME

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if get_local_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := get_local_paths(event.mimeData()):
            event.acceptProposedAction()
            self.import_controller.open_paths(paths, is_dropped=True)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.controller.document.is_modified and not self._is_close_confirmed:
            event.ignore()
            self.project_file_controller.confirm_discard(self._close_without_prompt)
            return
        if self.isVisible():
            self.model_page.pinned_card.unpin_model()  # Restores the splitter positions.
            self.layout_store.save_layout()
        self.hide()  # Closing the controllers may block until a library call returns.
        for component in (
            self.prompt_service,
            self.import_controller,
            self.export_controller,
            self.project_file_controller,
            self.controller,
        ):
            component.close()
        super().closeEvent(event)

    def _create_panels(
        self, controller: DocumentController, import_controller: ImportController
    ) -> None:
        self.welcome_panel = WelcomePanel(
            controller, import_controller, self.project_file_controller
        )
        self.sidebar = Sidebar(controller, import_controller)
        self.model_page = ModelPage(controller)
        self.evaluation_panel = EvaluationPanel(controller)
        self.compare_panel = ComparePanel(controller)
        self.explain_panel = ExplainPanel(controller)
        self.demos_panel = DemosPanel(controller)
        self.predict_panel = PredictPanel(controller, self.export_controller)
        self.images_panel = ImagesPanel(controller)
        self.details_panel = DetailsPanel(controller)
        self.features_panel = FeaturesPanel(controller)
        self.columns_panel = ColumnsPanel(controller)
        self.table_panel = TablePanel(controller.document)
        self.history_panel = HistoryPanel(controller)
        self.shift_panel = DatasetShiftPanel(controller.document)
        self.message_banner = MessageBanner(controller, import_controller)
        self.example_hint_panel = ExampleHintPanel(controller.document)
        self.activity_bar = ActivityBar(controller)
        self.cluster_button = ClusterButton(controller)
        self.selection_bar = SelectionBar(controller.document, self.row_actions)
        self.tab_widget = ScrollableTabWidget()
        self.page_stack = QStackedWidget()

    def _connect_signals(self) -> None:
        controller = self.controller
        tabs = self.tab_widget
        self.sidebar.search_button.clicked.connect(self.find_best_model)
        self.selection_bar.table_requested.connect(self._show_selected_rows)
        row_selecting_panels = (
            self.model_page,
            self.evaluation_panel,
            self.demos_panel,
            self.images_panel,
            self.details_panel,
            self.table_panel,
        )
        self.row_actions.install_exclude_shortcut(*row_selecting_panels, self.selection_bar)
        for panel in (self.images_panel, self.shift_panel):
            panel.availability_changed.connect(partial(tabs.set_page_visible, panel))
            tabs.set_page_visible(panel, False)
        self.history_panel.entry_restored.connect(
            lambda is_svm: tabs.show_page(self.model_page if is_svm else self.compare_panel)
        )
        suggested_actions = self.model_page.summary_panel.suggested_actions
        suggested_actions.shifts_requested.connect(lambda: tabs.show_page(self.shift_panel))
        suggested_actions.comparison_requested.connect(self.compare_models)
        self.project_file_controller.project_opened.connect(tabs.select_key)
        self.import_controller.project_selected.connect(self.project_file_controller.open_project)
        self.import_controller.prediction_requested.connect(self._show_predictions)
        self.import_controller.is_prediction_mode = self._is_prediction_mode
        self.predict_panel.open_as_data_requested.connect(self.import_controller.open_as_new_data)
        self.predict_panel.file_requested.connect(self.import_controller.prompt_for_prediction_file)
        self.predict_panel.shifts_changed.connect(self.shift_panel.show_prediction_shifts)
        controller.document.add_listener(
            self._update_title_and_actions, "edits", "opened", "result", "history"
        )
        controller.document.add_listener(self._on_data_changed, "data")
        controller.document.add_listener(lambda: tabs.show_page(self.model_page), "opened")

    def _add_tabs(self) -> None:
        for key, title, page, help_text in (
            (
                "model",
                "Model",
                self.model_page,
                "The result in a sentence, and pictures of the model.",
            ),
            (
                "evaluation",
                "Evaluation",
                self.evaluation_panel,
                "The performance metrics, the confusion matrix and the curves.",
            ),
            ("compare", "Compare", self.compare_panel, "The SVM beside the other usual methods."),
            ("predict", "Predict", self.predict_panel, "Predictions for new rows."),
            (
                "explain",
                "Explain",
                self.explain_panel,
                "Which predictors matter, and whether more rows would help.",
            ),
            (
                "demonstrations",
                "Demonstrations",
                self.demos_panel,
                "What C trades, and how a kernel lifts the rows.",
            ),
            (
                "images",
                "Images",
                self.images_panel,
                "The rows as pictures: support vectors, errors, or all.",
            ),
            (
                "details",
                "Details",
                self.details_panel,
                "The weights, and the part that each training row plays.",
            ),
            (
                "features",
                "Features",
                self.features_panel,
                "The predictors ranked, and how many to keep.",
            ),
            (
                "columns",
                "Columns",
                self.columns_panel,
                "Each column’s type, role and missing values.",
            ),
            ("table", "Table", self.table_panel, "The rows, as they were understood."),
            (
                "history",
                "History",
                self.history_panel,
                "Every model that you tried, and your notes.",
            ),
            (
                "dataset-shift",
                "Dataset shift",
                self.shift_panel,
                "Where another file differs from the training rows.",
            ),
        ):
            self.tab_widget.add_page(key, title, page, help_text)

    def _build_layout(self) -> None:
        workspace = QWidget()
        workspace_layout = QHBoxLayout(workspace)
        workspace_layout.setContentsMargins(0, 4, 8, 0)
        workspace_layout.addWidget(self.sidebar)
        tabs_layout = QVBoxLayout()
        workspace_layout.addLayout(tabs_layout, 1)
        tabs_layout.addWidget(self.example_hint_panel)
        tabs_layout.addWidget(self.tab_widget, 1)
        self.page_stack.addWidget(self.welcome_panel)
        self.page_stack.addWidget(workspace)
        central_widget = QWidget()
        self.setCentralWidget(central_widget)
        central_layout = QVBoxLayout(central_widget)
        central_layout.setContentsMargins(0, 0, 0, 0)
        central_layout.addWidget(self.message_banner)
        central_layout.addWidget(self.page_stack, 1)
        self.statusBar().addWidget(create_row_widget(self.activity_bar), 1)
        self.statusBar().addPermanentWidget(self.selection_bar)
        self.statusBar().addPermanentWidget(self.cluster_button)
        self.selection_bar.update_widgets()
        self.cluster_button.restore_scheduler()
        for widget in self.findChildren(QWidget):  # The window handles all drops.
            widget.setAcceptDrops(False)

    def find_best_model(self) -> None:
        """Show the Model tab and start the search."""
        self.sidebar.search_button.setFocus()  # Commits a number that is still being typed.
        self.tab_widget.show_page(self.model_page)
        self.controller.find_best_model()

    def compare_models(self) -> None:
        """Show the Compare tab and start the comparison."""
        self.tab_widget.show_page(self.compare_panel)
        self.compare_panel.compare_button.click()

    def _show_selected_rows(self) -> None:
        self.tab_widget.show_page(self.table_panel)
        self.table_panel.show_selected_rows()

    def _on_data_changed(self) -> None:
        focus_widget = self.focusWidget()
        if isinstance(focus_widget, QLineEdit):
            # Losing the focus would otherwise commit input for the previous data to the new data.
            focus_widget.setModified(False)
        has_tables = self.controller.document.tables is not None
        self.page_stack.setCurrentIndex(
            _WORKSPACE_PAGE_INDEX if has_tables else _WELCOME_PAGE_INDEX
        )
        self.sidebar.search_button.setFocus()

    def _update_title_and_actions(self) -> None:
        document = self.controller.document
        self.setWindowTitle(
            f"{document.display_name}[*] – {APP_TITLE}" if document.display_name else APP_TITLE
        )
        self.setWindowModified(document.is_modified)
        self.menus.update_actions()

    def _is_prediction_mode(self) -> bool:
        """Return whether dropped rows are for prediction, even if the model is still loading."""
        document = self.controller.document
        expects_new_rows = self.predict_panel.isVisible() or bool(document.path)
        return expects_new_rows and not document.error_message

    def _show_predictions(self, source: PredictionSource) -> None:
        self.tab_widget.show_page(self.predict_panel)
        self.predict_panel.set_source(source)

    def _close_without_prompt(self) -> None:
        self._is_close_confirmed = True
        self.close()
