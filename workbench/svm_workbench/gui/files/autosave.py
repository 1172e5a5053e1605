"""Periodic copies of unsaved work for crash recovery. A lock file marks a copy as in use."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from svm_workbench.document.document import Document
from svm_workbench.document.output_files import PROJECT_SUFFIX
from svm_workbench.gui.widgets.settings import get_state_directory
from svm_workbench.jobs import project_io
from svm_workbench.jobs.runner import JobFailure, JobRunner

_MIN_INTERVAL_MS = 1500
_MAX_BUSY_FRACTION = 0.1  # Of the time, so a large project is saved less often.


class AutosaveService(QObject):
    """Keeps a copy of `document` at `path` while it has unsaved changes."""

    save_failed = Signal(str)  # Emitted for the first failure only.

    def __init__(self, document: Document, get_tab_key: Callable[[], str], parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._get_tab_key = get_tab_key
        self._directory = get_state_directory() / "unsaved"
        self.path = self._directory / f"{secrets.token_hex(8)}{PROJECT_SUFFIX}"
        self._lock = _create_lock(self.path)
        self._saved_state_key = object()
        self._save_start_time = 0.0
        self._has_reported_failure = False
        self.runner = JobRunner("autosave", self)
        self._timer = QTimer(self, interval=_MIN_INTERVAL_MS)
        self.runner.message_received.connect(self._on_job_message)
        self._timer.timeout.connect(self.save_if_changed)
        self._timer.start()

    def find_orphaned_files(self) -> list[Path]:
        """Return the copies that no running window has locked, newest first."""
        timestamped_paths = []
        for path in self._directory.glob(f"*{PROJECT_SUFFIX}"):
            if path == self.path:
                continue
            lock = _create_lock(path)
            if lock.tryLock(0):
                with suppress(OSError):
                    timestamped_paths.append((path.stat().st_mtime, path))
                lock.unlock()
        return [path for _, path in sorted(timestamped_paths, reverse=True)]

    def claim_orphaned_file(self, orphaned_path: Path) -> None:
        """Rename a recovered copy to `path`, so that the work is never without a copy."""
        with suppress(OSError):
            self._lock.tryLock(0)
            orphaned_path.replace(self.path)

    def save_if_changed(self) -> None:
        """Update the copy if the document has changed, or delete it if nothing is unsaved."""
        if self.runner.is_busy:
            return
        document = self._document
        state_key = (document.revision, document.is_modified)
        if state_key == self._saved_state_key:
            return
        self._saved_state_key = state_key
        self._save_start_time = time.monotonic()
        if not document.is_modified:
            self._delete_copy()
            return
        with suppress(OSError):  # The save job reports the error.
            self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._lock.isLocked():
                self._lock.tryLock(0)
        original_path = str(document.path or "")
        snapshot = document.create_snapshot()
        self.runner.submit(
            partial(
                project_io.run_save_job, snapshot, self.path, self._get_tab_key(), original_path
            )
        )

    def close(self) -> None:
        self._timer.stop()
        self.runner.close()
        self._delete_copy()
        self._lock.unlock()

    def _delete_copy(self) -> None:
        with suppress(OSError):
            self.path.unlink()

    def _on_job_message(self, message: object) -> None:
        elapsed_ms = 1000 * (time.monotonic() - self._save_start_time)
        self._timer.setInterval(max(_MIN_INTERVAL_MS, round(elapsed_ms / _MAX_BUSY_FRACTION)))
        if isinstance(message, JobFailure) and not self._has_reported_failure:
            self._has_reported_failure = True
            self.save_failed.emit(
                f"Unsaved work is not protected against a crash. {message.message}"
            )


def _create_lock(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # The lock is stale only if its process has ended.
    return lock
