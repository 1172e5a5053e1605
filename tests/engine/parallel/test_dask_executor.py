"""Analyses on a loopback Dask cluster: results, progress, cancellation and failures."""

import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.core.errors import InputError, JobCancelledError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.table import DataSplits
from svm_engine.parallel import dask_executor
from svm_engine.parallel.dask_executor import ClusterExecutor
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.search.search_result import SearchResult
from tests.dask_cluster import LoopbackCluster, find_unused_address
from tests.support import (
    make_gaussian_classes,
    make_numeric_table,
    make_sine_regression,
    run_analysis,
    write_csv,
)

ANALYSES = {
    "nested_cv": (make_numeric_table(*make_gaussian_classes(300, 40, 3, cluster_std=4)), {}),
    "successive_halving": (
        make_numeric_table(*make_gaussian_classes(7000, 3, cluster_std=0.6)),
        {"kernel": "rbf"},
    ),
    "fixed_params": (
        make_numeric_table(*make_sine_regression(900)),
        {"C": 2, "gamma": 1, "epsilon": 0.1},
    ),
    "leave_one_out": (
        make_numeric_table(*make_gaussian_classes(80)),
        {"C": 2, "gamma": 1, "validation_folds": "loo"},
    ),
    "feature_selection": (
        make_numeric_table(*make_gaussian_classes(120, 8, cluster_std=2)),
        {"kernel": "linear", "feature_selection": 3, "probability": True},
    ),
}

SOCKET_AUDIT_SCRIPT = """
import sys
from svm_workbench.cli.main import main

socket_events = []

def record_socket_event(event, _arguments):
    if event.startswith("socket."):
        socket_events.append(event)

sys.addaudithook(record_socket_event)
assert main(sys.argv[1:]) == 0
assert not socket_events, socket_events
assert "distributed" not in sys.modules
"""


@pytest.fixture(scope="module")
def cluster():
    with LoopbackCluster(worker_count=2) as loopback_cluster:
        yield loopback_cluster


def assert_results_equal(actual, expected):
    assert actual.final_fit.model.params == expected.final_fit.model.params
    assert actual.search == expected.search
    np.testing.assert_array_equal(
        actual.validation.predictions.decision_values,
        expected.validation.predictions.decision_values,
    )
    assert actual.validation.estimate.error == expected.validation.estimate.error


def run_on_executor(table, executor, monitor, on_partial_result=lambda _: None, **options):
    pipeline = AnalysisPipeline(SolverOptions(executor=executor))
    config = AnalysisConfig(roles=ColumnRoles(target="y"), **options)
    context = pipeline.build_context(DataSplits(table), config)
    return pipeline.run_analysis(context, config, monitor, on_partial_result)


@pytest.mark.slow
@pytest.mark.parametrize("analysis_name", ANALYSES)
def test_cluster_result_equals_local_result(cluster, analysis_name):
    table, options = ANALYSES[analysis_name]
    initial_task_count = cluster.count_executed_tasks()
    with ClusterExecutor(cluster.address) as executor:
        actual = run_analysis(table, solver_options=SolverOptions(executor=executor), **options)
    assert cluster.count_executed_tasks() > initial_task_count
    assert_results_equal(actual, run_analysis(table, **options))


@pytest.mark.slow
def test_process_pool_result_equals_local_result():
    table, options = ANALYSES["fixed_params"]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        actual = run_analysis(table, solver_options=SolverOptions(executor=executor), **options)
    assert_results_equal(actual, run_analysis(table, **options))


@pytest.mark.slow
def test_cluster_reports_progress_and_partial_search_results(cluster):
    table, _ = ANALYSES["nested_cv"]
    fractions = []
    partial_results = []
    monitor = ProgressMonitor(listener=lambda progress: fractions.append(progress.fraction))
    with ClusterExecutor(cluster.address) as executor:
        run_on_executor(table, executor, monitor, partial_results.append)
    candidate_counts = {
        len(result.candidate_scores)
        for result in partial_results
        if isinstance(result, SearchResult)
    }
    assert len(set(fractions)) > 6
    assert fractions[-1] == pytest.approx(1)
    assert len(candidate_counts) > 2


