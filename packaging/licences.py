"""Collect the licence files of all bundled components. A component without one fails the build."""

import re
import shutil
from collections.abc import Iterable
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

from build_config import FILES_DIRECTORY, REPOSITORY_ROOT
from targets import Bundle

type CondaRecord = dict[str, Any]  # The content of one conda-meta/*.json file.

_LICENCE_PATH_PATTERN = re.compile(r"(?i)(^|/)(licen[cs]es?|copying|notice)[^/]*(/|$)")
_DIST_INFO_PREFIX_PATTERN = re.compile(r"^[^/]+\.dist-info/(licenses/)?")
_QT_DISTRIBUTIONS = ("pyside6-essentials", "shiboken6")  # These omit the open-source licences.
_LICENCE_HEADER_FILES = {"liac-arff": "arff.py"}  # The licence is this source file's header.
_SQLITE_LICENCE_ID = "blessing"  # A public domain dedication, which has no licence file.

_INDEX_HEADER = """SVM Workbench is under the MIT licence, which is in LICENSE.txt.
It includes the components below. The licence of each is in the directory of the same name.

"""


def collect_licences(bundle: Bundle, conda_records: Iterable[CondaRecord]) -> None:
    """Create the bundle's licence directory, for the application, conda packages and wheels.

    Parameters
    ----------
    bundle : Bundle
        Bundle whose wheels are already installed.
    conda_records : iterable of dict
        Metadata of each bundled conda package.
    """
    bundle.licence_directory.mkdir(parents=True)
    shutil.copy(REPOSITORY_ROOT / "LICENSE", bundle.licence_directory / "LICENSE.txt")
    (bundle.licence_directory / "README.txt").write_text(_INDEX_HEADER, "utf-8")
    for record in conda_records:
        if record["license"] != _SQLITE_LICENCE_ID:
            licence_files = _list_files(Path(record["extracted_package_dir"], "info/licenses"))
            add_component_licences(bundle, record["name"], record["version"], licence_files)
    wheels = distributions(path=[str(bundle.site_packages)])
    for wheel in sorted(wheels, key=_normalize_name):
        licence_files = _find_wheel_licences(wheel)
        add_component_licences(bundle, _normalize_name(wheel), wheel.version, licence_files)


def add_component_licences(
    bundle: Bundle, component_name: str, version: str, licence_files: dict[str, Path]
) -> None:
    """Copy the licence files of one component, and append it to the index.

    Parameters
    ----------
    bundle : Bundle
        Bundle whose licence directory exists.
    component_name : str
        Name in the index, and of the subdirectory.
    version : str
        Version in the index. May be empty.
    licence_files : dict of str to Path
        Source files, keyed by their destination relative to the subdirectory.

    Raises
    ------
    SystemExit
        If `licence_files` is empty.
    """
    if not licence_files:
        raise SystemExit(
            f"No licence file was found for {component_name}. Add its location to {__file__}."
        )
    for relative_path, source in licence_files.items():
        destination = bundle.licence_directory / component_name / relative_path
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, destination)
    with (bundle.licence_directory / "README.txt").open("a", encoding="utf-8") as index_file:
        print(component_name, version, file=index_file)


def _normalize_name(wheel: Distribution) -> str:
    return wheel.name.lower().replace("_", "-")


def _find_wheel_licences(wheel: Distribution) -> dict[str, Path]:
    name = _normalize_name(wheel)
    if name in _QT_DISTRIBUTIONS:
        return _list_files(FILES_DIRECTORY / "licences")
    licence_files = {}
    for file in wheel.files or ():
        is_licence_file = _LICENCE_PATH_PATTERN.search(str(file)) and file.suffix != ".py"
        if is_licence_file or str(file) == _LICENCE_HEADER_FILES.get(name):
            relative_path = _DIST_INFO_PREFIX_PATTERN.sub("", str(file))
            licence_files[relative_path] = Path(str(file.locate()))
    return licence_files


def _list_files(directory: Path) -> dict[str, Path]:
    paths = filter(Path.is_file, directory.rglob("*"))
    return {str(path.relative_to(directory)): path for path in paths}
