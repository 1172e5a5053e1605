"""The shared thread pool and the BLAS thread limit."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from svm_engine.parallel.threads import parallel_map, single_threaded_blas


@pytest.mark.parametrize("use_calling_thread", [True, False])
def test_nested_parallel_maps_preserve_order(use_calling_thread):
    def build_row(row_index):
        return parallel_map(lambda column_index: (row_index, column_index), range(7), 4)

    actual = parallel_map(build_row, range(9), 4, use_calling_thread=use_calling_thread)
    assert actual == [[(i, j) for j in range(7)] for i in range(9)]


def test_parallel_map_runs_items_concurrently():
    barrier = threading.Barrier(2, timeout=20)
    assert sorted(parallel_map(lambda _: barrier.wait(), range(2), 2)) == [0, 1]


def test_parallel_map_propagates_exceptions():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda index: 1 / (index - 3), range(100), 2)


@pytest.fixture
def two_blas_threads():
    with threadpool_limits(2, user_api="blas"):
        yield


def get_blas_thread_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_limit_is_restored_when_the_last_job_exits(two_blas_threads):
    assert get_blas_thread_counts() == {2}
    first_job = single_threaded_blas()
    second_job = single_threaded_blas()
    with ThreadPoolExecutor(1) as executor:
        first_job.__enter__()
        executor.submit(second_job.__enter__).result()
        first_job.__exit__(None, None, None)
        counts_during_second_job = get_blas_thread_counts()
        executor.submit(second_job.__exit__, None, None, None).result()
    assert counts_during_second_job == {1}
    assert get_blas_thread_counts() == {2}
