"""The uninstall script and the PATH editor of the Windows setup."""

import runpy

from build_config import FILES_DIRECTORY
from windows_installer import generate_uninstall_commands

edit_path_variable = runpy.run_path(FILES_DIRECTORY / "windows/user_path.py")["edit_path_variable"]

BIN_DIRECTORY = r"C:\SVM\bin"
# Has a variable, empty entries and a non-ASCII entry, and exceeds the NSIS string length limit.
LONG_USER_PATH = ";".join([r"%USERPROFILE%\x", "", r"C:\é", *["y"] * 2000, ""])


def test_uninstall_commands_delete_files_before_their_directory(tmp_path, create_files):
    create_files(tmp_path, "a/$b.txt")
    expected = ['Delete "$INSTDIR\\a\\$$b.txt"\n', 'RMDir "$INSTDIR\\a"\n']
    assert list(generate_uninstall_commands(tmp_path)) == expected


def test_add_to_path_replaces_entry_that_differs_in_case():
    path_value = edit_path_variable(LONG_USER_PATH, "add", BIN_DIRECTORY.lower())
    path_value = edit_path_variable(path_value, "add", BIN_DIRECTORY)
    assert path_value == f"{LONG_USER_PATH};{BIN_DIRECTORY}"


def test_add_to_empty_path_has_no_separator():
    assert edit_path_variable("", "add", BIN_DIRECTORY) == BIN_DIRECTORY


def test_remove_from_path_preserves_other_entries():
    path_value = f"{LONG_USER_PATH};{BIN_DIRECTORY}"
    assert edit_path_variable(path_value, "remove", BIN_DIRECTORY) == LONG_USER_PATH
