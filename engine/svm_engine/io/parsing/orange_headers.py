"""Orange's headers: three rows of names, types and roles, or names such as `cD#survived`."""

import re

type TextRow = list[str]
# The column names, and the column types and roles by column index.
type ColumnDeclarations = tuple[TextRow, dict[int, str], dict[int, str]]

_COLUMN_TYPES = {
    **dict.fromkeys(("c", "continuous"), "number"),
    **dict.fromkeys(("d", "discrete"), "category"),
    **dict.fromkeys(("s", "string", "text"), "text"),
    **dict.fromkeys(("t", "time"), "date"),
}
_COLUMN_ROLES = {
    **dict.fromkeys(("c", "class"), "target"),
    **dict.fromkeys(("w", "weight"), "weight"),
    **dict.fromkeys(("m", "meta", "i", "ignore"), "unused"),
}
_MAX_PREAMBLE_ROWS = 12
_FLAGGED_NAME_PATTERN = re.compile(r"([cmiwCDST]{1,2})#(.+)")


def parse_three_row_header(rows: list[TextRow]) -> tuple[int, int, ColumnDeclarations] | None:
    """Return the header's row index, the first data row's index and the declarations, or None.

    Parameters
    ----------
    rows : list of list of str
        The first rows of the file.
    """
    indices = [index for index, row in enumerate(rows) if "".join(row).strip()][:_MAX_PREAMBLE_ROWS]
    triples = ((0, 1, 2), *zip(indices, indices[1:], indices[2:], strict=False))
    for names_index, types_index, roles_index in triples:
        if roles_index + 1 >= len(rows):
            continue
        if declarations := _parse_declarations(
            rows[names_index], rows[types_index], rows[roles_index]
        ):
            is_at_top = (names_index, types_index, roles_index) == (0, 1, 2)
            # A row of types that recurs is a data row.
            if (is_at_top and rows[1] not in rows[3:]) or "class" in rows[roles_index]:
                return names_index, roles_index + 1, declarations
    return None


def _parse_declarations(
    names: TextRow, type_row: TextRow, role_row: TextRow
) -> ColumnDeclarations | None:
    """Parse three rows. A type may be a list of levels, and a role may have `key=value` notes."""
    column_flags = [
        [flag for flag in re.split(r"(?<!\\) ", cell) if "=" not in flag] for cell in role_row
    ]
    if not (
        all(cell in _COLUMN_TYPES or not cell or " " in cell for cell in type_row)
        and any(cell in _COLUMN_TYPES for cell in type_row)
        and all(flag in _COLUMN_ROLES or not flag for flags in column_flags for flag in flags)
        and (
            not column_flags
            or any(flag in ("", "class") for flags in column_flags for flag in flags)
        )
    ):
        return None
    return (
        names,
        {index: _COLUMN_TYPES.get(cell, "category") for index, cell in enumerate(type_row) if cell},
        {
            index: _COLUMN_ROLES[flag]
            for index, flags in enumerate(column_flags)
            for flag in flags
            if flag
        },
    )


def parse_single_row_header(names: TextRow) -> ColumnDeclarations | None:
    """Return the declarations in flagged column names, or None.

    Parameters
    ----------
    names : list of str
        All must have flags, so that ordinary names that contain `#` stay intact.
    """
    matches = [match for match in map(_FLAGGED_NAME_PATTERN.fullmatch, names) if match]
    if not names or len(matches) < len(names):
        return None
    flags = [(index, flag) for index, match in enumerate(matches) for flag in match[1]]
    return (
        [match[2] for match in matches],
        {index: _COLUMN_TYPES[flag.lower()] for index, flag in flags if flag.isupper()},
        {index: _COLUMN_ROLES[flag] for index, flag in flags if flag.islower()},
    )
