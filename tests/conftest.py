import os
from pathlib import Path

import pytest
from hypothesis import settings

GUI_TEST_DIRECTORY = Path(__file__).parent / "workbench" / "gui"

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated_state_directory(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SVM_WORKBENCH_STATE", str(tmp_path_factory.mktemp("state")))


def pytest_sessionstart():
    """Compile first, so that no test waits on the compiler while it counts on a prompt answer.

    This runs before the workers start, which would otherwise write the same files at once.
    """
    from svm_engine.solver.warm_up import warm_up

    warm_up()


@pytest.hookimpl(tryfirst=True)  # before `-m` deselects by marker
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(GUI_TEST_DIRECTORY):
            item.add_marker("gui")
