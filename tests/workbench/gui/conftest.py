"""Fixtures that open windows, check what they leave behind, and control dialogs and fits."""

import gc
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QFileDialog

from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.window_driver import WindowDriver

pytest.register_assert_rewrite("tests.workbench.gui.gui_support")

PERSISTENT_THREAD_PREFIXES = ("svm-solver", "svm-start-up")


@pytest.fixture
def create_driver(qtbot, qapp, capfd):
    """Open windows. Fail on an unanswered prompt, a traceback, or a leaked widget or thread."""
    initial_widgets = set(qapp.allWidgets())
    drivers = []

    def create_driver(**options):
        driver = WindowDriver(**options)
        driver.answers_prompts_manually = True
        drivers.append(driver)
        return driver

    yield create_driver
    unanswered_prompts = []
    for driver in reversed(drivers):
        if driver.answers_prompts_manually and driver.prompt_text:
            unanswered_prompts.append(driver.prompt_text)
        driver.close()
        driver.window.deleteLater()
    for _ in range(2):  # A destructor may schedule further deletions.
        qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()  # Otherwise a worker thread of the next test could destroy these widgets.
    assert not unanswered_prompts
    leaked_widgets = set(qapp.allWidgets()) - initial_widgets
    leaked_classes = {widget.metaObject().className() for widget in leaked_widgets}
    assert leaked_classes <= {"QTipLabel"}  # Qt keeps the last tooltip.
    worker_names = [
        thread.name for thread in threading.enumerate() if thread.name.startswith("svm-")
    ]
    assert not [name for name in worker_names if not name.startswith(PERSISTENT_THREAD_PREFIXES)]
    assert "Traceback" not in capfd.readouterr().err


@pytest.fixture
def driver(create_driver):
    return create_driver()


@pytest.fixture
def set_save_path(monkeypatch):
    """Set the path and name filter that the save dialog returns."""

    def set_save_path(path, name_filter=""):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), name_filter))
        return path

    return set_save_path


class FitBlocker:
    """While `released` is clear, a fit to all rows blocks until its job is cancelled."""

    def __init__(self):
        self.entered = threading.Event()
        self.released = threading.Event()
        self.released.set()

    def wait_for_release(self, monitor):
        while not self.released.wait(timeout=0.01):
            self.entered.set()
            monitor.raise_if_cancelled()


@pytest.fixture
def fit_blocker(monkeypatch):
    blocker = FitBlocker()
    original_fit = AnalysisPipeline.fit

    def fit_after_release(pipeline, context, params, monitor):
        blocker.wait_for_release(monitor)
        return original_fit(pipeline, context, params, monitor)

    monkeypatch.setattr(AnalysisPipeline, "fit", fit_after_release)
    yield blocker
    blocker.released.set()


@pytest.fixture
def tuned_model(driver, tmp_path):
    """Open 160 rows of two overlapping classes in `driver`, and run the search."""
    X, y = make_gaussian_classes(160, 3, cluster_std=1.2)
    driver.drop_files(write_csv(tmp_path / "a.csv", X, y))
    driver.run_search()
