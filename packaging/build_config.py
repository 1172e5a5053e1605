"""The repository paths and version numbers that every build step uses."""

import tomllib
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parent.parent
FILES_DIRECTORY = REPOSITORY_ROOT / "packaging/files"
DIST_DIRECTORY = REPOSITORY_ROOT / "dist"

_PYPROJECT = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text("utf-8"))
APP_VERSION: str = _PYPROJECT["project"]["version"]
PYTHON_VERSION = (REPOSITORY_ROOT / ".python-version").read_text("utf-8").strip()
PYTHON_VERSION_NODOT = PYTHON_VERSION.replace(".", "")

# The highest platform tags that the locked wheels require. PySide6 determines both.
MIN_GLIBC_VERSION = "2.34"
MIN_MACOS_VERSION = "14.0"
