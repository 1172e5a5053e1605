"""Fixtures for the build steps that need no download. `packaging/smoke.py` tests the installers."""

import pytest


@pytest.fixture
def create_files():
    """Return a function that creates files, and their parent directories, under a directory."""

    def create_files_under(directory, *relative_paths):
        for relative_path in relative_paths:
            path = directory / relative_path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(relative_path)

    return create_files_under
