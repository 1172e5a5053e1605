"""Build the Windows setup program, on Windows or on Linux with Wine."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from build_config import APP_VERSION, FILES_DIRECTORY, PYTHON_VERSION_NODOT
from bundle_assembly import assemble_bundle, precompile_bundle
from file_operations import remove_path, render_template
from icons import render_ico, write_sidebar_bitmap
from subprocesses import run_command
from targets import Bundle
from wine_prefix import WinePrefix, get_mingw_executable

_PYTHON_DLL_NAME = f"python{PYTHON_VERSION_NODOT}.dll"
_SIGN_COMMAND = os.environ.get("SVM_SIGN_COMMAND")  # A shell command. The file path is appended.


def build_windows_installers(bundle: Bundle, *, quick: bool) -> list[Path]:
    """Build the Windows installer.

    Parameters
    ----------
    bundle : Bundle
        Paths of the build.
    quick : bool
        Whether to disable compression.

    Returns
    -------
    list of Path
        One element, the setup program.
    """
    assemble_bundle(bundle)
    _isolate_runtime(bundle)
    shutil.copy(FILES_DIRECTORY / "windows/user_path.py", bundle.runtime_directory)
    _compile_resources(bundle)
    _compile_launcher(bundle, "SVM Workbench.exe", subsystem="windows", runtime_path="runtime")
    _compile_launcher(
        bundle, "bin/svm-workbench.exe", subsystem="console", runtime_path="../runtime"
    )
    if sys.platform == "win32":
        precompile_bundle(bundle)
    else:
        with WinePrefix(bundle) as wine:
            precompile_bundle(bundle, wine.run_command)
    return [_compile_setup(bundle, quick=quick)]


def generate_uninstall_commands(root_directory: Path) -> Iterator[str]:
    """Generate NSIS commands that delete each installed path by name, and so no user file.

    Parameters
    ----------
    root_directory : Path
        The tree that is installed as ``$INSTDIR``.

    Yields
    ------
    str
        One line per path. The contents of a directory precede the directory.
    """
    for path in sorted(root_directory.rglob("*"), reverse=True):
        instruction = "RMDir" if path.is_dir() else "Delete"
        windows_path = "\\".join(path.relative_to(root_directory).parts)
        escaped_path = windows_path.replace("$", "$$")
        yield f'{instruction} "$INSTDIR\\{escaped_path}"\n'


def _isolate_runtime(bundle: Bundle) -> None:
    """Make Python independent of conda activation, PATH and the registry."""
    runtime_directory = bundle.runtime_directory
    # Extension modules find their dependencies in their own directory.
    for dll_path in runtime_directory.glob("Library/bin/*.dll"):
        if not (runtime_directory / dll_path.name).exists() and not dll_path.match("vc*"):
            shutil.move(dll_path, runtime_directory / "DLLs")
    remove_path(runtime_directory / "Library")
    pth_path = (runtime_directory / _PYTHON_DLL_NAME).with_suffix("._pth")
    pth_path.write_text("DLLs\nLib\nLib\\site-packages\n")


def _compile_resources(bundle: Bundle) -> None:
    """Compile the icon, manifest and version information into resources.o."""
    build_directory = bundle.build_directory
    (build_directory / "icon.ico").write_bytes(render_ico())
    shutil.copy(FILES_DIRECTORY / "windows/launcher.manifest", build_directory)
    render_template(
        "windows/launcher.rc",
        build_directory / "launcher.rc",
        comma_separated_version=APP_VERSION.replace(".", ","),
    )
    run_command(get_mingw_executable("windres"), "launcher.rc", "resources.o", cwd=build_directory)


def _compile_launcher(
    bundle: Bundle, relative_path: str, *, subsystem: str, runtime_path: str
) -> None:
    """Compile one launcher. `runtime_path` is relative to the launcher's directory."""
    output_path = bundle.root_directory / relative_path
    output_path.parent.mkdir(exist_ok=True)
    run_command(
        *(get_mingw_executable("gcc"), "-O2", "-s", "-municode", f"-m{subsystem}"),
        f'-DRUNTIME_PATH=L"{runtime_path}"',
        f'-DPYTHON_DLL=L"{_PYTHON_DLL_NAME}"',
        FILES_DIRECTORY / "windows/launcher.c",
        bundle.build_directory / "resources.o",
        *("-o", output_path),
    )
    if _SIGN_COMMAND:
        subprocess.run(f'{_SIGN_COMMAND} "{output_path}"', shell=True, check=True)


def _compile_setup(bundle: Bundle, *, quick: bool) -> Path:
    uninstall_script = "".join(generate_uninstall_commands(bundle.root_directory))
    (bundle.build_directory / "uninstall_files.nsh").write_text(uninstall_script, "utf-8-sig")
    write_sidebar_bitmap(bundle.build_directory / "sidebar.bmp")
    output_path = bundle.target.get_installer_path("-setup.exe")
    size_bytes = sum(path.stat().st_size for path in bundle.root_directory.rglob("*"))
    defines = {
        "VERSION": APP_VERSION,
        "OUTPUT_PATH": output_path,
        "PYTHON_DLL": _PYTHON_DLL_NAME,
        "INSTALLED_SIZE_KIB": size_bytes // 1024,
        # NSIS for Windows has only 32-bit stubs, which a 64-bit-only Wine cannot run.
        "NSIS_TARGET": "x86-unicode" if sys.platform == "win32" else "amd64-unicode",
    }
    if quick:
        defines["QUICK"] = 1
    if _SIGN_COMMAND:
        defines["SIGN_COMMAND"] = _SIGN_COMMAND
    run_command(
        *("makensis", "-V2", "-NOCD", "-INPUTCHARSET", "UTF8"),
        *(f"-D{name}={value}" for name, value in defines.items()),
        FILES_DIRECTORY / "windows/setup.nsi",
        cwd=bundle.build_directory,
    )
    return output_path
