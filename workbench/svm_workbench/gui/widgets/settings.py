"""Per-user application settings, stored independently of any project."""

import os
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QSettings


def get_state_directory() -> Path:
    """Return the directory in SVM_WORKBENCH_STATE, or else the platform's state directory."""
    override = os.environ.get("SVM_WORKBENCH_STATE")
    return Path(override) if override else user_state_path("svm-workbench", appauthor=False)


def read_setting(name: str) -> str:
    """Return a setting, or "" if unset. It is not cached, as another window may change it."""
    return str(_open_settings().value(name, ""))


def write_setting(name: str, text: str) -> None:
    """Store `text` under the key `name`."""
    _open_settings().setValue(name, text)


def _open_settings() -> QSettings:
    return QSettings(str(get_state_directory() / "settings.ini"), QSettings.Format.IniFormat)
