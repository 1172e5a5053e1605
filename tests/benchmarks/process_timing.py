"""Time a workload in a child process, so that a slow implementation can be killed."""

import contextlib
import multiprocessing
import os
import signal
import time
import warnings
from importlib import import_module
from typing import NamedTuple

import numpy as np

from tests.benchmarks.implementations import WORKBENCH

PRELOADED_MODULES = ["__main__", "sklearnex.svm", "svm_engine.estimators.batch_scoring"]
WARM_UP_CLASS_COUNT = 3
WARM_UP_ROWS_PER_CLASS = 20


class Timing(NamedTuple):
    implementation: str
    seconds: float
    result: object


def time_workload(prepare_workload, implementation, problem, X, y, timeout_seconds=None):
    """Return the Timing of the fastest run, or None if the first exceeds `timeout_seconds`."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED_MODULES)
    parent_connection, child_connection = context.Pipe()
    process = context.Process(
        target=run_child, args=(prepare_workload, implementation, problem, X, y, child_connection)
    )
    process.start()
    child_connection.close()
    try:
        message = parent_connection.recv()  # The timeout starts after the warm-up.
        if not parent_connection.poll(timeout_seconds):
            return None
        while not isinstance(message, Timing):
            message = parent_connection.recv()
        return message
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join()


def run_child(prepare_workload, implementation, problem, X, y, connection):
    """Warm up on a few rows, and then time repeated runs. Report each step to `connection`."""
    os.setsid()  # A new process group, so that the parent also kills joblib's workers.
    warnings.simplefilter("ignore")
    if implementation == WORKBENCH:
        import_module("svm_engine.solver.warm_up").warm_up()
    if implementation == "intelex 32":
        X = X.astype(np.float32)
    row_indices = select_warm_up_rows(problem, y)
    _, y_warm_up = np.unique(y[row_indices], return_inverse=True)
    run_warm_up, _ = prepare_workload(implementation, problem, X[row_indices], y_warm_up)
    run_warm_up()
    run_workload, get_result = prepare_workload(implementation, problem, X, y)
    connection.send("ready")
    durations = []
    while needs_another_run(durations):
        start_time = time.perf_counter()
        run_workload()
        durations.append(time.perf_counter() - start_time)
        connection.send("run finished")
    connection.send(Timing(implementation, min(durations), get_result()))


def select_warm_up_rows(problem, y):
    labels = y > np.median(y) if problem.is_regression else y
    classes = np.unique(labels)[:WARM_UP_CLASS_COUNT]
    return np.concatenate(
        [np.flatnonzero(labels == label)[:WARM_UP_ROWS_PER_CLASS] for label in classes]
    )


def needs_another_run(durations):
    """Allow 3 runs within 8 seconds, or 30 runs within 0.5 seconds."""
    run_count = len(durations)
    total_seconds = sum(durations)
    return (run_count < 3 and total_seconds < 8) or (run_count < 30 and total_seconds < 0.5)
