"""Edit the user's PATH: `add DIRECTORY` or `remove DIRECTORY`. NSIS truncates long strings."""

import sys


def edit_path_variable(path_value: str, action: str, directory: str) -> str:
    """Add or remove one entry of a PATH value, and preserve all other entries.

    Parameters
    ----------
    path_value : str
        Semicolon-separated entries.
    action : {"add", "remove"}
        Both remove every occurrence of `directory`. ``"add"`` then appends it once.
    directory : str
        The entry, which is compared case-insensitively.

    Returns
    -------
    str
        The new PATH value.
    """
    entries = path_value.split(";") if path_value else []
    new_entries = [entry for entry in entries if entry.lower() != directory.lower()]
    if action == "add":
        new_entries.append(directory)
    return ";".join(new_entries)


if sys.platform == "win32" and __name__ == "__main__":
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            old_value, value_type = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            old_value = ""
            value_type = winreg.REG_EXPAND_SZ
        new_value = edit_path_variable(old_value, *sys.argv[1:])
        if new_value:
            winreg.SetValueEx(key, "Path", 0, value_type, new_value)
        elif old_value:
            winreg.DeleteValue(key, "Path")