@pytest.mark.slow
def test_cancellation_returns_and_stops_busy_workers(cluster):
    table = make_numeric_table(*make_gaussian_classes(60_000, 20, cluster_std=30))
    monitor = ProgressMonitor()
    options = {
        "kernel": "rbf",
        "search_ranges": (("C", 1e5, 1e5), ("gamma", 0.5, 0.5)),
        "search_folds": 2,
    }

    def cancel_when_busy():
        cluster.wait_until_busy(0.5)
        monitor.cancel()

    thread = threading.Thread(target=cancel_when_busy)
    with ClusterExecutor(cluster.address) as executor:
        thread.start()
        with pytest.raises(JobCancelledError):
            run_on_executor(table, executor, monitor, **options)
        thread.join()
        cluster.wait_until_idle()  # without cancellation, the fit takes minutes


@pytest.mark.slow
def test_input_error_on_a_worker_keeps_its_message(cluster):
    table = make_numeric_table(*make_gaussian_classes(60, cluster_std=3))
    options = {"model": "hard-margin", "kernel": "linear", "feature_selection": "search"}
    with ClusterExecutor(cluster.address) as executor, pytest.raises(InputError, match="separate"):
        run_on_executor(table, executor, ProgressMonitor(), **options)


@pytest.mark.slow
def test_train_command_output_is_the_same_with_a_scheduler(cluster, tmp_path):
    path = write_csv(tmp_path / "rows.csv", *make_gaussian_classes(100))
    command = [sys.executable, "-m", "svm_workbench", "train", path, "--target", "y", "--json"]
    initial_task_count = cluster.count_executed_tasks()
    process = subprocess.run(
        [*command, "--scheduler", cluster.address], capture_output=True, check=True
    )
    assert cluster.count_executed_tasks() > initial_task_count
    assert not process.stderr
    assert process.stdout == subprocess.check_output(command)


@pytest.mark.slow
def test_worker_failure_is_recovered_and_cluster_failure_is_reported(monkeypatch):
    table, _ = ANALYSES["successive_halving"]
    monkeypatch.setattr(dask_executor, "NO_WORKER_TIMEOUT_SECONDS", 1)
    monkeypatch.setattr(dask_executor, "CONNECT_TIMEOUT_SECONDS", 2)
    with LoopbackCluster(worker_count=2) as cluster, ClusterExecutor(cluster.address) as executor:

        def run_with_fault(inject_fault):
            thread = threading.Thread(target=inject_fault)
            thread.start()
            try:
                return run_on_executor(table, executor, ProgressMonitor(), kernel="rbf")
            finally:
                thread.join()

        actual = run_with_fault(cluster.kill_busy_worker)
        assert_results_equal(actual, run_analysis(table, kernel="rbf"))
        assert cluster.count_workers() == 1
        with pytest.raises(InputError, match="has no workers"):
            run_with_fault(cluster.kill_busy_worker)
        cluster.add_workers()
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            run_with_fault(cluster.kill_busy_scheduler)


@pytest.mark.slow
def test_unreachable_scheduler_is_cancellable_and_reported(monkeypatch):
    monkeypatch.setattr(dask_executor, "CONNECT_TIMEOUT_SECONDS", 1)
    table, _ = ANALYSES["nested_cv"]
    monitor = ProgressMonitor()
    address = find_unused_address()
    with ClusterExecutor(address) as executor:
        threading.Timer(0.2, monitor.cancel).start()  # fires before the connection times out
        with pytest.raises(JobCancelledError):
            run_on_executor(table, executor, monitor)
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            run_on_executor(table, executor, ProgressMonitor())


@pytest.mark.parametrize("address", ["", "server", "http://server:80", "inproc://a:1", "a b:1"])
def test_malformed_address_is_rejected(address):
    with pytest.raises(InputError, match="is not a valid scheduler address"):
        ClusterExecutor(address)


def test_missing_dask_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(dask_executor, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="'dask' extra"):
        ClusterExecutor(find_unused_address())


@pytest.mark.slow
def test_training_without_a_scheduler_opens_no_socket(tmp_path):
    path = write_csv(tmp_path / "rows.csv", *make_gaussian_classes(60))
    command = [sys.executable, "-c", SOCKET_AUDIT_SCRIPT, "train", path, "--target", "y"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
