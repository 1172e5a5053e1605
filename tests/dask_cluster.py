"""A real Dask scheduler and workers on the loopback interface, each in a separate process."""

import json
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from distributed import Client

from tests.support import REPOSITORY_ROOT

LOOPBACK_OPTIONS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def find_unused_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


def wait_until(condition, timeout=60):
    """Poll `condition`, and return its first truthy result."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"cluster condition not met within timeout={timeout} s"
        time.sleep(0.01)
    return result


class LoopbackCluster:
    def __init__(self, worker_count):
        self._directory = tempfile.TemporaryDirectory()
        self._processes = {}
        info_path = Path(self._directory.name) / "scheduler.json"
        self._start_process("scheduler", "scheduler", "--port", "0", "--scheduler-file", info_path)
        wait_until(lambda: info_path.exists() and info_path.read_text().endswith("}"))
        self.address = json.loads(info_path.read_text())["address"]
        self._client = Client(self.address, timeout=2, set_as_default=False)
        self.add_workers(worker_count)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.close()
        for process in self._processes.values():
            process.kill()
            process.wait()
        self._directory.cleanup()

    def add_workers(self, count=1):
        expected_count = self.count_workers() + count
        for _ in range(count):
            name = f"worker-{len(self._processes)}"
            options = ["--name", name, "--nthreads", "1", "--no-nanny"]
            self._start_process(
                name, "worker", self.address, *options, "--local-directory", self._directory.name
            )
        wait_until(lambda: self.count_workers() == expected_count)

    def count_workers(self):
        return len(self._client.nthreads())

    def count_executed_tasks(self):
        return sum(self._client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def wait_until_busy(self, duration):
        """Wait until one task has been running for `duration` seconds."""
        while True:
            initial_tasks = wait_until(self._get_running_tasks)
            time.sleep(duration)
            if initial_tasks.items() & self._get_running_tasks().items():
                return

    def wait_until_idle(self):
        wait_until(lambda: not self._get_running_tasks(), timeout=10)

    def kill_busy_worker(self):
        worker_name = next(iter(wait_until(self._get_running_tasks)))
        self._processes[worker_name].kill()

    def kill_busy_scheduler(self):
        wait_until(self._get_running_tasks)
        self._client.close()
        self._processes["scheduler"].kill()

    def _get_running_tasks(self):
        """Return the key of each worker's running task, by worker name."""
        states = self._client.run(
            lambda dask_worker: (dask_worker.name, [*dask_worker.active_keys])
        )
        # Dask derives a key from the function's name, which is `_run_task` for the analysis tasks.
        return {name: keys[0] for name, keys in states.values() if keys and "run" in keys[0]}

    def _start_process(self, name, role, *options):
        module = f"distributed.cli.dask_{role}"
        command = [sys.executable, "-m", module, *options, *LOOPBACK_OPTIONS]
        self._processes[name] = subprocess.Popen(
            command, stderr=subprocess.DEVNULL, cwd=REPOSITORY_ROOT
        )
