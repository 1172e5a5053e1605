"""The default memory budget of the kernel cache."""

from types import SimpleNamespace

import psutil
import pytest

from svm_engine.parallel.solver_options import SolverOptions


@pytest.mark.parametrize(
    ("available_megabytes", "expected_megabytes"),
    [(64_000, 1000), (2000, 1000), (1999, 500), (600, 250), (10, 62)],
)
def test_cache_budget_is_limited_to_half_of_available_memory(
    available_megabytes, expected_megabytes, monkeypatch
):
    memory = SimpleNamespace(available=available_megabytes << 20)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    assert SolverOptions().cache_bytes == expected_megabytes << 20
