"""The status bar indicator that is visible while jobs send data to a cluster."""

from PySide6.QtWidgets import QToolButton

from svm_engine.core.text import truncate_middle
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.dialogs.preferences import PreferencesDialog
from svm_workbench.gui.widgets.controls import set_help
from svm_workbench.gui.widgets.settings import read_setting, write_setting


class ClusterButton(QToolButton):
    """Displays the scheduler address, and opens the preferences when clicked."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__(autoRaise=True)
        set_help(
            self, "Cluster", "Tuning and validation run on this cluster. Click to change that."
        )
        self._controller = controller
        self.clicked.connect(self.open_preferences)

    def restore_scheduler(self) -> None:
        """Apply the stored address. Call this after adding the button to the window."""
        self._set_scheduler(read_setting("scheduler"))

    def open_preferences(self) -> None:
        dialog = PreferencesDialog(self.window(), self._controller.scheduler_address)
        dialog.scheduler_selected.connect(lambda address: write_setting("scheduler", address))
        dialog.scheduler_selected.connect(self._set_scheduler)
        dialog.open()

    def _set_scheduler(self, address: str) -> None:
        text = f"Cluster: {truncate_middle(address, 40)}"
        self.setText(text.replace("&", "&&"))  # A single & marks a mnemonic.
        self.setVisible(bool(address))
        self._controller.set_scheduler(address)
