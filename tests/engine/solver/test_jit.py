"""The cache of compiled code that the installers bundle."""

import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY_ROOT

CACHE_DIRECTORY = "svm_engine/solver/compiled"
SAMPLE_MODULE = """
from svm_engine.solver.jit import jit_entry

@jit_entry
def double_value(x):
    return 2 * x
"""
CALLER_SCRIPT = """
import json, sys
from svm_engine.solver.jit import bundled_cache_misses
from svm_engine.solver.sample import double_value
result = double_value(json.loads(sys.argv[1]))
print(result, sum(double_value.stats.cache_hits.values()), bundled_cache_misses)
"""


def call_sample_function(directory, argument):
    """Return the result, the number of cache hits and the cache misses, as one line."""
    command = [sys.executable, "-B", "-c", CALLER_SCRIPT, argument]
    return subprocess.check_output(command, cwd=directory, text=True).strip()


@pytest.mark.slow
def test_bundled_cache_is_relocatable_and_read_only(tmp_path):
    build_directory = tmp_path / "built"
    shutil.copytree(REPOSITORY_ROOT / "engine", build_directory)
    (build_directory / "svm_engine/solver/sample.py").write_text(SAMPLE_MODULE)
    (build_directory / CACHE_DIRECTORY).mkdir()
    assert call_sample_function(build_directory, "2") == "4 0 []"
    (build_directory / CACHE_DIRECTORY / "ready").touch()

    install_directory = tmp_path / "Zoë"
    # `copyfile` gives the copies new modification times.
    shutil.copytree(build_directory, install_directory, copy_function=shutil.copyfile)
    shutil.rmtree(build_directory)
    cache_files = set((install_directory / CACHE_DIRECTORY).iterdir())
    assert call_sample_function(install_directory, "2") == "4 1 []"
    assert call_sample_function(install_directory, "2.5") == "5.0 0 ['double_value']"
    assert set((install_directory / CACHE_DIRECTORY).iterdir()) == cache_files
