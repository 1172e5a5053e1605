"""Access to the bundled resources: icon, style sheet, report template, examples and manual."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_RESOURCE_DIRECTORY = Path(__file__).parent
ICON_PATH = _RESOURCE_DIRECTORY / "icon.svg"


@cache
def load_example_metadata() -> dict[str, dict[str, Any]]:
    """Return the tables of examples.toml, by example name."""
    return tomllib.loads((_RESOURCE_DIRECTORY / "examples.toml").read_text("utf-8"))


def get_manual_directory() -> Path:
    """Return the directory of the manual: the wheel's copy, or `docs` in a source checkout."""
    bundled_directory = _RESOURCE_DIRECTORY / "manual"
    if bundled_directory.is_dir():
        return bundled_directory
    return _RESOURCE_DIRECTORY.parents[1] / "docs"


def read_style_sheet() -> str:
    """Return the Qt style sheet, as a `string.Template` source."""
    return (_RESOURCE_DIRECTORY / "window.qss").read_text("utf-8")


def read_report_template() -> str:
    """Return the Jinja source of the HTML report."""
    return (_RESOURCE_DIRECTORY / "report.html.jinja").read_text("utf-8")
