"""The banner with the instructions for a bundled example."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

import svm_resources
from svm_workbench.document.document import Document
from svm_workbench.gui.widgets.controls import create_label, create_tool_button


class ExampleHintPanel(QWidget):
    """Displays the open example's hint until the user dismisses it."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.hint_label = create_label()
        # Markdown is safe here because the text is bundled, never user-supplied.
        self.hint_label.setTextFormat(Qt.TextFormat.MarkdownText)
        self.dismiss_button = create_tool_button("×", "Hide this advice")
        self.setProperty("role", "hint")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 4, 4, 4)
        layout.addWidget(self.hint_label, 1)
        layout.addWidget(self.dismiss_button)
        self.dismiss_button.clicked.connect(self.hide)
        document.add_listener(self._update_widgets, "opened")
        self.hide()

    def _update_widgets(self) -> None:
        metadata = svm_resources.load_example_metadata().get(self._document.example_name, {})
        hint = metadata.get("hint", "")
        self.hint_label.setText(hint)
        self.setVisible(bool(hint))
