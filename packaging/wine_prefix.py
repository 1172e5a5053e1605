"""Run Windows programs on Linux, in a Wine prefix with the Windows 10 APIs that Wine 8 lacks."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from build_config import FILES_DIRECTORY
from file_operations import remove_path
from subprocesses import Command, run_command, run_with_pipes
from targets import Bundle

_DLL_OVERRIDES = (
    # Prefer Microsoft's C runtime (NumPy calls functions that Wine's lacks) and the mscms stub.
    "ucrtbase,mscms=n,b",
    # Disable the Mono and Gecko download prompts, host menu entries and the crash debugger.
    "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
)


def get_mingw_executable(tool_name: str) -> str:
    """Return the name of a MinGW tool's executable on this host.

    Parameters
    ----------
    tool_name : str
        Name without a target prefix, such as ``"gcc"``.

    Returns
    -------
    str
        `tool_name` on Windows, and the name of the cross tool elsewhere.
    """
    return tool_name if sys.platform == "win32" else f"x86_64-w64-mingw32-{tool_name}"


class WinePrefix:
    """Context manager that creates a new Wine prefix, and stops its processes on exit.

    The user name contains spaces and a non-ASCII character, to expose path handling errors.

    Parameters
    ----------
    bundle : Bundle
        An assembled Windows bundle. The prefix is created in its build directory.
    """

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._prefix_directory = bundle.build_directory / "wine"
        self._environment = {
            "WINEPREFIX": str(self._prefix_directory),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": ";".join(_DLL_OVERRIDES),
            "USER": "Zoë van Dijk",
            "LC_ALL": "C.UTF-8",
        }

    def __enter__(self) -> Self:
        remove_path(self._prefix_directory)
        self.run_command(["winecfg", "-v", "win10"], {})
        self._run_wineserver("--wait")
        system_directory = self._prefix_directory / "drive_c/windows/system32"
        shutil.copy(self._bundle.conda_prefix / "ucrtbase.dll", system_directory)
        for source_path in FILES_DIRECTORY.glob("wine/*.c"):
            dll_path = system_directory / f"{source_path.stem}.dll"
            run_command(get_mingw_executable("gcc"), "-shared", source_path, "-o", dll_path)
        return self

    def __exit__(self, *_: object) -> None:
        self._run_wineserver("--kill")

    def run_command(self, command: Command, extra_env: Mapping[str, str]) -> None:
        """Run a Windows program in this prefix, then print its output.

        Parameters
        ----------
        command : sequence of str or Path
            Executable and arguments. Each `Path` is converted to a Windows path.
        extra_env : mapping of str to str
            Variables to add to the environment.
        """
        arguments = map(_convert_argument, command)
        run_with_pipes(["wine", *arguments], {**self._environment, **extra_env})

    def _run_wineserver(self, option: str) -> None:
        subprocess.run(["wineserver", option], env=os.environ | self._environment, check=False)


def _convert_argument(argument: str | Path) -> str:
    if isinstance(argument, Path):
        return "Z:" + str(argument).replace("/", "\\")  # Wine maps drive Z: to the host's root.
    return argument
