"""Cancelling and closing during calls that do not check for cancellation."""

import threading
from types import SimpleNamespace

import pytest
import python_calamine
from PySide6.QtCore import QTimer
from sklearn.tree import DecisionTreeClassifier

from svm_engine.comparison import method_comparison
from svm_engine.core.cancellation import wait_for_cancellable_calls
from svm_engine.export import script_data
from svm_engine.pipeline import analysis_pipeline
from svm_workbench.plots.histogram import HistogramPlot
from svm_workbench.report import render
from tests.support import make_gaussian_classes, write_csv, write_workbook
from tests.workbench.gui.window_driver import process_pending_events, wait_until

CANCEL_TIMEOUT_SECONDS = 20
BLOCK_TIMEOUT_SECONDS = 60

pytestmark = pytest.mark.usefixtures("open_training_file")


class CallBlocker:
    """Block calls to a function until `released` is set, like a long call into a library."""

    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch
        self.entered = threading.Event()
        self.released = threading.Event()
        self.blocked_thread = None

    def block_function(self, owner, name):
        original_function = getattr(owner, name)

        def call_after_release(*args, **kwargs):
            self.blocked_thread = threading.current_thread()
            self.entered.set()
            assert self.released.wait(BLOCK_TIMEOUT_SECONDS)
            return original_function(*args, **kwargs)

        self._monkeypatch.setattr(owner, name, call_after_release)

    def block_workbook_parser(self):
        # A stand-in is patched, since CalamineWorkbook is an extension type.
        stand_in = SimpleNamespace(from_filelike=python_calamine.CalamineWorkbook.from_filelike)
        self._monkeypatch.setattr(python_calamine, "CalamineWorkbook", stand_in)
        self.block_function(stand_in, "from_filelike")


@pytest.fixture
def open_training_file(driver, tmp_path):
    driver.drop_files(write_csv(tmp_path / "rows.csv", *make_gaussian_classes(80, 2)))


@pytest.fixture
def blocker(driver, monkeypatch):
    """Depends on `driver`, so that the call is released before the window closes."""
    blocker = CallBlocker(monkeypatch)
    yield blocker
    blocker.released.set()


def cancel_blocked_job(driver, blocker):
    activity_bar = driver.window.activity_bar
    wait_until(blocker.entered.is_set)
    wait_until(activity_bar.isVisible)
    driver.click_widget(activity_bar.cancel_button, wait=False)


def open_workbook_and_cancel(driver, blocker, directory):
    """Cancel during the blocked call, then let it finish and deliver any late result."""
    rows = [["x", "y"], *([index, index % 2] for index in range(9))]
    driver.window.import_controller.open_paths([write_workbook(directory / "b.xlsx", a=rows)])
    cancel_blocked_job(driver, blocker)
    wait_until(lambda: not driver.window.controller.is_busy, CANCEL_TIMEOUT_SECONDS)
    blocker.released.set()
    wait_for_cancellable_calls()
    process_pending_events()


def test_comparison_is_cancelled_during_a_baseline_fit(driver, blocker, monkeypatch):
    controller = driver.window.controller
    monkeypatch.setattr(method_comparison, "KERNELS", {})
    blocker.block_function(DecisionTreeClassifier, "fit")
    driver.window.compare_models()
    cancel_blocked_job(driver, blocker)
    wait_until(lambda: not controller.is_busy, CANCEL_TIMEOUT_SECONDS)
    assert {entry.name for entry in driver.document.comparison.entries} == {"Majority rule", "k-NN"}
    controller.set_parameter("C", 8)
    driver.wait_until_idle()
    assert driver.fitted_model.params.values_by_name["C"] == 8


def test_cancelling_during_parsing_keeps_the_open_document(driver, blocker, tmp_path):
    blocker.block_workbook_parser()
    open_workbook_and_cancel(driver, blocker, tmp_path)
    assert driver.document.training_table.name == "rows.csv"
    assert driver.document.result is not None


def test_cancelling_during_dataset_building_opens_no_model(driver, blocker, tmp_path):
    blocker.block_function(analysis_pipeline, "build_dataset")
    open_workbook_and_cancel(driver, blocker, tmp_path)
    assert driver.document.training_table.name == "b.xlsx"
    assert driver.document.result is None


def test_closing_hides_the_window_first_and_then_joins_the_blocked_thread(
    driver, blocker, tmp_path
):
    blocker.block_workbook_parser()
    path = write_workbook(tmp_path / "b.xlsx", a=[["x"], [1]])
    driver.window.import_controller.open_paths([path])
    wait_until(blocker.entered.is_set)
    was_blocked_when_hidden = []

    def release_on_hide(_event):
        was_blocked_when_hidden.append(blocker.blocked_thread.is_alive())
        blocker.released.set()

    driver.window.hideEvent = release_on_hide
    driver.close()
    assert was_blocked_when_hidden == [True]
    assert not blocker.blocked_thread.is_alive()


def test_cancelled_export_keeps_the_existing_files(driver, blocker, tmp_path, set_save_path):
    script_path = set_save_path(tmp_path / "exported.py")
    driver.trigger_menu_action("Python script…")
    script_path.write_text("edited")
    expected_contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    blocker.block_function(script_data, "format_exact_floats")
    driver.window.export_controller.export_model(".py", "Python script")
    cancel_blocked_job(driver, blocker)
    blocker.released.set()
    driver.wait_until_idle()
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == expected_contents


@pytest.mark.parametrize(
    ("owner", "function_name"),
    [(HistogramPlot, "show_histogram"), (render, "create_pdf_writer")],
    ids=["plots", "pages"],
)
@pytest.mark.parametrize("closes_window", [False, True])
def test_report_is_cancelled_between_rendering_steps(
    driver, tmp_path, monkeypatch, set_save_path, owner, function_name, closes_window
):
    report_path = set_save_path(tmp_path / "report.pdf")
    original_function = getattr(owner, function_name)
    stop_report = driver.close if closes_window else driver.window.controller.cancel_jobs

    def call_and_schedule_stop(*args, **kwargs):
        QTimer.singleShot(0, stop_report)
        return original_function(*args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(owner, function_name, call_and_schedule_stop)
        driver.trigger_menu_action("Report…")
    assert not report_path.exists()
    if closes_window:
        assert not driver.window.isVisible()
    else:
        driver.trigger_menu_action("Report…")
        assert report_path.read_bytes().startswith(b"%PDF")
