"""Measure how long the GUI thread's event loop is blocked."""

import time

import numpy as np
from PySide6.QtCore import Qt, QTimer

TICK_INTERVAL_MS = 2


class StallMonitor:
    """Context manager that records the longest interval between ticks of a GUI-thread timer."""

    def __enter__(self):
        self.start_time = time.perf_counter()
        self._tick_times = [self.start_time]
        self._timer = QTimer(interval=TICK_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._record_tick)
        self._timer.start()
        return self

    def __exit__(self, *_):
        self._timer.stop()
        self._record_tick()
        self.elapsed_seconds = self._tick_times[-1] - self.start_time
        self.longest_stall_ms = 1000 * np.diff(self._tick_times).max()

    def _record_tick(self):
        self._tick_times.append(time.perf_counter())
