"""Compare large fits with the hardware's peak throughput, and measure the memory of `train`.

uv run python -m tests.benchmarks.large_data [throughput] [memory]
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from timeit import repeat
from unittest.mock import patch

import numpy as np
import pandas as pd

from svm_engine import SVC
from svm_engine.parallel.threads import CPU_COUNT, parallel_map
from svm_engine.solver import kernel_cache
from svm_engine.solver.warm_up import warm_up
from tests.benchmarks.command_timing import measure_command
from tests.benchmarks.datasets import make_quadratic_boundary
from tests.benchmarks.markdown_table import print_header, print_row
from tests.benchmarks.problems import CLASSIFIER_PROBLEMS

DATASET_NAMES = ("mnist58_all", "a9a", "ijcnn1", "curved")
MATRIX_SIZE = 4096
ELEMENTS_PER_THREAD = 2**26
MAX_ROWS_FOR_REPEATS = 60_000
BYTES_PER_CACHED_VALUE = 4
TRAIN_ROW_COUNT = 200_000
TRAIN_ARGUMENTS = {"C = 4, γ = 0.1": ["-C", "4", "--gamma", "0.1"], "With a search": []}


def measure_peak_throughput():
    """Return the FLOP/s of a float32 matrix product, and the bytes per second read from memory."""
    matrix = np.ones((MATRIX_SIZE, MATRIX_SIZE), np.float32)
    buffers = np.ones((CPU_COUNT, ELEMENTS_PER_THREAD), np.int64)
    product_seconds = min(repeat(lambda: matrix @ matrix, number=1, repeat=4))
    read_seconds = min(repeat(lambda: parallel_map(np.max, buffers, CPU_COUNT), number=1, repeat=4))
    return 2 * MATRIX_SIZE**3 / product_seconds, buffers.nbytes / read_seconds


def count_kernel_values(fit):
    """Return how many kernel values `fit()` computes, and how many it reads from the cache."""
    computed_counts = []
    cached_counts = []

    def count_computed(_kernel, dot_products, *_):
        computed_counts.append(dot_products.size)

    def count_cached(_cached_rows, slots, _weights, _runs, out):
        cached_counts.append(slots.size * out.size)

    def spy_on(function_name, on_call):
        original_function = getattr(kernel_cache, function_name)

        def call_original(*arguments):
            on_call(*arguments)
            return original_function(*arguments)

        return patch.object(kernel_cache, function_name, call_original)

    with (
        spy_on("add_computed_rows", count_computed),
        spy_on("fill_kernel_tile", count_computed),
        spy_on("add_cached_rows", count_cached),
    ):
        fit()
    return sum(computed_counts), sum(cached_counts)


def benchmark_throughput():
    peak_flops, peak_bandwidth = measure_peak_throughput()
    print(f"Peak: {peak_flops / 1e9:.0f} GFLOP/s and {peak_bandwidth / 1e9:.0f} GB/s.\n")
    print_header(
        "Data",
        "Rows × features",
        "Seconds",
        "Kernel evaluations / (rows × support vectors)",
        "Fraction of peak FLOP/s",
        "Fraction of peak bandwidth",
    )
    for problem in CLASSIFIER_PROBLEMS:
        if problem.dataset_name not in DATASET_NAMES:
            continue
        X, y = problem.load_data()
        row_count, feature_count = X.shape
        estimator = SVC(cache_size=problem.cache_size, **problem.params)
        fit = partial(estimator.fit, X, y)
        computed_count, cached_count = count_kernel_values(fit)
        repeat_count = 1 if row_count > MAX_ROWS_FOR_REPEATS else 3
        seconds = min(repeat(fit, number=1, repeat=repeat_count))
        print_row(
            problem.label,
            f"{row_count:,} × {feature_count}",
            f"{seconds:.2g}",
            f"{computed_count / row_count / estimator.support_.size:.1f}",
            f"{2 * feature_count * computed_count / seconds / peak_flops:.0%}",
            f"{BYTES_PER_CACHED_VALUE * cached_count / seconds / peak_bandwidth:.0%}",
        )


def benchmark_memory():
    X, y = make_quadratic_boundary(TRAIN_ROW_COUNT)
    print()
    print_header(
        f"`train`, {X.shape[0]:,} × {X.shape[1]}", "Seconds", "Peak MB", "Support vectors", "Error"
    )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "curved.csv")
        pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv(path, index=False)
        for label, arguments in TRAIN_ARGUMENTS.items():
            output, seconds, peak_megabytes = measure_command(
                "train", path, "--target", "y", "--json", *arguments
            )
            summary = json.loads(output)
            print_row(
                label,
                f"{seconds:.0f}",
                f"{peak_megabytes:,.0f}",
                f"{summary['support_vectors']:,}",
                f"{summary['estimate']['error']:.1%}",
            )


SECTIONS = {"throughput": benchmark_throughput, "memory": benchmark_memory}


def main(*section_names):
    warm_up()
    for name in section_names or SECTIONS:
        SECTIONS[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
