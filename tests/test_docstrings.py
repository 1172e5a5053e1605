"""The numpydoc docstrings of the source agree with its signatures."""

import ast
import re

import pytest

from tests.support import REPOSITORY_ROOT

PARAMETERS_SECTION = re.compile(r"Parameters\n-+\n(.*?)(?=\n\n[A-Z][\w ]+\n-+|\Z)", re.DOTALL)


def get_documented_parameters(function):
    """Return the names in the `Parameters` section, or None if there is no such section."""
    section = PARAMETERS_SECTION.search(ast.get_docstring(function) or "")
    if section is None:
        return None
    headers = [line for line in section[1].splitlines() if line and not line.startswith(" ")]
    return [name.strip(" *") for header in headers for name in header.split(" : ")[0].split(",")]


def get_declared_parameters(function):
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args, arguments.vararg]
    declared = filter(None, [*positional, *arguments.kwonlyargs, arguments.kwarg])
    return [argument.arg for argument in declared if argument.arg not in ("self", "cls")]


@pytest.mark.parametrize("source_root", ["engine", "workbench", "packaging"])
def test_documented_parameters_match_signatures(source_root):
    documented = {}
    declared = {}
    for path in (REPOSITORY_ROOT / source_root).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef) and (names := get_documented_parameters(node)):
                location = f"{path.relative_to(REPOSITORY_ROOT)}:{node.lineno}"
                documented[location] = names
                declared[location] = get_declared_parameters(node)
    assert documented
    assert documented == declared
