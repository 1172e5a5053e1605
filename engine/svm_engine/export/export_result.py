"""The files that an export produces, and their names."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class ExportedFiles:
    """Text files to write into one directory, in UTF-8.

    Attributes
    ----------
    files : dict of str to iterable of str
        The lazily generated chunks of each file, by name, with the main file first. Each can be
        iterated once.
    notes : tuple of str
        Usage instructions, and differences from the workbench's predictions.
    """

    files: dict[str, Iterable[str]]
    notes: tuple[str, ...]


def make_sibling_file_name(file_name: str, suffix: str) -> str:
    """Return the name of a companion file, which always differs from the main file's.

    Parameters
    ----------
    file_name : str
        The main file's name.
    suffix : str
        Replaces its suffix, or is appended if that would give the same name.
    """
    stem = file_name.rpartition(".")[0] or file_name
    sibling_name = stem + suffix
    return sibling_name if sibling_name.casefold() != file_name.casefold() else file_name + suffix
