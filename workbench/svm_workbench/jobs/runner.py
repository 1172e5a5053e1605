"""A single-threaded job runner, in which a new job supersedes the running and pending ones."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from svm_engine.core.errors import OUT_OF_MEMORY_MESSAGE, InputError, JobCancelledError
from svm_engine.core.progress import Progress, ProgressMonitor

type ResultEmitter = Callable[[object], None]
type JobFunction = Callable[[ProgressMonitor, ResultEmitter], None]

_CANCEL_DELAY_MS = 250
_PROGRESS_INTERVAL_SECONDS = 0.05


@dataclass(frozen=True)
class JobFailure:
    """The message for the user after a job raised an exception."""

    message: str


@dataclass(eq=False, kw_only=True)
class _Job:
    function: JobFunction
    monitor: ProgressMonitor = field(default_factory=ProgressMonitor)
    is_superseded: bool = False  # If True, its messages are dropped.
    has_emitted_result: bool = False


class JobRunner(QObject):
    """Runs one job at a time on a worker thread.

    `message_received` delivers a job's results, its `Progress` and any `JobFailure` on the GUI
    thread.
    """

    message_received = Signal(object)
    became_idle = Signal()
    _job_message_sent = Signal(object, object)  # The job, and a message or None at its end.

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=f"svm-{name}")
        self._running_job: _Job | None = None
        self._pending_job: _Job | None = None
        self._is_closed = False
        self._cancel_timer = QTimer(self, singleShot=True, interval=_CANCEL_DELAY_MS)
        self._cancel_timer.timeout.connect(self._supersede_running_job)
        self._job_message_sent.connect(self._on_job_message, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return self._running_job is not None

    @property
    def has_pending_job(self) -> bool:
        """Whether a job is waiting for the running one to end."""
        return self._pending_job is not None

    def submit(self, function: JobFunction, *, defer_cancel: bool = False) -> None:
        """Run a job in place of the running and pending ones.

        Parameters
        ----------
        function : JobFunction
            Called on the worker thread.
        defer_cancel : bool, default=False
            Whether the running job may continue until its first result, for at most
            `_CANCEL_DELAY_MS`. Without this, a continuous drag would cancel every job, and
            nothing would be drawn until it ended.
        """
        if self._is_closed:  # The end of another job can still trigger a submission.
            return
        self._pending_job = _Job(function=function)
        if self._running_job is None:
            self._start_next_job()
        elif not defer_cancel or self._running_job.has_emitted_result:
            self._supersede_running_job()
        elif not self._cancel_timer.isActive():
            self._cancel_timer.start()

    def cancel_jobs(self) -> None:
        """Cancel all jobs, but still deliver the partial results that the running one emits."""
        self._pending_job = None
        if self._running_job:
            self._running_job.monitor.cancel()

    def discard_jobs(self) -> None:
        """Cancel all jobs, and drop any further messages from them."""
        self._pending_job = None
        self._supersede_running_job()

    def close(self) -> None:
        """Discard all jobs, and wait for the worker thread to exit."""
        self._is_closed = True
        self.discard_jobs()
        self._executor.shutdown()

    def _supersede_running_job(self) -> None:
        self._cancel_timer.stop()
        if self._running_job:
            self._running_job.is_superseded = True
            self._running_job.monitor.cancel()

    def _start_next_job(self) -> None:
        self._cancel_timer.stop()
        self._running_job = self._pending_job
        self._pending_job = None
        if self._running_job:
            self._executor.submit(self._run_job, self._running_job)
        else:
            self.became_idle.emit()

    def _on_job_message(self, job: _Job, message: object) -> None:
        if message is None:
            self._start_next_job()
        elif not job.is_superseded:
            if not isinstance(message, Progress):
                job.has_emitted_result = True
                if self._pending_job:
                    self._supersede_running_job()
            self.message_received.emit(message)

    def _run_job(self, job: _Job) -> None:
        last_report_time = 0.0
        last_stage = ""

        def emit_message(message: object) -> None:
            self._job_message_sent.emit(job, message)

        def report_progress(progress: Progress) -> None:
            nonlocal last_report_time, last_stage
            is_due = time.monotonic() - last_report_time > _PROGRESS_INTERVAL_SECONDS
            if is_due or progress.stage != last_stage:
                last_report_time = time.monotonic()
                last_stage = progress.stage
                emit_message(progress)

        try:
            job.function(
                ProgressMonitor(listener=report_progress, cancel_event=job.monitor.cancel_event),
                emit_message,
            )
        except JobCancelledError:
            pass
        except InputError as error:
            emit_message(JobFailure(str(error)))
        except MemoryError:
            emit_message(JobFailure(OUT_OF_MEMORY_MESSAGE))
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            message = f"Something went wrong inside SVM Workbench, not in your data: {error!r}"
            emit_message(JobFailure(message))
        finally:
            emit_message(None)
