"""Modal prompts, which block input to the window but not its background jobs."""

import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

type PromptActions = Mapping[str, Callable[[], object]]

_CRASH_MESSAGE = (
    "Something went wrong inside SVM Workbench, not in your data. Your work is still here, and "
    "can be saved. The details will help whoever fixes it."
)


class PromptService(QObject):
    """Shows a window's message boxes, one at a time, and its save dialogs."""

    _exception_raised = Signal(str)  # the formatted traceback

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.message_box: QMessageBox | None = None
        self._exception_raised.connect(
            self._on_exception_raised, Qt.ConnectionType.QueuedConnection
        )

    def show_prompt(
        self, text: str, actions: PromptActions, *, dismiss_text: str = "Cancel", details: str = ""
    ) -> None:
        """Open a message box and return at once. A message box that is still open is dismissed.

        Parameters
        ----------
        text : str
            The message, as plain text.
        actions : mapping of str to callable
            The callback for each button label. The first button is the default.
        dismiss_text : str
            Label of the button that only closes the message box.
        details : str
            Text of the expandable details area.
        """
        self.close()
        message_box = QMessageBox(self._window, text=text, textFormat=Qt.TextFormat.PlainText)
        self.message_box = message_box
        message_box.setWindowTitle("SVM Workbench")
        message_box.setDetailedText(details)
        actions_by_button = {
            message_box.addButton(label, QMessageBox.ButtonRole.AcceptRole): action
            for label, action in actions.items()
        }
        dismiss_button = message_box.addButton(dismiss_text, QMessageBox.ButtonRole.RejectRole)
        message_box.setEscapeButton(dismiss_button)
        message_box.setDefaultButton(next(iter(actions_by_button), dismiss_button))

        def on_finished() -> None:
            self.message_box = None
            message_box.deleteLater()
            clicked_button = message_box.clickedButton()
            for button, action in actions_by_button.items():
                if button is clicked_button:
                    action()

        message_box.finished.connect(on_finished)
        message_box.open()

    def prompt_for_save_path(
        self, title: str, initial_path: str, file_types: Mapping[str, str]
    ) -> Path | None:
        """Ask for an output path. An existing file is accepted only after confirmation.

        Parameters
        ----------
        title : str
            Title of the file dialog.
        initial_path : str
            The path that the dialog suggests.
        file_types : mapping of str to str
            The description of each permitted suffix.

        Returns
        -------
        Path or None
            A path with a permitted suffix. None if the user cancels, or if appending the suffix
            yields the name of an existing file.
        """
        suffixes_by_filter = {
            f"{description} (*{suffix})": suffix for suffix, description in file_types.items()
        }
        file_name, selected_filter = QFileDialog.getSaveFileName(
            self._window, title, initial_path, ";;".join(suffixes_by_filter)
        )
        if not file_name:
            return None
        if Path(file_name).suffix.lower() in file_types:
            return Path(file_name)
        default_suffix = next(iter(file_types))
        path = Path(file_name + suffixes_by_filter.get(selected_filter, default_suffix))
        if path.exists():  # The dialog checked `file_name` only, without the suffix.
            self.show_prompt(
                f"{path.name} exists already. To replace it, choose it by its full name.",
                {},
                dismiss_text="OK",
            )
            return None
        return path

    def install_exception_hook(self) -> None:
        """Report unhandled exceptions in a message box. The hook may run on any thread."""

        def handle_exception(
            error_type: type[BaseException],
            error: BaseException,
            error_traceback: TracebackType | None,
        ) -> None:
            sys.__excepthook__(error_type, error, error_traceback)
            self._exception_raised.emit("".join(traceback.format_exception(error)))

        sys.excepthook = handle_exception

    def close(self) -> None:
        """Dismiss the open message box, if any."""
        if self.message_box:
            self.message_box.reject()

    def _on_exception_raised(self, details: str) -> None:
        if self.message_box is None:  # An exception in a paint event recurs on every repaint.
            actions = {"Copy the details": lambda: QApplication.clipboard().setText(details)}
            self.show_prompt(_CRASH_MESSAGE, actions, dismiss_text="Close", details=details)
