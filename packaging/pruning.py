"""Reduce the size of a bundle by deleting files that the application never loads."""

import re
from collections.abc import Iterable
from pathlib import Path

from file_operations import remove_path
from targets import Bundle

EXCLUDED_CONDA_PACKAGES = {
    # Build tools.
    *("pip", "setuptools", "wheel", "packaging", "ld_impl_linux-64"),
    # Other user interfaces, and network access.
    *("tk", "ncurses", "readline", "ca-certificates"),
    # Provided by the operating system or by a wheel.
    *("libgcc", "libgomp", "_openmp_mutex", "ucrt", "vc", "tzdata"),
    # A metapackage without files.
    "python_abi",
}
_EXCLUDED_RUNTIME_GLOBS = (
    *("include", "libs", "share", "ssl", "etc", "man", "Scripts", "Tools", "compiler_compat"),
    *("lib/pkgconfig", "lib/cmake", "lib/libpython*.so*", "**/*.a", "**/*.lib", "**/*.pdb"),
    *("**/__pycache__", "pythonw.exe", "vcamp*", "vccorlib*"),
    "DLLs/instrumented",  # Left over from the profile-guided optimization of the Windows build.
)
_EXCLUDED_STDLIB_GLOBS = (
    *("test", "idlelib", "tkinter", "turtle*", "ensurepip", "venv", "config-*", "*.orig"),
    "site-packages/conda-site.pth",
)
# Prefixes of extension module names. The directory is lib-dynload, or DLLs on Windows.
_EXCLUDED_EXTENSION_PREFIXES = (
    *("_test", "_ctypes_test", "_xxtestfuzz", "xxlimited", "xxsubtype"),
    *("_tkinter", "_curses", "readline"),
    # Optional for `platform`. It calls VariantToString, on which Wine 8 aborts the process.
    "_wmi",
)
_EXCLUDED_SITE_PACKAGES_GLOBS = (
    *("bin", ".lock", "**/tests", "**/*.pyi", "**/*.pxd", "**/*.pyx", "**/*.tp", "*/include"),
    *("*.dist-info/direct_url.json", "*.dist-info/sboms", "pyqtgraph/examples"),
    # A process must load only one copy of the MSVC runtime, and Python's copy is the newest.
    *(f"shiboken6/{prefix}*.dll" for prefix in ("msvcp", "vc", "concrt")),
)

# The modules that the application or pyqtgraph imports.
_QT_MODULES = "Core|Gui|Widgets|Svg|OpenGL|OpenGLWidgets|Test"
# Their libraries, and the libraries that the plugins link to.
_QT_LIBRARIES = f"{_QT_MODULES}|DBus|XcbQpa|WaylandClient|WlShellIntegration"
_QT_PLUGINS = (
    "cocoa|offscreen|wayland|windows|xcb",  # Platforms.
    "gif|ico|jpeg|svg|svgicon",  # Image formats.
    "gtk3|xdgdesktopportal",  # Native file dialogs.
    "(compose|ibus)platforminputcontextplugin",  # Input methods.
    "adwaita|bradient|xdg-shell",  # Wayland window decorations.
)
_REQUIRED_QT_FILE_PATTERN = re.compile(
    rf"""
    [^/]+\.py | support/.+ | (lib)?pyside6\.abi3\..+ | Qt({_QT_MODULES})\.(abi3\.so|pyd)
    | (Qt/lib/)?(lib)?Qt6?({_QT_LIBRARIES})\.(so\.6|dll|framework/.+) | Qt/lib/libicu.+
    | (Qt/)?plugins/[^/]+/(lib)?q?({"|".join(_QT_PLUGINS)})\.(so|dll|dylib)
    """,
    re.VERBOSE,
)


def prune_bundle(bundle: Bundle) -> None:
    """Delete tests, headers, development tools and unused Qt components.

    Parameters
    ----------
    bundle : Bundle
        Bundle to modify in place.
    """
    _remove_matches(bundle.runtime_directory, _EXCLUDED_RUNTIME_GLOBS)
    _remove_matches(bundle.stdlib_directory, _EXCLUDED_STDLIB_GLOBS)
    extension_globs = [f"{prefix}*" for prefix in _EXCLUDED_EXTENSION_PREFIXES]
    _remove_matches(bundle.stdlib_directory / "lib-dynload", extension_globs)
    _remove_matches(bundle.runtime_directory / "DLLs", extension_globs)
    _remove_matches(bundle.site_packages, _EXCLUDED_SITE_PACKAGES_GLOBS)
    for path in list(bundle.runtime_directory.glob("bin/*")):
        if path != bundle.interpreter_path:
            remove_path(path)
    qt_directory = bundle.site_packages / "PySide6"
    for path in list(qt_directory.rglob("*")):
        if path.is_file() and not is_required_qt_file(path.relative_to(qt_directory).as_posix()):
            remove_path(path)
    _remove_empty_directories_and_broken_links(bundle.runtime_directory)


def is_required_qt_file(relative_path: str) -> bool:
    """Return whether the application needs a file of the PySide6 package.

    Parameters
    ----------
    relative_path : str
        POSIX path relative to the ``PySide6`` directory.

    Returns
    -------
    bool
        True if the file must stay in the bundle.
    """
    return bool(_REQUIRED_QT_FILE_PATTERN.fullmatch(relative_path))


def _remove_matches(directory: Path, glob_patterns: Iterable[str]) -> None:
    for pattern in glob_patterns:
        for path in list(directory.glob(pattern)):
            remove_path(path)


def _remove_empty_directories_and_broken_links(directory: Path) -> None:
    # Reverse order visits the children of a directory before the directory.
    for path in sorted(directory.rglob("*"), reverse=True):
        is_broken_link = not path.exists()
        is_empty_directory = path.is_dir() and not any(path.iterdir())
        if is_broken_link or is_empty_directory:
            remove_path(path)
