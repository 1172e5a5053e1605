"""Run each benchmark in a separate process, and print the tables of docs/performance.md.

uv run --group peers python -m tests.benchmarks [BENCHMARK ...]
"""

import subprocess
import sys

BENCHMARK_NAMES = (
    "solver_timing",
    "large_data",
    "successive_halving",
    "gui_latency",
    "gui_stalls",
    "file_reading",
)

for name in sys.argv[1:] or BENCHMARK_NAMES:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
