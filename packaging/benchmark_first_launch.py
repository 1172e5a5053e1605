"""Measure the first launch of a Linux installation from the output of its self-test."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

_NOBODY_UID = 65534  # Replaces root, because users cannot write to the installation directory.
_WARM_RUN_COUNT = 3


def measure_launch(launcher_path: Path) -> dict[str, float]:
    """Run the self-test with an empty home directory, and time each line of its output.

    Parameters
    ----------
    launcher_path : Path
        The installed launcher.

    Returns
    -------
    dict of str to float
        Seconds since the launch, keyed by the text before each line's first colon.
    """
    user_id = os.geteuid() or _NOBODY_UID
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    elapsed_seconds = {}
    with TemporaryDirectory(suffix=" Zoë van Dijk") as home_directory:
        os.chown(home_directory, user_id, -1)
        start_time = time.perf_counter()
        with subprocess.Popen(
            [launcher_path, "--self-test"],
            env=environment | {"HOME": home_directory},
            user=user_id,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            for line in process.stdout or ():
                step_name = line.split(":")[0]
                elapsed_seconds[step_name] = time.perf_counter() - start_time
    if process.returncode:
        sys.exit(f"{launcher_path} --self-test exited with status {process.returncode}.")
    return elapsed_seconds


def evict_from_page_cache(directory: Path) -> None:
    """Drop files from the page cache, to simulate a launch after a reboot.

    Parameters
    ----------
    directory : Path
        Directory whose files are evicted, recursively.
    """
    os.sync()
    for path in filter(Path.is_file, directory.rglob("*")):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _print_launch_times(label: str, elapsed_seconds: dict[str, float]) -> None:
    window_seconds = elapsed_seconds["Window"]
    result_seconds = elapsed_seconds["First result"]
    print(f"{label}: window {window_seconds:.2f} s, first result {result_seconds:.2f} s")


def main() -> None:
    """Print the launch times with a cold page cache, then with a warm one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("launcher", type=Path, help="for example, /usr/bin/svm-workbench")
    launcher_path = parser.parse_args().launcher.resolve()
    if not launcher_path.is_file():
        parser.error(f"launcher must be an existing file, got {launcher_path}")
    evict_from_page_cache(launcher_path.parent)
    _print_launch_times("Cold page cache", measure_launch(launcher_path))
    for _ in range(_WARM_RUN_COUNT):
        _print_launch_times("Warm page cache", measure_launch(launcher_path))


if __name__ == "__main__":
    main()
