"""The undo stack. A step restores a value and returns its inverse step."""

import time
from collections import deque
from collections.abc import Callable

type UndoStep = Callable[[], UndoStep]

_MAX_UNDO_STEPS = 200
_GESTURE_TIMEOUT_SECONDS = 1.0  # The pauses within a drag or a burst of typing are shorter.


class MouseStroke:
    """A gesture that lasts while the mouse button is down, and never times out."""


class UndoStack:
    """The undo and redo steps of a document.

    Attributes
    ----------
    undo_steps, redo_steps : deque of UndoStep
        The available steps, the next one last.
    edit_count : int
        The number of edits, undos and redos. It never decreases, so equal counts mean no change.
    """

    def __init__(self) -> None:
        self.undo_steps: deque[UndoStep] = deque(maxlen=_MAX_UNDO_STEPS)
        self.redo_steps: deque[UndoStep] = deque()
        self.edit_count = 0
        self._last_gesture: object = None
        self._last_edit_time = 0.0

    def record_edit[Value](
        self,
        previous_value: Value,
        get_value: Callable[[], Value],
        set_value: Callable[[Value], None],
        gesture: object = None,
    ) -> None:
        """Record an edit, and clear the redo steps.

        Parameters
        ----------
        previous_value : object
            The value that undo restores.
        get_value : callable
            Returns the current value, which redo restores.
        set_value : callable
            Restores a value.
        gesture : object, optional
            Consecutive edits with an equal gesture form one undo step, until the gesture times out.
        """
        elapsed_seconds = time.monotonic() - self._last_edit_time
        has_timed_out = elapsed_seconds > _GESTURE_TIMEOUT_SECONDS and not isinstance(
            gesture, MouseStroke
        )
        if gesture is None or gesture != self._last_gesture or has_timed_out:
            self.undo_steps.append(_create_step(previous_value, get_value, set_value))
        self._last_gesture = gesture
        self._last_edit_time = time.monotonic()
        self.edit_count += 1
        self.redo_steps.clear()

    def undo(self) -> None:
        self._apply_step(self.undo_steps, self.redo_steps)

    def redo(self) -> None:
        self._apply_step(self.redo_steps, self.undo_steps)

    def _apply_step(self, steps: deque[UndoStep], inverse_steps: deque[UndoStep]) -> None:
        if steps:
            self._last_gesture = None
            self._last_edit_time = 0.0
            self.edit_count += 1
            step = steps.pop()
            inverse_steps.append(step())


def _create_step[Value](
    value: Value, get_value: Callable[[], Value], set_value: Callable[[Value], None]
) -> UndoStep:
    def restore_value() -> UndoStep:
        inverse_step = _create_step(get_value(), get_value, set_value)
        set_value(value)
        return inverse_step

    return restore_value
