"""Time the window's jobs: duration, longest GUI-thread stall and cancellation latency."""

import sys
import time
from functools import partial

import numpy as np
from PySide6.QtWidgets import QFileDialog

from svm_workbench.jobs.runner import JobRunner
from tests.benchmarks.markdown_table import print_row
from tests.benchmarks.stall_monitor import StallMonitor
from tests.workbench.gui.window_driver import WindowDriver, run_event_loop, wait_until

CANCEL_DELAYS = (0.02, 0.08, 0.25, 0.7, 1.6)  # Seconds after the start of a job.
CANCEL_DELAY_AFTER_CONDITION = 0.08
GESTURE_STEP_INTERVAL_MS = 15
FINAL_PAINT_MS = 5


def print_error(message):
    if message:
        print(message, file=sys.stderr)


class JobTimer:
    """Owns a main window. Each `time_*` method runs one job and prints its table row."""

    def __init__(self, output_directory):
        self.output_directory = output_directory
        self.driver = WindowDriver()
        self.window = self.driver.window
        self.controller = self.window.controller
        # Discard unsaved changes without a prompt.
        self.controller.confirm_discard = lambda on_confirmed: on_confirmed()
        self.controller.error_reported.connect(print_error)
        # Autosave runs concurrently with every job, so it is not waited for.
        autosave_runner = self.window.project_file_controller.autosave.runner
        runners = self.window.findChildren(JobRunner)
        self._runners = [runner for runner in runners if runner is not autosave_runner]

    def is_idle(self):
        return not any(runner.is_busy for runner in self._runners)

    def time_job(
        self,
        label,
        start_job,
        cancel_job=None,
        is_stopped=None,
        *,
        cancel_triggers=CANCEL_DELAYS,
        run_to_completion=True,
    ):
        """Start and cancel the job once per trigger, and then run it to completion.

        A trigger is a delay in seconds, or a condition shortly after which the job is cancelled.
        The cancellation latency runs from the scheduled time, so that it includes any stall,
        until `is_stopped()`.
        """
        triggers = list(cancel_triggers) if cancel_job else []
        if run_to_completion:
            triggers.append(np.inf)
        cancel_latencies_ms = []
        with StallMonitor() as monitor:
            for trigger in triggers:
                start_time = time.perf_counter()
                start_job()
                cancel_time = self._wait_for_trigger(trigger, start_time)
                if cancel_time is None:
                    break
                cancel_job()
                wait_until(is_stopped or self.is_idle)
                cancel_latencies_ms.append(1000 * (time.perf_counter() - cancel_time))
                wait_until(self.is_idle)
            run_event_loop(FINAL_PAINT_MS)
            seconds = time.perf_counter() - start_time
        print_row(
            label,
            f"{seconds:.2f}" if run_to_completion else "",
            f"{monitor.longest_stall_ms:.0f}",
            f"{max(cancel_latencies_ms):.0f}" if cancel_latencies_ms else "",
        )

    def time_cancellable_job(self, label, start_job):
        controller = self.controller
        self.time_job(label, start_job, controller.cancel_jobs, lambda: not controller.is_busy)

    def time_search(self, label, start_job, **options):
        """Time a search or a comparison, without the refit that follows its cancellation."""
        controller = self.controller

        def is_stopped():
            return not (controller.is_searching or controller.is_comparing)

        self.time_job(label, start_job, controller.cancel_jobs, is_stopped, **options)

    def time_open(self, label, path):
        start_job = partial(self.window.import_controller.open_paths, [path])
        self.time_cancellable_job(f"{label}, to the first validated model", start_job)

    def time_tab(self, label, page, start_job=lambda: None):
        """Time the job of the tab `page`, which is cancelled by showing another tab."""
        tab_widget = self.window.tab_widget

        def show_tab():
            tab_widget.show_page(page)
            start_job()

        self.time_job(label, show_tab, partial(tab_widget.show_page, self.window.history_panel))

    def time_write(self, label, start_job, file_name, *, is_cancellable=True):
        """Time a job that asks for an output path, and return that path."""
        path = self.output_directory / file_name
        QFileDialog.getSaveFileName = lambda *_: (str(path), "")
        if is_cancellable:
            self.time_cancellable_job(label, start_job)
        else:
            self.time_job(label, start_job)
        return path

    def time_gesture(self, label, apply_value, values):
        def perform_gesture():
            for value in values:
                apply_value(value)
                run_event_loop(GESTURE_STEP_INTERVAL_MS)

        self.time_job(label, perform_gesture)

    def write_csv(self, file_name, frame):
        path = self.output_directory / file_name
        frame.to_csv(path, index=False)
        return path

    def _wait_for_trigger(self, trigger, start_time):
        """Return the scheduled time of the cancellation, or None if the job finished before it."""
        if callable(trigger):
            wait_until(lambda: self.is_idle() or trigger())
            cancel_time = time.perf_counter() + CANCEL_DELAY_AFTER_CONDITION
        else:
            cancel_time = start_time + trigger
        wait_until(lambda: self.is_idle() or time.perf_counter() > cancel_time)
        return None if self.is_idle() else cancel_time
