"""Coverage of the solver's ahead-of-time compilation."""

import subprocess
import sys

import pytest

from tests.support import REPOSITORY_ROOT


@pytest.mark.slow
def test_warm_up_compiles_every_signature():
    """A missing signature would be compiled in the GUI's process, and block it."""
    command = [sys.executable, "-m", "tests.engine.solver.warm_up_workload"]
    process = subprocess.run(command, cwd=REPOSITORY_ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
