"""Collection of the bundled components' licence files."""

import shutil
from importlib.metadata import distribution

import pytest

from licences import collect_licences
from targets import LINUX, Bundle


@pytest.fixture
def bundle(tmp_path):
    """Return a bundle that contains the metadata of one wheel, jinja2."""
    bundle = Bundle(LINUX, tmp_path)
    metadata_path = next(file for file in distribution("jinja2").files if file.name == "METADATA")
    dist_info_directory = metadata_path.locate().parent
    shutil.copytree(dist_info_directory, bundle.site_packages / dist_info_directory.name)
    return bundle


def test_wheel_licence_is_copied(bundle):
    collect_licences(bundle, [])
    assert "Redistribution" in (bundle.root_directory / "licences/jinja2/LICENSE.txt").read_text()


def test_wheel_without_licence_fails_build(bundle):
    [record_path] = bundle.site_packages.glob("*.dist-info/RECORD")
    record_path.write_text("")
    with pytest.raises(SystemExit, match="No licence file was found for jinja2"):
        collect_licences(bundle, [])
