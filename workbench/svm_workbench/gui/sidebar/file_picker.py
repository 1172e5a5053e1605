"""The control that attaches or detaches a validation or test file."""

from PySide6.QtWidgets import QPushButton, QWidget

from svm_engine.core.text import truncate_middle
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.import_controller import ImportController
from svm_workbench.gui.widgets.controls import (
    create_form_layout,
    create_row_widget,
    create_tool_button,
    set_help,
)
from svm_workbench.jobs.file_reading import SplitRole


class FilePicker(QWidget):
    """A browse button labeled with the name of the file for `role`, and a remove button."""

    def __init__(
        self,
        controller: DocumentController,
        import_controller: ImportController,
        role: SplitRole,
        help_text: str,
    ) -> None:
        super().__init__()
        self._document = controller.document
        self._role = role
        self.browse_button = set_help(QPushButton(), f"Choose a {role} file", help_text)
        self.browse_button.setMinimumWidth(60)
        self.remove_button = create_tool_button("×", f"Stop using this {role} file")
        layout = create_form_layout(self)
        layout.addRow(create_row_widget(self.browse_button, self.remove_button, stretch_index=0))
        self.browse_button.clicked.connect(lambda: import_controller.prompt_for_data_file(role))
        self.remove_button.clicked.connect(lambda: controller.detach_table(role))
        self._document.add_listener(self._update_widgets, "config")

    def _update_widgets(self) -> None:
        table = getattr(self._document.tables, self._role, None)
        text = truncate_middle(table.name, 16) if table else "Choose…"
        self.browse_button.setText(text.replace("&", "&&"))  # A single & marks a mnemonic.
        self.remove_button.setVisible(table is not None)
