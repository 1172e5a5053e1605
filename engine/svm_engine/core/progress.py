"""Progress reporting and cooperative cancellation for long-running jobs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from threading import Event

from svm_engine.core.errors import JobCancelledError


@dataclass(frozen=True)
class Progress:
    """A progress report: the current stage, and the completed fraction of the job in [0, 1]."""

    stage: str
    fraction: float


@dataclass(frozen=True, kw_only=True)
class ProgressMonitor:
    """Thread-safe progress reporter and cancellation token.

    Attributes
    ----------
    listener : callable or None
        Receives each `Progress` report. If None, reports are discarded.
    cancel_event : threading.Event
        Shared with all derived monitors.
    stage : str
        The stage name included in each report.
    progress_range : tuple of (float, float)
        The interval of the job's overall progress that this monitor covers.
    """

    listener: Callable[[Progress], None] | None = None
    cancel_event: Event = field(default_factory=Event)
    stage: str = ""
    progress_range: tuple[float, float] = (0.0, 1.0)

    def cancel(self) -> None:
        self.cancel_event.set()

    def raise_if_cancelled(self) -> None:
        if self.cancel_event.is_set():
            raise JobCancelledError

    def iter_cancellable[T](self, items: Iterable[T]) -> Iterator[T]:
        """Yield `items`, checking for cancellation before each one."""
        for item in items:
            self.raise_if_cancelled()
            yield item

    def report_progress(self, fraction: float) -> None:
        """Report that `fraction` of this monitor's `progress_range` is complete."""
        if self.listener:
            self.listener(Progress(self.stage, self._to_overall_fraction(fraction)))

    def create_subtask(self, start: float, end: float, stage: str = "") -> ProgressMonitor:
        """Return a monitor for the interval from `start` to `end` of this monitor's progress."""
        progress_range = (self._to_overall_fraction(start), self._to_overall_fraction(end))
        return replace(self, stage=stage or self.stage, progress_range=progress_range)

    def with_fixed_stage(self) -> ProgressMonitor:
        """Return a monitor whose subtasks all report this monitor's `stage`."""
        listener = self.listener
        if listener is None:
            return self
        return replace(
            self, listener=lambda progress: listener(replace(progress, stage=self.stage))
        )

    def without_progress(self) -> ProgressMonitor:
        """Return a monitor that shares `cancel_event` but reports no progress."""
        return replace(self, listener=None) if self.listener else self

    def _to_overall_fraction(self, fraction: float) -> float:
        start, end = self.progress_range
        return start + fraction * (end - start)
