"""The undo stack, and how it merges the edits of one gesture."""

import time

import pytest

from svm_workbench.document.document import Document
from svm_workbench.document.undo import MouseStroke, UndoStack


class Editor:
    """An integer whose changes are recorded in an undo stack."""

    def __init__(self):
        self.value = 0
        self.stack = UndoStack()

    def set_value(self, value):
        self.value = value

    def edit_value(self, value, gesture=None):
        self.stack.record_edit(self.value, lambda: self.value, self.set_value, gesture)
        self.set_value(value)


class FakeClock:
    def __init__(self):
        self.seconds = 100.0


@pytest.fixture
def clock(monkeypatch) -> FakeClock:
    clock = FakeClock()
    monkeypatch.setattr(time, "monotonic", lambda: clock.seconds)
    return clock


@pytest.fixture
def editor(clock) -> Editor:
    return Editor()


def test_undo_reverts_edits_in_reverse_order(editor: Editor):
    editor.edit_value(1)
    editor.edit_value(2)
    editor.stack.undo()
    assert editor.value == 1
    editor.stack.undo()
    assert editor.value == 0


def test_redo_reapplies_edits_in_order(editor: Editor):
    editor.edit_value(1)
    editor.edit_value(2)
    editor.stack.undo()
    editor.stack.undo()
    editor.stack.redo()
    assert editor.value == 1
    editor.stack.redo()
    assert editor.value == 2


def test_redone_edit_can_be_undone(editor: Editor):
    editor.edit_value(1)
    editor.stack.undo()
    editor.stack.redo()
    editor.stack.undo()
    assert editor.value == 0


def test_redo_restores_the_value_at_the_time_of_the_undo(editor: Editor):
    editor.edit_value(1)
    editor.set_value(5)
    editor.stack.undo()
    editor.stack.redo()
    assert editor.value == 5


def test_new_edit_clears_the_redo_stack(editor: Editor):
    editor.edit_value(1)
    editor.stack.undo()
    editor.edit_value(2)
    editor.stack.redo()
    assert editor.value == 2


def test_undo_and_redo_on_empty_stacks_are_not_counted(editor: Editor):
    editor.stack.undo()
    editor.stack.redo()
    assert editor.stack.edit_count == 0


def test_edit_count_includes_merged_edits_undo_and_redo(editor: Editor):
    editor.edit_value(1, "C")
    editor.edit_value(2, "C")
    editor.stack.undo()
    editor.stack.redo()
    assert editor.stack.edit_count == 4


def test_stack_keeps_the_latest_200_steps(editor: Editor):
    for value in range(1, 206):
        editor.edit_value(value)
    for _ in range(205):
        editor.stack.undo()
    assert editor.value == 5


@pytest.mark.parametrize(("pause_seconds", "expected"), [(0.9, 0), (1.1, 2)])
def test_gesture_ends_after_a_pause_of_one_second(
    editor: Editor, clock: FakeClock, pause_seconds, expected
):
    for value in (1, 2, 3):
        editor.edit_value(value, "C")
        clock.seconds += pause_seconds
    editor.stack.undo()
    assert editor.value == expected


def test_mouse_stroke_is_one_step_despite_pauses(editor: Editor, clock: FakeClock):
    stroke = MouseStroke()
    editor.edit_value(1, stroke)
    clock.seconds += 60
    editor.edit_value(2, stroke)
    editor.stack.undo()
    assert editor.value == 0


@pytest.mark.parametrize(("first", "second"), [("C", "gamma"), (MouseStroke(), MouseStroke())])
def test_different_gestures_are_separate_steps(editor: Editor, first, second):
    editor.edit_value(1, first)
    editor.edit_value(2, second)
    editor.stack.undo()
    assert editor.value == 1


def test_undo_ends_the_gesture(editor: Editor):
    editor.edit_value(1, "C")
    editor.stack.undo()
    editor.edit_value(2, "C")
    editor.stack.undo()
    assert editor.value == 0


def test_undo_and_redo_switch_between_document_states(tuned_document: Document):
    state = tuned_document.current_state
    tuned_document.undo_stack.record_edit(
        state, lambda: tuned_document.current_state, tuned_document.restore_state
    )
    tuned_document.edit_config(scale="standard")
    tuned_document.undo_stack.undo()
    assert tuned_document.config == state.config
    assert tuned_document.current_state.validation is state.validation
    tuned_document.undo_stack.redo()
    assert tuned_document.config.scale == "standard"
    assert tuned_document.current_state.validation is None
