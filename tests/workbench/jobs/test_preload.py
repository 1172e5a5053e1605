"""Application startup in a new process: lazy imports, file-open events and the self-test."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import make_gaussian_classes, write_csv

pytestmark = pytest.mark.slow

PRELOAD_AT_EXIT_SCRIPT = """
import threading
from svm_workbench.jobs import preload

def preload_after_exit():
    threading.main_thread().join()
    preload.start_engine_loading()
    for thread in threading.enumerate():
        if thread.daemon:
            thread.join()
    print("finished")

threading.Thread(target=preload_after_exit).start()
"""

OPEN_WINDOW_SCRIPT = """
import sys
from PySide6.QtWidgets import QApplication
from svm_workbench.gui.app.application import MainWindow
application = QApplication([])
window = MainWindow()
window.show()
application.processEvents()
print(window.windowTitle(), sorted({"numba", "pandas", "scipy", "sklearn"} & set(sys.modules)))
"""
# macOS sends a QFileOpenEvent for a double-clicked file, instead of a command-line argument.
FILE_OPEN_EVENT_SCRIPT = """
import sys
from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication
from svm_workbench.gui.app.application import run_application

def post_file_open_event(window):
    def close_when_plotted(plot_data):
        if plot_data:
            window.close()

    QApplication.postEvent(QApplication.instance(), QFileOpenEvent(QUrl.fromLocalFile(sys.argv[1])))
    window.controller.plot_data_computed.connect(close_when_plotted)
    window.windowTitleChanged.connect(lambda title: print(ascii(title)))
    QTimer.singleShot(60_000, window.close)

run_application(None, on_window_created=post_file_open_event)
"""
FAULTY_SELF_TEST_SCRIPT = """
from svm_workbench.cli.main import main
from svm_workbench.gui.app.main_window import MainWindow
MainWindow.find_best_model = lambda window: {fault}
main(["--self-test"])
"""


def run_python(*args):
    return subprocess.run([sys.executable, *args], capture_output=True, text=True, timeout=200)


def test_window_shows_before_slow_libraries_are_imported():
    process = run_python("-c", OPEN_WINDOW_SCRIPT)
    assert process.stdout.strip() == "SVM Workbench []", process.stderr


def test_exit_during_preload_prints_no_traceback():
    process = run_python("-c", PRELOAD_AT_EXIT_SCRIPT)
    assert process.stdout.strip() == "finished"
    assert process.stderr == ""


def test_file_open_event_opens_file(tmp_path):
    path = write_csv(tmp_path / "samples.csv", *make_gaussian_classes(40, 2))
    process = run_python("-c", FILE_OPEN_EVENT_SCRIPT, path)
    assert process.returncode == 0, process.stderr
    assert "samples" in process.stdout, process.stderr


def test_self_test_passes_without_changing_state_directory():
    state_directory = Path(os.environ["SVM_WORKBENCH_STATE"])
    autosave_path = state_directory / "unsaved/lost.svmproj"
    autosave_path.parent.mkdir()
    autosave_path.touch()
    process = run_python("-m", "svm_workbench", "--self-test")
    assert process.returncode == 0, process.stderr
    assert "Search: Expect about" in process.stdout, process.stderr
    assert sorted(state_directory.rglob("*")) == [autosave_path.parent, autosave_path]


@pytest.mark.parametrize(
    ("fault", "expected_message"),
    [
        ("None", "The search found no model."),
        ("1 / 0", "ZeroDivisionError"),
        ("window.controller.error_reported.emit('Disk full.')", "Disk full."),
    ],
)
def test_self_test_reports_injected_fault(fault, expected_message):
    process = run_python("-c", FAULTY_SELF_TEST_SCRIPT.format(fault=fault))
    assert process.returncode == 1
    assert expected_message in process.stderr
    assert "failed" in process.stdout
