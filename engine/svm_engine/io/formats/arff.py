"""The reader for Weka's ARFF format."""

import re
from collections.abc import Iterator
from dataclasses import replace

import arff

from svm_engine.config.file_options import DAY_FIRST, MONTH_FIRST
from svm_engine.core.errors import InputError
from svm_engine.data.labels import normalize_label
from svm_engine.data.limits import check_table_shape
from svm_engine.data.table import Table
from svm_engine.io.parsing.cell_grid import CellGrid
from svm_engine.io.parsing.file_content import DecodedText
from svm_engine.io.parsing.header_detection import TableHeader
from svm_engine.io.parsing.read_context import ReadContext
from svm_engine.io.parsing.table_builder import build_table

_ATTRIBUTE_PATTERN = re.compile(r"""(?i)\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\w*)(.*)""")
_DATE_ORDERS = {"d": DAY_FIRST, "M": MONTH_FIRST}  # By the first letter of the date format.
_TYPE_REPLACEMENTS = {"date": "string", "integer": "numeric"}
_ERROR_DESCRIPTIONS = {
    arff.BadNominalValue: "has a category that its attribute does not list",
    arff.BadNumericalValue: "has a word where a number belongs",
    arff.BadDataFormat: "does not have one value for each attribute",
    arff.BadAttributeType: "declares a type that is not numeric, nominal, string or date",
    arff.BadAttributeName: "repeats the name of an attribute",
}


def is_arff_format(head: str) -> bool:
    """Return whether a text declares an ARFF relation and attribute.

    Parameters
    ----------
    head : str
        The start of the text.
    """
    has_attribute = bool(re.search(r"(?im)^[ \t]*@attribute\s", head[:200_000]))
    return has_attribute and "@relation" in head.lower()


def read_arff(text: DecodedText, context: ReadContext) -> Table:
    """Read dense or sparse ARFF text.

    Parameters
    ----------
    text : DecodedText
    context : ReadContext

    Returns
    -------
    Table
        As in Weka, the target is the attribute named "class", or else the last.
    """
    lines = _NormalizedLines(text)
    try:
        content = arff.load(lines, return_type=arff.DENSE_GEN)
        names, attribute_types = zip(*content["attributes"], strict=True)
        check_table_shape(context.name, column_count=len(names))
        grid = CellGrid(len(names), text.line_count, lines.line_number + 1)
        grid.write_rows(content["data"], context.monitor.without_progress())
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError, KeyError) as error:
        description = _ERROR_DESCRIPTIONS.get(type(error), "does not follow that format")
        raise InputError(
            f"{context.name} starts like an ARFF file, but line {lines.line_number} {description}. "
            "Correct or remove it."
        ) from error
    if lines.date_order:
        context.reference_options = replace(context.reference_options, date_order=lines.date_order)
    column_types = {
        index: "category"
        for index, attribute_type in enumerate(attribute_types)
        if isinstance(attribute_type, list)
    }
    class_indices = (index for index, name in enumerate(names) if normalize_label(name) == "class")
    target_index = next(class_indices, len(names) - 1)
    header = TableHeader(
        column_names=list(names),
        skipped_row_count=0,
        column_types=column_types,
        column_roles={target_index: "target"},
        is_inferred=False,
    )
    return build_table(grid, header, context)


class _NormalizedLines:
    """Counts lines, and rewrites the declarations that Weka accepts but liac-arff rejects."""

    def __init__(self, text: DecodedText) -> None:
        self._text = text
        self.line_number = 0
        self.date_order = ""

    def __iter__(self) -> Iterator[str]:
        for chunk in self._text:
            for line in chunk.removesuffix("\n").split("\n"):
                self.line_number += 1
                if match := _ATTRIBUTE_PATTERN.fullmatch(line):
                    line = self._normalize_attribute(*match.groups())
                if "@" in line[:9]:
                    line = re.sub(r"(?i)^\s*@relation\s.*", "@relation r", line)
                yield line

    def _normalize_attribute(self, name: str, type_name: str, remainder: str) -> str:
        if not type_name:  # A nominal attribute, whose values are listed in braces.
            return f"@attribute {name} {remainder.partition('}')[0]}}}"
        if type_name.lower() == "date":
            date_format = remainder.strip(" \t'\"")
            self.date_order = _DATE_ORDERS.get(date_format[:1], self.date_order)
        return f"@attribute {name} {_TYPE_REPLACEMENTS.get(type_name.lower(), type_name)}"
