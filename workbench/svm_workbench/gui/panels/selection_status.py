"""The status bar's display of the row selection."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QToolButton, QWidget

from svm_engine.core.text import pluralize
from svm_workbench.document.document import Document
from svm_workbench.gui.panels.row_actions import RowActions
from svm_workbench.gui.widgets.controls import create_label, create_tool_button


class SelectionBar(QWidget):
    """The number of selected rows, and buttons for the actions on them."""

    table_requested = Signal()

    def __init__(self, document: Document, row_actions: RowActions) -> None:
        super().__init__()
        self._document = document
        self._row_actions = row_actions
        self.count_label = create_label(style_role="inferred", word_wrap=False)
        self.show_rows_button = create_tool_button(
            "Show in the table", "List only these rows, in the Table tab."
        )
        self.show_rows_button.setAutoRaise(False)
        self.exclude_button = QToolButton()
        self.include_button = QToolButton()
        self.export_selected_button = QToolButton()
        self.clear_selection_button = QToolButton()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 4, 0)
        layout.addWidget(self.count_label)
        layout.addWidget(self.show_rows_button)
        for button, action in (
            (self.exclude_button, row_actions.exclude_action),
            (self.include_button, row_actions.include_action),
            (self.export_selected_button, row_actions.export_selected_action),
            (self.clear_selection_button, row_actions.clear_selection_action),
        ):
            button.setDefaultAction(action)
            button.setAccessibleName(action.text().replace("&", ""))
            layout.addWidget(button)
        size_policy = self.sizePolicy()
        size_policy.setRetainSizeWhenHidden(True)  # The plots must not move during a selection.
        self.setSizePolicy(size_policy)
        self.show_rows_button.clicked.connect(self.table_requested)
        document.add_listener(self.update_widgets, "selection", "rows")

    def update_widgets(self) -> None:
        selection = self._document.selection
        noun = "row" if selection.table_name == "training" else f"{selection.table_name} row"
        row_count = len(selection)
        self.count_label.setText(f"{pluralize(row_count, noun)} selected")
        self.exclude_button.setVisible(self._row_actions.exclude_action.isEnabled())
        self.include_button.setVisible(self._row_actions.include_action.isEnabled())
        self.setVisible(row_count > 0)
