"""Which files stay in a bundle."""

import re

from build_config import REPOSITORY_ROOT
from pruning import EXCLUDED_CONDA_PACKAGES, is_required_qt_file, prune_bundle
from targets import LINUX, Bundle


def list_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix() for path in paths}


def test_imported_qt_modules_are_required():
    source_paths = REPOSITORY_ROOT.glob("workbench/**/*.py")
    source = "".join(path.read_text("utf-8") for path in source_paths)
    module_names = set(re.findall(r"PySide6(?:\.| import )Qt(\w+)", source))
    assert "Widgets" in module_names
    for name in module_names:
        assert is_required_qt_file(f"Qt{name}.abi3.so")
        assert is_required_qt_file(f"Qt{name}.pyd")
        assert is_required_qt_file(f"Qt6{name}.dll")
        assert is_required_qt_file(f"Qt/lib/libQt6{name}.so.6")
        assert is_required_qt_file(f"Qt/lib/Qt{name}.framework/Versions/A/x")


def test_prune_removes_package_tests_and_unused_qt_libraries(tmp_path, create_files):
    bundle = Bundle(LINUX, tmp_path)
    expected = {"numpy/testing/__init__.py", "scipy/io/__init__.py", "PySide6/QtCore.abi3.so"}
    unused = {"scipy/io/tests/a.py", "PySide6/Qt/lib/libQt6Quick.so.6"}
    create_files(bundle.site_packages, *expected, *unused)
    prune_bundle(bundle)
    assert list_files(bundle.site_packages) == expected


def test_prune_removes_stdlib_tests_and_tkinter(tmp_path, create_files):
    bundle = Bundle(LINUX, tmp_path)
    expected = {"unittest/case.py", "lib-dynload/_ctypes.so", "lib-dynload/_zstd.so"}
    unused = {"test/a.py", "tkinter/ttk.py", "lib-dynload/_ctypes_test.so"}
    create_files(bundle.stdlib_directory, *expected, *unused)
    prune_bundle(bundle)
    assert list_files(bundle.stdlib_directory) == expected


def test_libraries_of_stdlib_compression_modules_are_bundled():
    assert EXCLUDED_CONDA_PACKAGES.isdisjoint({"bzip2", "liblzma", "libzlib", "zstd"})
