"""Incremental assembly of a Python script's source."""

from dataclasses import dataclass, field
from pprint import pformat
from textwrap import dedent, indent


@dataclass
class ScriptBuilder:
    """A script's imports, constants and code blocks.

    User-supplied text must enter only through `add_constant`, so that it never becomes code.
    """

    imports: set[str] = field(default_factory=set)
    constants: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)

    def add_constant(self, name: str, value: object, comment: str) -> None:
        """Add an assignment of `value` as a literal, preceded by `comment`."""
        if isinstance(value, str):
            literal = repr(value)
        else:
            literal = pformat(value, width=96 - len(name), compact=True, sort_dicts=False)
            literal = literal.replace("\n", "\n" + " " * len(f"{name} = "))
        self.constants.append(f"# {comment}\n{name} = {literal}")

    def add_block(self, header: str, *snippets: str) -> None:
        """Add a compound statement. Each snippet is dedented, and empty ones are skipped."""
        body = "\n".join(dedent(snippet).strip("\n") for snippet in snippets if snippet)
        self.blocks.append(f"{header}\n{indent(body, '    ')}")

    def render_script(self, docstring: str) -> str:
        """Return the complete source. `docstring` includes its quotation marks."""
        imports = sorted(self.imports, key=lambda line: (line.startswith("from"), line))
        preamble = "\n\n".join([docstring, "\n".join(imports), "\n".join(self.constants)])
        return "\n\n\n".join([preamble, *self.blocks]) + "\n"
