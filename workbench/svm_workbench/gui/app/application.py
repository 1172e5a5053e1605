"""Creation of the `QApplication` and the main window, and the event loop."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from svm_workbench.gui.app.main_window import MainWindow
from svm_workbench.jobs import preload

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
_GIL_SWITCH_INTERVAL_SECONDS = 0.0005
_STARTUP_DELAY_MS = 30  # Lets the window paint before the remaining start-up work.


class _Application(QApplication):
    file_opened = Signal(object)

    def event(self, event: QEvent) -> bool:
        """Handle a double-clicked file, which macOS delivers as an event, not as an argument."""
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


def configure_application(application: QApplication) -> None:
    """Set the application's name and style, and the interpreter's thread switch interval."""
    application.setApplicationName("SVM Workbench")
    application.setDesktopFileName("svm-workbench")  # Linux docks find the icon by this name.
    application.setStyle("Fusion")
    # Painting calls into Python many times, and each call may wait this long for the GIL.
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)


def run_application(
    path: Path | None, *, on_window_created: Callable[[MainWindow], object] | None = None
) -> int:
    """Open the main window and run the event loop.

    Parameters
    ----------
    path : Path or None
        A data or project file to open.
    on_window_created : callable, optional
        Called with the window before it is shown, so that a test can drive it.

    Returns
    -------
    int
        The exit code of the event loop, or 2 if there is no display.
    """
    if sys.platform == "linux" and not any(os.environ.get(name) for name in _DISPLAY_VARIABLES):
        print(
            "There is no display to open the window on. See --help for the commands.",
            file=sys.stderr,
        )
        return 2
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = _Application(sys.argv[:1])
    configure_application(application)
    window = MainWindow()
    application.file_opened.connect(
        lambda opened_path: window.import_controller.open_paths([opened_path])
    )
    window.prompt_service.install_exception_hook()
    if on_window_created:
        on_window_created(window)
    window.show()
    QTimer.singleShot(_STARTUP_DELAY_MS, window.project_file_controller.offer_recovery)
    QTimer.singleShot(_STARTUP_DELAY_MS, preload.start_engine_loading)
    if path:
        QTimer.singleShot(_STARTUP_DELAY_MS, lambda: window.import_controller.open_paths([path]))
    return application.exec()
