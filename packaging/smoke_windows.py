"""Smoke test of the setup program whose path is the argument. Runs on Windows or under Wine."""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

assert sys.platform == "win32"
import winreg  # noqa: E402

_UNINSTALL_KEY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\svm-workbench"
_START_MENU_DIRECTORY = Path(os.environ["APPDATA"], r"Microsoft\Windows\Start Menu\Programs")
_SHORTCUT_PATH = _START_MENU_DIRECTORY / "SVM Workbench.lnk"
_INSTALL_DIRECTORY = Path(os.environ["LOCALAPPDATA"], r"Programs\SVM Workbench")
_CLI_PATH = _INSTALL_DIRECTORY / r"bin\svm-workbench.exe"
_WM_CLOSE = 0x10
_EXIT_CODE_APP_RUNNING = 2
_TIMEOUT_SECONDS = 120
_POLL_INTERVAL_SECONDS = 0.2


def _read_registry_value(key_path: str, value_name: str = "") -> Any:
    """Return a value under HKEY_CURRENT_USER, or None if it does not exist."""
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key_path) as key:
            return winreg.QueryValueEx(key, value_name)[0]
    except FileNotFoundError:
        return None


def _wait_until[T](condition: Callable[[], T], description: str) -> T:
    """Poll `condition`, and return its first truthy result."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not (result := condition()):
        if time.monotonic() >= deadline:
            raise TimeoutError(f"Timed out after {_TIMEOUT_SECONDS} s waiting for {description}.")
        time.sleep(_POLL_INTERVAL_SECONDS)
    return result


def _run_command(*command: str | Path, **extra_env: str) -> None:
    subprocess.run(command, env=os.environ | extra_env, check=True)


def _run_silent_setup(setup_path: str) -> int:
    """Return the exit code."""
    return subprocess.run([setup_path, "/S"]).returncode


def _test_install(setup_path: str) -> None:
    _run_command(setup_path, "/S")
    assert _SHORTCUT_PATH.exists()
    assert _read_registry_value(_UNINSTALL_KEY, "InstallLocation") == str(_INSTALL_DIRECTORY)
    path_entries = _read_registry_value("Environment", "Path").split(";")
    assert path_entries.count(str(_CLI_PATH.parent)) == 1


def _run_self_tests() -> None:
    conflicting_names = ("PYTHONHOME", "PYTHONPATH", "QT_PLUGIN_PATH")
    _run_command(_CLI_PATH, "--self-test", **dict.fromkeys(conflicting_names, r"C:\nonexistent"))
    _run_command(_CLI_PATH, "--self-test", QT_QPA_PLATFORM="offscreen")


def _create_project(data_directory: Path) -> Path:
    """Save a project inside the installation, where the uninstaller must not delete it."""
    lines = ["a,b,saison\n"]
    for index in range(70):
        label = "été" if index % 7 > 2 else "hiver"
        lines.append(f"{index % 7},{index % 5},{label}\n")
    data_path = data_directory / "données.csv"
    data_path.write_text("".join(lines), "utf-8")
    project_path = _INSTALL_DIRECTORY / "runtime" / "Mon été.svmproj"
    _run_command(_CLI_PATH, "train", data_path, "--target", "saison", "--save", project_path)
    return project_path


def _test_upgrade_while_running(setup_path: str, project_path: Path) -> None:
    if "WINEPREFIX" in os.environ:
        # Unlike Windows, Wine 8 does not merge per-user file associations into HKCR.
        _run_command("reg", "copy", r"HKCU\Software\Classes", r"HKLM\Software\Classes", "/s", "/f")
    os.startfile(project_path)  # Equivalent to a double-click.
    user32 = ctypes.windll.user32
    title = f"{project_path.name} – SVM Workbench"
    window_handle = _wait_until(lambda: user32.FindWindowW(None, title), f"the window {title!r}")
    exit_code = _run_silent_setup(setup_path)
    assert exit_code == _EXIT_CODE_APP_RUNNING
    assert _CLI_PATH.exists()
    user32.PostMessageW(window_handle, _WM_CLOSE, 0, 0)
    _wait_until(lambda: _run_silent_setup(setup_path) == 0, "the upgrade to succeed")
    _run_command(_CLI_PATH, "--version")


def _is_registered() -> bool:
    return _read_registry_value(_UNINSTALL_KEY, "DisplayName") is not None


def _test_uninstall(project_path: Path) -> None:
    # The uninstaller starts a temporary copy of itself, and exits without waiting for it.
    _run_command(_INSTALL_DIRECTORY / "Uninstall.exe", "/S")
    _wait_until(lambda: not _is_registered(), "the uninstaller to finish")
    assert sorted(_INSTALL_DIRECTORY.rglob("*")) == [project_path.parent, project_path]
    assert not _SHORTCUT_PATH.exists()
    assert _read_registry_value(r"Software\Classes\.svmproj") is None


def main(setup_path: str) -> None:
    """Install for the current user, run the application, upgrade and uninstall.

    Parameters
    ----------
    setup_path : str
        The setup program to test.
    """
    if _INSTALL_DIRECTORY.exists() or _is_registered():
        sys.exit("SVM Workbench is already installed for this user. This test would uninstall it.")
    original_user_path = _read_registry_value("Environment", "Path")
    _test_install(setup_path)
    _run_self_tests()
    with TemporaryDirectory() as data_directory:
        project_path = _create_project(Path(data_directory))
    _test_upgrade_while_running(setup_path, project_path)
    _test_uninstall(project_path)
    assert _read_registry_value("Environment", "Path") == original_user_path
    project_path.unlink()
    os.removedirs(project_path.parent)


if __name__ == "__main__":
    main(sys.argv[1])
