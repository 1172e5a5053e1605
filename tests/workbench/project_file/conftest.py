import shutil

import pytest

from tests.workbench.project_file.support import get_sample_path


@pytest.fixture
def project_path(tmp_path):
    """A copy of a sample of the current format version, alone in its directory."""
    return shutil.copyfile(get_sample_path("mixed-columns"), tmp_path / "a.svmproj")
