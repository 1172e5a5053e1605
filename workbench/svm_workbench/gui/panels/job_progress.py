"""The status bar's display of the running job's progress."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QWidget

from svm_engine.core.progress import Progress
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.controls import create_button, create_label, set_help

_SHOW_DELAY_MS = 400  # Shorter jobs would only make the bar flicker.
_PROGRESS_STEP_COUNT = 1000


def format_time_remaining(elapsed_seconds: float, fraction_done: float) -> str:
    """Extrapolate the remaining time linearly. Return "" if it is too early, or the job is done."""
    if not 0.01 < fraction_done < 1 or elapsed_seconds < 0.3:
        return ""
    remaining_seconds = elapsed_seconds * (1 - fraction_done) / fraction_done
    if remaining_seconds > 90:
        return f"about {remaining_seconds / 60:.0f} min left"
    return f"about {max(remaining_seconds, 1):.0f} s left"


class ActivityBar(QWidget):
    """The running job's stage, progress bar and remaining time, and a Cancel button."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._controller = controller
        self._start_time = 0.0
        self._fraction_done = 0.0
        self.stage_label = create_label(word_wrap=False)
        self.time_remaining_label = create_label(style_role="muted", word_wrap=False)
        self.progress_bar = set_help(
            QProgressBar(textVisible=False), "Progress", "How much is done."
        )
        self.progress_bar.setFixedSize(220, 12)
        self.cancel_button = create_button("Cancel", "Stop, and keep what is finished.")
        self.cancel_button.setShortcut(QKeySequence(QKeySequence.StandardKey.Cancel))
        self._build_layout()
        self._show_timer = QTimer(self, singleShot=True, interval=_SHOW_DELAY_MS)
        self._show_timer.timeout.connect(self.show)
        self.cancel_button.clicked.connect(controller.cancel_jobs)
        controller.progress_reported.connect(self._on_progress)
        controller.activity_changed.connect(self._on_activity_changed)
        self.hide()

    def _build_layout(self) -> None:
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 0, 0, 0)
        layout.addWidget(self.stage_label)
        layout.addWidget(self.progress_bar)
        layout.addWidget(self.time_remaining_label)
        layout.addStretch()
        layout.addWidget(self.cancel_button)
        size_policy = self.sizePolicy()
        size_policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(size_policy)

    def _on_activity_changed(self) -> None:
        self._start_time = time.monotonic()
        self._fraction_done = 0.0
        stage = "Searching" if self._controller.is_searching else "Working"
        self._on_progress(Progress(stage, 0))
        if not self._controller.is_busy:
            self._show_timer.stop()
            self.hide()
        elif self._controller.is_searching:
            self.show()
        else:
            self._show_timer.start()

    def _on_progress(self, progress: Progress) -> None:
        # Time spent before the first progress does not indicate the job's rate.
        if self._fraction_done == 0 and progress.fraction == 0:
            self._start_time = time.monotonic()
        self._fraction_done = max(self._fraction_done, progress.fraction)
        self.stage_label.setText(progress.stage)
        # A maximum of 0 makes the progress bar indeterminate.
        self.progress_bar.setMaximum(_PROGRESS_STEP_COUNT if self._fraction_done else 0)
        self.progress_bar.setValue(round(_PROGRESS_STEP_COUNT * self._fraction_done))
        elapsed_seconds = time.monotonic() - self._start_time
        self.time_remaining_label.setText(
            format_time_remaining(elapsed_seconds, self._fraction_done)
        )
