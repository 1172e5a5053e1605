"""Time fits, predictions and searches against the peer libraries.

uv run --group peers python -m tests.benchmarks.solver_timing [SECTION ...] [DATASET ...]

The sections are classifiers, formulations, edge-cases, predictions, linear, grid-search and
leave-one-out.
"""

import sys

import numpy as np

from tests.benchmarks import problems
from tests.benchmarks.implementations import WORKBENCH, list_peers
from tests.benchmarks.markdown_table import print_header, print_row
from tests.benchmarks.process_timing import time_workload
from tests.benchmarks.workloads import (
    prepare_batch_prediction,
    prepare_edge_case_fit,
    prepare_fit,
    prepare_grid_search,
    prepare_leave_one_out,
    prepare_linear_fit,
    prepare_single_prediction,
)

# Section name -> (workloads, problems).
SECTIONS = {
    "classifiers": ([prepare_fit], problems.CLASSIFIER_PROBLEMS),
    "formulations": ([prepare_fit], problems.FORMULATION_PROBLEMS),
    "edge-cases": ([prepare_edge_case_fit], problems.EDGE_CASE_PROBLEMS),
    "predictions": (
        [prepare_batch_prediction, prepare_single_prediction],
        problems.PREDICTION_PROBLEMS,
    ),
    "linear": ([prepare_linear_fit], problems.LINEAR_PROBLEMS),
    "grid-search": ([prepare_grid_search], problems.GRID_SEARCH_PROBLEMS),
    "leave-one-out": ([prepare_leave_one_out], problems.LEAVE_ONE_OUT_PROBLEMS),
}


def time_fastest_peer(workload, problem, X, y, timeout_seconds):
    """Return the Timing of the fastest peer.

    Some peers take many minutes, so `timeout_seconds` is raised only if all of them exceed it.
    """
    peers = ["scikit-learn"] if workload is prepare_leave_one_out else list_peers(problem)
    if X.shape[1] > 12 and y.size > 900 and workload is not prepare_linear_fit:
        # The likely fastest peer runs first, which shortens the timeouts of the others.
        peers = sorted(peers, key=lambda peer: peer != "intelex 32")
    fastest = None
    for peer in peers:
        timing = time_workload(workload, peer, problem, X, y, timeout_seconds)
        if timing and (fastest is None or timing.seconds < fastest.seconds):
            fastest = timing
            timeout_seconds = min(timeout_seconds, 1.3 * fastest.seconds + 1)
    if fastest is None:
        return time_fastest_peer(workload, problem, X, y, 4 * timeout_seconds)
    return fastest


def format_agreement(workload, workbench_result, peer_result):
    if workload in (prepare_grid_search, prepare_leave_one_out):
        return f"{workbench_result:.4f} / {peer_result:.4f}"
    if workload is prepare_linear_fit:
        return f"{peer_result / workbench_result - 1:+.2%}"
    if np.ndim(workbench_result) == 0:  # KKT violations.
        return f"{workbench_result:.1g} / {peer_result:.1g}"
    if workbench_result.ndim == 1:  # Decision values of a binary classifier or a regressor.
        return f"Δf {np.abs(workbench_result - peer_result).max():.0e}"
    is_same_class = workbench_result.argmax(axis=1) == peer_result.argmax(axis=1)
    return f"{is_same_class.mean():.1%} same"


def compare_with_peers(workload, problem, X, y):
    """Return the speedup over the fastest peer, and the table cells."""
    workbench = time_workload(workload, WORKBENCH, problem, X, y)
    timeout_factor = 200 if workload is prepare_leave_one_out else 20
    peer = time_fastest_peer(workload, problem, X, y, timeout_factor * workbench.seconds + 5)
    speedup = peer.seconds / workbench.seconds
    cells = [
        f"{workbench.seconds:.2g}",
        f"{peer.seconds:.3g} ({peer.implementation})",
        f"{speedup:.1f}",
    ]
    if workbench.result is not None:
        cells.append(format_agreement(workload, workbench.result, peer.result))
    return speedup, cells


def run_section(workloads, section_problems):
    column_names = ["Workbench, s", "Fastest peer, s", "Speedup"] * len(workloads)
    if len(workloads) == 1:
        column_names.append("Agreement")
    print_header("Data", "Rows × features", *column_names)
    speedups = {workload: [] for workload in workloads}
    for problem in section_problems:
        X, y = problem.load_data()
        row = [problem.label, f"{X.shape[0]:,} × {X.shape[1]:,}"]
        for workload in workloads:
            speedup, cells = compare_with_peers(workload, problem, X, y)
            speedups[workload].append(speedup)
            row += cells
        print_row(*row)
    for workload_speedups in speedups.values():
        geometric_mean = np.exp(np.log(workload_speedups).mean())
        minimum = min(workload_speedups)
        print(f"\nSpeedup: geometric mean {geometric_mean:.1f}, minimum {minimum:.1f}.\n")


def main(*arguments):
    section_names = [argument for argument in arguments if argument in SECTIONS]
    dataset_names = [argument for argument in arguments if argument not in SECTIONS]
    for section_name in section_names or SECTIONS:
        workloads, section_problems = SECTIONS[section_name]
        if dataset_names:
            section_problems = [
                problem for problem in section_problems if problem.dataset_name in dataset_names
            ]
        if section_problems:
            print(f"### {section_name}\n")
            run_section(workloads, section_problems)


if __name__ == "__main__":
    main(*sys.argv[1:])
