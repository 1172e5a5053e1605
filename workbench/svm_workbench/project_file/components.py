"""Validation of components, whose types a later release may extend within one format version."""

from collections.abc import Container, Mapping
from typing import Any

import msgspec

from svm_workbench.project_file.schema import Fields


class UnknownTypeError(Exception):
    """The file uses a kernel, model or other component that this release does not have."""

    def __init__(self, category: str, key: str) -> None:
        super().__init__(f"unknown {category} '{key}'")
        self.category = category
        self.key = key


def require_known(category: str, key: str, known_keys: Container[str]) -> str:
    """Check that this release has a registry key.

    Parameters
    ----------
    category : str
        What `key` names, for the error message: "kernel", "model", and so on.
    key : str
        The key in the file.
    known_keys : container of str
        The keys that this release has.

    Returns
    -------
    str
        `key`.

    Raises
    ------
    UnknownTypeError
        If `key` is not in `known_keys`.
    """
    if key not in known_keys:
        raise UnknownTypeError(category, key)
    return key


def parse_fields[F: Fields](values: Mapping[str, Any], fields_type: type[F]) -> F:
    """Validate the `params` or the `state` of a component.

    Parameters
    ----------
    values : mapping
        The parsed JSON object.
    fields_type : type
        The struct that `values` must match. `Fields` itself matches only an empty object.

    Returns
    -------
    Fields
        An instance of `fields_type`.

    Raises
    ------
    UnknownTypeError
        If `values` has a key that `fields_type` lacks.
    """
    for name in values:
        require_known("parameter", name, fields_type.__struct_fields__)
    return msgspec.convert(values, fields_type, strict=False)
