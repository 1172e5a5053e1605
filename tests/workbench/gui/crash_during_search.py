"""Open a file, autosave it, and kill this process during a search and a second autosave.

Usage: python -m tests.workbench.gui.crash_during_search DATA_PATH NOTES KILL_DELAY_MS
"""

import os
import sys

from PySide6.QtWidgets import QApplication

from tests.workbench.gui.window_driver import WindowDriver, run_event_loop, wait_until

SIGKILL = 9  # The signal module has no SIGKILL on Windows.

if __name__ == "__main__":
    data_path, notes, kill_delay_ms = sys.argv[1:]
    application = QApplication([])
    driver = WindowDriver()
    autosave = driver.window.project_file_controller.autosave
    driver.drop_files(data_path)
    driver.window.history_panel.notes_edit.setPlainText(notes)
    wait_until(autosave.path.exists)
    driver.click_widget(driver.window.sidebar.search_button, wait=False)
    autosave.save_if_changed()
    run_event_loop(int(kill_delay_ms))
    os.kill(os.getpid(), SIGKILL)
