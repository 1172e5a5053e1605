"""`svm-workbench --self-test`: an end-to-end test of the real window, in a temporary directory."""

import faulthandler
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication

from svm_workbench.gui.app.application import run_application
from svm_workbench.gui.app.main_window import MainWindow

# Each step performs an action and yields. It is resumed when all background jobs have finished.
type SelfTestSteps = Iterator[None]

_MAIN_EXAMPLE = "breast-cancer"
_COMPARISON_EXAMPLE = "sinc-50"  # It has few rows, because the comparison fits every baseline.
_PREDICTED_ROW_COUNT = 20
_POLL_INTERVAL_MS = 10
_STEP_TIMEOUT_SECONDS = 600  # A step may compile the solver on an emulated processor.


def run_self_test() -> int:
    """Run the self-test and print its progress. Return the exit code, which is 0 if it passed."""
    with TemporaryDirectory(prefix="svm-self-test-", ignore_cleanup_errors=True) as directory:
        # Isolates the test from the user's settings and autosaved projects.
        os.environ["SVM_WORKBENCH_STATE"] = directory
        exit_code = run_application(
            None, on_window_created=partial(_SelfTestRunner, Path(directory))
        )
    faulthandler.cancel_dump_traceback_later()
    print("The self-test failed." if exit_code else "The self-test passed.")
    return exit_code


class _SelfTestError(Exception):
    """A check of the self-test failed."""


def _check_condition(condition: object, failure_message: str) -> None:
    if not condition:
        raise _SelfTestError(failure_message)


def _print_status(message: str) -> None:
    print(message, flush=True)


def _get_headline(window: MainWindow) -> str:
    return window.model_page.summary_panel.headline_label.text()


def _iter_all_steps(window: MainWindow, directory: Path) -> SelfTestSteps:
    _print_status(f"Window: shown on {QApplication.platformName()}")
    yield from _check_search(window)
    yield from _check_save_and_reopen(window, directory / "Essai d’été.svmproj")
    yield from _check_prediction(window, directory)
    yield from _check_reports(window, directory)
    yield from _check_tabs(window)
    _check_solver()


def _check_search(window: MainWindow) -> SelfTestSteps:
    window.welcome_panel.example_buttons[_MAIN_EXAMPLE].click()
    yield
    _check_condition(window.model_page.boundary_card.plot.plot_data, "The example was not drawn.")
    _print_status("First result: drawn")
    window.sidebar.search_button.click()
    yield
    _check_condition(window.controller.document.tuned_result, "The search found no model.")
    _print_status(f"Search: {_get_headline(window)}")


def _check_save_and_reopen(window: MainWindow, project_path: Path) -> SelfTestSteps:
    document = window.controller.document
    file_controller = window.project_file_controller
    expected_headline = _get_headline(window)
    yield from _check_file_written(window, file_controller.save_project_as, project_path)
    # The second save replaces an existing file.
    yield from _check_file_written(window, file_controller.save_project, project_path)
    file_controller.create_project()
    yield
    _check_condition(document.result is None, "The project did not close.")
    window.import_controller.open_paths([project_path])
    yield
    actual_headline = _get_headline(window)
    _check_condition(
        actual_headline == expected_headline,
        f"The reopened project's headline is {actual_headline!r}, expected {expected_headline!r}.",
    )
    _print_status("Project: saved and reopened")


def _check_prediction(window: MainWindow, directory: Path) -> SelfTestSteps:
    from svm_engine.io.writing import write_table

    table = window.controller.document.training_table
    assert table is not None
    cells_by_column = [
        [column.name, *column.values[:_PREDICTED_ROW_COUNT].tolist()]
        for column in table.columns
        if column.name != table.target
    ]
    rows = list(zip(*cells_by_column, strict=True))
    for name in ("new rows.csv", "new rows.xlsx"):
        write_table(rows, directory / name)
        window.predict_panel.set_source(None)
        window.import_controller.open_paths([directory / name], is_dropped=True)
        yield
        prediction_count = window.predict_panel.predictions_table.model().rowCount()
        _check_condition(
            prediction_count == _PREDICTED_ROW_COUNT,
            f"{name} has {prediction_count} predictions, expected {_PREDICTED_ROW_COUNT}.",
        )
    _print_status("New rows: predicted from CSV and Excel")


def _check_tabs(window: MainWindow) -> SelfTestSteps:
    window.controller.table_loader.open_example(_COMPARISON_EXAMPLE)
    yield
    _check_condition(not window.controller.document.path, "The second example did not open.")
    window.compare_models()
    yield
    for index in range(window.tab_widget.count()):
        window.tab_widget.setCurrentIndex(index)
        yield
        window.repaint()
    _print_status("Tabs: all drawn")


def _check_reports(window: MainWindow, directory: Path) -> SelfTestSteps:
    for name in ("report.html", "report.pdf"):
        yield from _check_file_written(
            window, window.export_controller.export_report, directory / name
        )
    _print_status("Reports: written")


def _check_file_written(
    window: MainWindow, action: Callable[[], None], path: Path
) -> SelfTestSteps:
    # The native file dialog cannot be automated.
    window.prompt_service.prompt_for_save_path = lambda *_: path  # type: ignore[method-assign]
    action()
    yield
    _check_condition(path.exists(), f"{path.name} was not written.")


def _check_solver() -> None:
    from svm_engine.solver.compiled_cache import BUNDLED_CACHE_DIRECTORY
    from svm_engine.solver.jit import bundled_cache_misses

    _check_condition(
        not bundled_cache_misses,
        f"The installer lacks compiled code for {', '.join(bundled_cache_misses)}.",
    )
    if BUNDLED_CACHE_DIRECTORY.is_dir():
        _print_status(f"Solver: shipped, for {os.environ.get('NUMBA_CPU_NAME')}")
    else:
        _print_status("Solver: compiled on this computer")


class _SelfTestRunner(QObject):
    """Runs a step whenever the window is idle. Any reported error or exception fails the test."""

    def __init__(self, directory: Path, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._steps = _iter_all_steps(window, directory)
        self._errors: list[str] = []
        self._timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._timer.timeout.connect(self._run_next_step)
        window.controller.error_reported.connect(self._errors.append)
        sys.excepthook = lambda _, error, __: self._errors.extend(traceback.format_exception(error))
        window.installEventFilter(self)
        faulthandler.dump_traceback_later(_STEP_TIMEOUT_SECONDS, exit=True)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Start the test at the window's first paint."""
        if event.type() == QEvent.Type.Paint:
            watched.removeEventFilter(self)
            self._timer.start()
        return False

    def _run_next_step(self) -> None:
        window = self._window
        if any(self._errors):  # An empty string only clears the error banner.
            print("".join(self._errors), file=sys.stderr)
            self._exit_application(1)
        elif window.controller.is_idle and not (
            window.project_file_controller.runner.is_busy or window.export_controller.runner.is_busy
        ):
            faulthandler.dump_traceback_later(_STEP_TIMEOUT_SECONDS, exit=True)
            try:
                next(self._steps)
            except StopIteration:
                self._exit_application(0)
            except _SelfTestError as error:
                self._errors.append(str(error))

    def _exit_application(self, exit_code: int) -> None:
        self._timer.stop()
        file_controller = self._window.project_file_controller
        file_controller.confirm_discard = lambda callback: callback()  # type: ignore[method-assign, assignment]
        self._window.close()
        QApplication.exit(exit_code)
