"""The banner for error and status messages."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.import_controller import ImportController
from svm_workbench.gui.widgets.controls import (
    create_button,
    create_label,
    create_tool_button,
    strip_cli_hint,
)
from svm_workbench.jobs.file_reading import ReadResult

_ERROR_STYLE_ROLE = "error"
_STATUS_STYLE_ROLE = "notice"


class MessageBanner(QWidget):
    """Displays the controller's latest message. After a read error it offers the file options."""

    def __init__(self, controller: DocumentController, import_controller: ImportController) -> None:
        super().__init__()
        self._failed_read: ReadResult | None = None
        self.message_label = create_label()
        self.file_options_button = create_button(
            "File options…", "Say how the file should be read."
        )
        dismiss_button = create_tool_button("×", "Close this message")
        self.setProperty("role", _ERROR_STYLE_ROLE)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 6, 8, 6)
        layout.addWidget(self.message_label, 1)
        layout.addWidget(self.file_options_button)
        layout.addWidget(dismiss_button)
        dismiss_button.clicked.connect(lambda: self._show_message(""))
        self.file_options_button.clicked.connect(
            lambda: import_controller.show_file_options(self._failed_read)
        )
        controller.error_reported.connect(self._show_message)
        controller.status_reported.connect(
            lambda message: self._show_message(message, _STATUS_STYLE_ROLE)
        )
        controller.table_loader.read_failed.connect(self._on_read_failed)
        self.hide()

    def _show_message(self, message: str, style_role: str = _ERROR_STYLE_ROLE) -> None:
        """Display `message`, or hide the banner if it is empty."""
        if style_role != self.property("role"):
            self.setProperty("role", style_role)
            for widget in (self, self.message_label):
                widget.style().polish(widget)
        self.message_label.setText(strip_cli_hint(message))
        self.file_options_button.hide()
        self.setVisible(bool(message))

    def _on_read_failed(self, read_result: ReadResult) -> None:
        self._failed_read = read_result
        self._show_message(read_result.error_message)
        self.file_options_button.show()
