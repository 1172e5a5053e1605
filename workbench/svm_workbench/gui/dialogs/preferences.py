"""The Preferences dialog, which selects the Dask scheduler for tuning and validation."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QVBoxLayout, QWidget

from svm_workbench.gui.widgets.controls import (
    create_button,
    create_label,
    create_row_widget,
    get_digit_width,
    set_help,
)
from svm_workbench.jobs import training
from svm_workbench.jobs.runner import JobFailure, JobRunner

_DESCRIPTION = (
    "Tuning and validation run on this computer, and nothing leaves it. To run them on a Dask "
    "cluster instead, give its scheduler’s address. Your rows are then sent there, so name only a "
    "cluster that you trust."
)
_StandardButton = QDialogButtonBox.StandardButton


class PreferencesDialog(QDialog):
    """Edits the scheduler address, and tests the connection to it."""

    scheduler_selected = Signal(str)  # The address, or "" to run locally.

    def __init__(self, parent: QWidget, scheduler_address: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Preferences")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.runner = JobRunner("preferences", self)
        self.status_label = create_label()
        self.address_edit = set_help(
            QLineEdit(scheduler_address, placeholderText="This computer", clearButtonEnabled=True),
            "Scheduler",
            "Such as tcp://server:8786. Whoever runs the cluster can tell you.",
        )
        self.test_connection_button = create_button("Try it", "Ask the cluster, sending no rows.")
        self.button_box = QDialogButtonBox(_StandardButton.Ok | _StandardButton.Cancel)
        self._build_layout()
        self.test_connection_button.clicked.connect(self._test_connection)
        self.address_edit.textChanged.connect(self._on_address_changed)
        self.button_box.accepted.connect(self.accept)
        self.button_box.rejected.connect(self.reject)
        self.runner.message_received.connect(self._on_job_message)
        self.accepted.connect(
            lambda: self.scheduler_selected.emit(self.address_edit.text().strip())
        )
        self.finished.connect(self.runner.close)
        self._on_address_changed(scheduler_address)

    def _build_layout(self) -> None:
        self.status_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.status_label.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        layout = QVBoxLayout(self)
        layout.addWidget(create_label("More than one computer", "title"))
        layout.addWidget(create_label(_DESCRIPTION, "muted"))
        layout.addWidget(
            create_row_widget(
                create_label("Scheduler", word_wrap=False),
                self.address_edit,
                self.test_connection_button,
                stretch_index=1,
            )
        )
        layout.addWidget(self.status_label, 1)
        layout.addWidget(self.button_box)
        self.setMinimumWidth(get_digit_width(self, 66))

    def _on_address_changed(self, text: str) -> None:
        self.runner.discard_jobs()
        self.status_label.clear()
        self.test_connection_button.setEnabled(bool(text.strip()))

    def _test_connection(self) -> None:
        self.status_label.setText("Asking…")
        self.runner.submit(partial(training.run_cluster_check_job, self.address_edit.text()))

    def _on_job_message(self, message: object) -> None:
        self.status_label.setText(
            message.message if isinstance(message, JobFailure) else "The cluster is ready."
        )
