"""Superseding, cancellation and failures of jobs in JobRunner."""

import threading

import pytest
from PySide6.QtCore import QObject

from svm_engine.core.errors import InputError
from svm_workbench.jobs.runner import JobFailure, JobRunner

TIMEOUT_SECONDS = 30


@pytest.fixture
def runner(qapp):
    parent = QObject()
    runner = JobRunner("test", parent)
    yield runner
    runner.close()


@pytest.fixture
def messages(runner):
    messages = []
    runner.message_received.connect(messages.append)
    return messages


def wait_until_idle(qtbot, runner):
    qtbot.waitUntil(lambda: not runner.is_busy)


def emit_after_cancellation(monitor, emit_result):
    monitor.cancel_event.wait(TIMEOUT_SECONDS)
    emit_result("partial result")


def make_emitting_job(result):
    return lambda _monitor, emit_result: emit_result(result)


def test_submit_supersedes_running_and_pending_jobs(qtbot, runner, messages):
    runner.submit(emit_after_cancellation)
    for number in range(5):
        runner.submit(make_emitting_job(number))
    wait_until_idle(qtbot, runner)
    assert messages == [4]


def test_defer_cancel_delivers_first_result_of_running_job(qtbot, runner, messages):
    second_job_submitted = threading.Event()

    def emit_twice(monitor, emit_result):
        second_job_submitted.wait(TIMEOUT_SECONDS)
        emit_result("first")
        emit_after_cancellation(monitor, emit_result)

    runner.submit(emit_twice)
    runner.submit(make_emitting_job("latest"), defer_cancel=True)
    second_job_submitted.set()
    wait_until_idle(qtbot, runner)
    assert messages == ["first", "latest"]


def test_defer_cancel_supersedes_running_job_after_timeout(qtbot, runner, messages):
    runner.submit(emit_after_cancellation)
    runner.submit(make_emitting_job("latest"), defer_cancel=True)
    wait_until_idle(qtbot, runner)
    assert messages == ["latest"]


def test_cancel_jobs_delivers_partial_result(qtbot, runner, messages):
    runner.submit(emit_after_cancellation)
    runner.cancel_jobs()
    wait_until_idle(qtbot, runner)
    assert messages == ["partial result"]


@pytest.mark.parametrize(
    ("error", "expected_text", "expected_hook_types"),
    [
        (InputError("No rows."), "No rows.", []),
        (MemoryError(), "memory", []),
        (KeyError(1), "KeyError", [KeyError]),
    ],
)
def test_exception_is_reported_and_next_job_runs(
    qtbot, runner, messages, monkeypatch, error, expected_text, expected_hook_types
):
    hook_types = []
    monkeypatch.setattr("sys.excepthook", lambda error_type, *_: hook_types.append(error_type))

    def raise_error(*_):
        raise error

    for job in (raise_error, make_emitting_job("next")):
        runner.submit(job)
        wait_until_idle(qtbot, runner)
    assert isinstance(messages[0], JobFailure)
    assert expected_text in messages[0].message
    assert messages[1] == "next"
    assert hook_types == expected_hook_types
