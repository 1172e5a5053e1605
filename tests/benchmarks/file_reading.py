"""Time `read_table` against `pandas.read_csv` on large CSV files.

uv run python -m tests.benchmarks.file_reading [FILE_NAME ...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.markdown_table import print_header, print_row

# Each read runs in a new process, because the peak memory (VmHWM) is per process.
READ_PROGRAM = r"""
import json, re, sys, time
from pathlib import Path

import pandas

from svm_engine.config.file_options import PastedText
from svm_engine.io.loading import read_table

def read_memory_bytes(field_name):
    status = Path("/proc/self/status").read_text()
    return int(re.search(field_name + r":\s+(\d+)", status)[1]) * 1024

path = Path(sys.argv[1])
pandas_options = json.loads(sys.argv[2])
read_table(PastedText("a,b\n1,2\n"))  # Triggers the libraries' lazy imports.
initial_bytes = read_memory_bytes("VmRSS")
start_time = time.perf_counter()
if pandas_options is None:
    read_table(path)
else:
    pandas.read_csv(path, **pandas_options)
print(time.perf_counter() - start_time, read_memory_bytes("VmHWM") - initial_bytes)
"""
REPEAT_COUNT = 3
RNG = np.random.default_rng(0)


def make_numeric_frame(row_count, column_count=20):
    return pd.DataFrame(RNG.normal(size=(row_count, column_count)).round(6)).add_prefix("x")


def make_mixed_frame(row_count):
    """Return numeric, categorical and date columns."""
    towns = RNG.choice([f"Town {index}" for index in range(300)], row_count)
    days = pd.date_range("2015-01-01", periods=3000).strftime("%d/%m/%Y")
    return make_numeric_frame(row_count, 6).assign(
        town=towns,
        day=RNG.choice(days, row_count),
        n=RNG.integers(1000, size=row_count),
        y=RNG.choice(["yes", "no"], row_count),
    )


def make_identifier_frame(row_count):
    """Return numeric columns, and two text columns whose values are all distinct."""
    identifiers = [f"P{index:08}" for index in range(row_count)]
    timestamps = pd.date_range("2020-01-01", periods=row_count, freq="97s")
    return make_numeric_frame(row_count, 7).assign(id=identifiers, seen=timestamps)


def make_digit_frame(row_count):
    return pd.DataFrame(RNG.integers(10, size=(row_count, 784)))


# File name -> (frame factory, options of `to_csv` and `read_csv`).
FILES = {
    "numeric": (lambda: make_numeric_frame(530_000), {}),
    "numeric, small": (lambda: make_numeric_frame(53_000), {}),
    "decimal commas": (lambda: make_numeric_frame(530_000), {"sep": ";", "decimal": ","}),
    "categories and dates": (lambda: make_mixed_frame(1_200_000), {}),
    "identifiers and timestamps": (lambda: make_identifier_frame(1_050_000), {}),
    "single digits": (lambda: make_digit_frame(64_000), {}),
    "20,000 columns": (lambda: make_numeric_frame(530, 20_000), {}),
}


def measure_read(path, pandas_options):
    """Return the seconds and peak bytes of pandas, or of `read_table` if the options are None."""
    command = [sys.executable, "-c", READ_PROGRAM, path, json.dumps(pandas_options)]
    return tuple(map(float, subprocess.check_output(command).split()))


def benchmark_file(name):
    make_frame, pandas_options = FILES[name]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "data.csv")
        make_frame().to_csv(path, index=False, **pandas_options)
        file_bytes = path.stat().st_size
        measurements = [
            (measure_read(path, pandas_options), measure_read(path, None))
            for _ in range(REPEAT_COUNT)
        ]
    (pandas_seconds, _), (workbench_seconds, peak_bytes) = np.median(measurements, axis=0)
    print_row(
        name,
        f"{file_bytes / 1e6:.0f}",
        f"{pandas_seconds:.2f}",
        f"{workbench_seconds:.2f}",
        f"{workbench_seconds / pandas_seconds:.1f}",
        f"{peak_bytes / file_bytes:.1f}",
    )


def main(*file_names):
    print_header("File", "MB", "pandas, s", "Workbench, s", "Time ratio", "Peak memory / file size")
    for name in file_names or FILES:
        benchmark_file(name)


if __name__ == "__main__":
    main(*sys.argv[1:])
