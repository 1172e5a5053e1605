"""The menu bar of the main window."""

from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

import svm_resources
from svm_workbench.gui.app.theme_manager import THEME_CHOICES

if TYPE_CHECKING:
    from svm_workbench.gui.app.main_window import MainWindow

APP_TITLE = "SVM Workbench"
_StandardKey = QKeySequence.StandardKey
_TAB_SHORTCUTS = tuple(f"Ctrl+{digit}" for digit in "1234567890")


class MainMenus:
    """Builds the menus of `window`, and enables their actions according to the document."""

    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._document = window.controller.document
        menu_bar = window.menuBar()
        file_menu = menu_bar.addMenu("&File")
        edit_menu = menu_bar.addMenu("&Edit")
        data_menu = menu_bar.addMenu("&Data")
        model_menu = menu_bar.addMenu("&Model")
        view_menu = menu_bar.addMenu("&View")
        help_menu = menu_bar.addMenu("&Help")
        self._add_open_actions(file_menu)
        self._add_row_actions(data_menu)
        self._data_dependent_actions = [
            *self._add_document_actions(file_menu),
            *self._add_model_actions(model_menu),
            *self._add_tab_actions(view_menu),
        ]
        self._add_appearance_actions(view_menu)
        self._add_edit_actions(edit_menu)
        help_menu.addAction("&Manual", QKeySequence("F1"), window.context_help.show_manual)
        help_menu.addAction("&About", self._show_about_dialog)

    def update_actions(self) -> None:
        for action in self._data_dependent_actions:
            action.setEnabled(self._document.tables is not None)
        self.undo_action.setEnabled(bool(self._document.undo_stack.undo_steps))
        self.redo_action.setEnabled(bool(self._document.undo_stack.redo_steps))

    def _add_open_actions(self, menu: QMenu) -> None:
        window = self._window
        import_controller = window.import_controller
        menu.addAction("&New", _StandardKey.New, window.project_file_controller.create_project)
        menu.addAction(
            "&Open…", _StandardKey.Open, lambda: import_controller.prompt_for_data_file()
        )
        self.recent_menu = menu.addMenu("Open &recent")
        examples_menu = menu.addMenu("Open an &example")
        self.recent_menu.aboutToShow.connect(self._populate_recent_menu)
        for name, metadata in svm_resources.load_example_metadata().items():
            examples_menu.addAction(
                metadata["title"], partial(window.controller.table_loader.open_example, name)
            )
        menu.addAction("&Import recordings…", lambda: import_controller.import_recordings())

    def _add_document_actions(self, menu: QMenu) -> list[QAction]:
        """Complete the File menu, and return its actions that need an open table."""
        window = self._window
        import_controller = window.import_controller
        export_controller = window.export_controller
        file_controller = window.project_file_controller
        actions = [
            menu.addAction(
                "Add a &validation file…",
                lambda: import_controller.prompt_for_data_file("validation"),
            ),
            menu.addAction(
                "Add a &test file…", lambda: import_controller.prompt_for_data_file("test")
            ),
            menu.addSeparator(),
            menu.addAction("&Save", _StandardKey.Save, lambda: file_controller.save_project()),
            menu.addAction(
                "Save &as…", QKeySequence("Ctrl+Shift+S"), lambda: file_controller.save_project_as()
            ),
        ]
        export_menu = menu.addMenu("E&xport")
        actions.append(export_menu.menuAction())
        actions.append(
            export_menu.addAction(
                "&Report…", QKeySequence("Ctrl+E"), export_controller.export_report
            )
        )
        export_menu.addAction(
            "&LIBSVM model…", partial(export_controller.export_model, ".model", "LIBSVM model")
        )
        export_menu.addAction(
            "&Python script…", partial(export_controller.export_model, ".py", "Python script")
        )
        menu.addSeparator()
        menu.addAction("&Quit", QKeySequence("Ctrl+Q"), window.close)
        return actions

    def _add_edit_actions(self, menu: QMenu) -> None:
        window = self._window
        # The lambdas look `undo_stack` up on each call, because opening a file replaces it.
        self.undo_action = menu.addAction(
            "&Undo", _StandardKey.Undo, lambda: self._document.undo_stack.undo()
        )
        self.redo_action = menu.addAction(
            "&Redo", _StandardKey.Redo, lambda: self._document.undo_stack.redo()
        )
        menu.addSeparator()
        menu.addAction(
            "&Paste a table", _StandardKey.Paste, window.import_controller.paste_from_clipboard
        )
        menu.addSeparator()
        menu.addAction(
            "Pre&ferences…", _StandardKey.Preferences, window.cluster_button.open_preferences
        )

    def _add_model_actions(self, menu: QMenu) -> list[QAction]:
        window = self._window
        return [
            menu.addAction("&Find the best model", QKeySequence("Ctrl+R"), window.find_best_model),
            menu.addAction("&Compare models", QKeySequence("Ctrl+Shift+R"), window.compare_models),
            menu.addAction(
                "&Predict new rows…", window.import_controller.prompt_for_prediction_file
            ),
            menu.addAction("P&in this model", QKeySequence("Ctrl+K"), self._pin_model),
        ]

    def _add_row_actions(self, menu: QMenu) -> None:
        row_actions = self._window.row_actions
        for actions in (
            (
                row_actions.select_support_vectors_action,
                row_actions.select_errors_action,
                row_actions.clear_selection_action,
            ),
            (
                row_actions.exclude_action,
                row_actions.include_action,
                row_actions.discard_edits_action,
            ),
            (row_actions.export_selected_action, row_actions.export_all_action),
        ):
            menu.addActions(actions)
            menu.addSeparator()

    def _add_tab_actions(self, menu: QMenu) -> list[QAction]:
        """Add an action for each permanently visible tab."""
        tabs = self._window.tab_widget
        actions = [
            menu.addAction(tabs.tabText(index), partial(self._activate_tab, index))
            for index in range(tabs.count())
            if tabs.isTabVisible(index)
        ]
        for action, shortcut in zip(actions, _TAB_SHORTCUTS, strict=False):
            action.setShortcut(QKeySequence(shortcut))
        return actions

    def _add_appearance_actions(self, menu: QMenu) -> None:
        window = self._window
        theme_group = QActionGroup(menu)
        menu.addSeparator()
        theme_menu = menu.addMenu("&Theme")
        for choice, label in THEME_CHOICES.items():
            action = theme_menu.addAction(label, partial(window.theme_manager.select_theme, choice))
            theme_group.addAction(action)
            action.setCheckable(True)
            action.setChecked(choice == window.theme_manager.theme_choice)
        shortcuts = QKeySequence.keyBindings(_StandardKey.FullScreen) or [QKeySequence("F11")]
        menu.addAction("&Full screen", self._toggle_full_screen).setShortcuts(shortcuts)
        menu.addAction("&Reset the layout", window.layout_store.reset_layout)

    def _activate_tab(self, index: int) -> None:
        self._window.tab_widget.setCurrentIndex(index)
        self._window.tab_widget.tabBar().setFocus()

    def _pin_model(self) -> None:
        self._window.tab_widget.show_page(self._window.model_page)
        self._window.model_page.pinned_card.pin_model()

    def _toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _populate_recent_menu(self) -> None:
        file_controller = self._window.project_file_controller
        self.recent_menu.clear()
        for path in file_controller.recent_paths:
            label = str(path).replace("&", "&&")  # A single "&" marks a mnemonic.
            self.recent_menu.addAction(label, partial(file_controller.open_project, path))
        if self.recent_menu.isEmpty():
            self.recent_menu.addAction("No projects yet").setEnabled(False)

    def _show_about_dialog(self) -> None:
        text = (
            f"{APP_TITLE} {version('svm-workbench')}\n"
            "Support vector machines, under the MIT licence."
        )
        QMessageBox.about(self._window, f"About {APP_TITLE}", text)
