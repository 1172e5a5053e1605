"""Heuristics for column roles: the target, the task, groups, and columns to exclude."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.config.signal_config import RECORDING_COLUMN, WINDOW_START_COLUMN
from svm_engine.core.array_types import Array
from svm_engine.data.labels import normalize_label
from svm_engine.data.table import Column, Table, is_free_text

MAX_INTEGER_CLASS_COUNT = 20
_TARGET_NAME_PATTERN = re.compile(r"target|class|classes|label|outcome|diagnosis|response|y\d?")
_IDENTIFIER_NAME_PATTERN = re.compile(
    r"(?i:^(?:id|no|nr|index|row|key|sample|serial)$|[\W_](?:id|no|nr|number)\W?$|#$|^id[\W_])"
    r"|[a-z]I[Dd]$"
)
_SUBJECT_NAME_PATTERN = re.compile(
    r"(?:patient|subject|participant|person|household|animal)"
    r"[\W_]*(?:id|no|nr|num|number|code|name)?\W?"
)
_MIN_GROUP_COUNT = 5


@dataclass(frozen=True)
class ExclusionReason:
    """The reason why a column is not an input by default."""

    description: str  # Completes the message "Left out because it ...".
    is_mandatory: bool = False  # If True, `ColumnRoles.included_columns` cannot override it.


TARGET_LEAKAGE = ExclusionReason("is the target in another form")


def format_reason(reason: str) -> str:
    """Format an exclusion reason for display. The JSON output has the unformatted value.

    Parameters
    ----------
    reason : str
        The `description` of an `ExclusionReason`.
    """
    if reason == TARGET_LEAKAGE.description:
        return f"risks target leakage, as it {reason}"
    return reason


def has_class_labels(column: Column) -> bool:
    """Return whether a column holds categories, repeated text, few integers, or just two values.

    Parameters
    ----------
    column : Column
        A candidate target column.
    """
    if column.column_type == "number":
        return column.distinct_count <= (MAX_INTEGER_CLASS_COUNT if column.is_integer else 2)
    return 2 * column.distinct_count <= column.values.size or column.column_type == "category"


def get_task(table: Table, roles: ColumnRoles) -> str:
    """Return the requested task, or infer it from the target column.

    Parameters
    ----------
    table : Table
        The training table.
    roles : ColumnRoles
        The column roles. Without a task or a target, the task is "novelty".
    """
    if roles.task:
        return roles.task
    if roles.target is None:
        return "novelty"
    target = table.get_column(roles.target)
    is_continuous = target.column_type == "number" and not has_class_labels(target)
    return "regression" if is_continuous else "classification"


def suggest_target(table: Table) -> str:
    """Return the name of the most likely target column.

    In order of preference: the declared target, a column with a typical target name, a column of
    class labels, and the last column.

    Parameters
    ----------
    table : Table
        The training table.
    """
    if table.target:
        return table.target
    varying_columns = [
        column
        for column in table.columns
        if column.column_type in ("number", "category") and column.distinct_count > 1
    ]
    non_identifiers = [
        column
        for column in varying_columns
        if column.column_type == "number" or column.distinct_count < table.row_count
    ]
    candidates = (non_identifiers or varying_columns)[::-1]  # Later columns take precedence.
    for column in candidates:
        if _TARGET_NAME_PATTERN.fullmatch(normalize_label(column.name)):
            return column.name
    last_column = table.columns[-1]
    outer_columns = sorted(
        (last_column, table.columns[0]),
        key=lambda column: column.column_type == "number" and column.distinct_count > 2,
    )
    categorical_columns = [column for column in candidates if column.column_type == "category"]
    binary_columns = [column for column in candidates if column.distinct_count == 2]
    for column in (*outer_columns, *categorical_columns, *binary_columns):
        if column in candidates and has_class_labels(column):
            return column.name
    if candidates and last_column.column_type not in ("number", "category"):
        return candidates[0].name
    return last_column.name


def apply_default_roles(table: Table, roles: ColumnRoles) -> ColumnRoles:
    """Fill in the weight and group columns that the table declares or implies.

    Parameters
    ----------
    table : Table
        The training table.
    roles : ColumnRoles
        The requested roles. A column that has a role, or is explicitly included, is not reassigned.
    """
    reserved_columns = {
        table.find_column(name) for name in (*roles.assigned_columns, *roles.included_columns)
    }
    inferred_groups = (column.name for column in table.columns[:1000] if _is_group_column(column))
    weight, group = (
        name if name and table.get_column(name) not in reserved_columns else None
        for name in (table.weight_column, table.group_column or next(inferred_groups, None))
    )
    return replace(roles, weight=roles.weight or weight, group=roles.group or group)


def _is_group_column(column: Column) -> bool:
    """Detect subject identifiers. Splitting a subject's correlated rows biases the estimate."""
    key = normalize_label(column.name)
    if key == RECORDING_COLUMN:
        return column.distinct_count > 1
    if not _SUBJECT_NAME_PATTERN.fullmatch(key):
        return False
    value_count = column.values.size - column.missing_count
    has_codes = column.is_integer or (column.column_type != "number" and not is_free_text(column))
    return has_codes and _MIN_GROUP_COUNT <= column.distinct_count < value_count


def find_exclusion_reasons(table: Table, roles: ColumnRoles) -> dict[str, ExclusionReason]:
    """Find the columns that should not be inputs.

    Parameters
    ----------
    table : Table
        The training table.
    roles : ColumnRoles
        The column roles. Columns that have a role are not examined.

    Returns
    -------
    dict of str to ExclusionReason
        The reason for each excluded column, by column name.
    """
    assigned_columns = [table.get_column(name) for name in roles.assigned_columns]
    has_classes = roles.target is not None and get_task(table, roles) != "regression"
    class_column = assigned_columns[0] if has_classes else None
    candidates = [column for column in table.columns if column not in assigned_columns]
    reasons = {}
    for candidate in candidates:
        if reason := _find_exclusion_reason(candidate, class_column):
            reasons[candidate.name] = reason
    for column in map(table.find_column, (*table.ignored_column_names, WINDOW_START_COLUMN)):
        if column and column in candidates:
            reasons.setdefault(column.name, ExclusionReason("is marked as no input"))
    if len(reasons) < len(candidates):
        return reasons
    # No input would remain. Keep the last leaking column, which is more useful than an
    # identifier; if there is none, keep every column whose exclusion is optional.
    leaking_names = [name for name, reason in reasons.items() if reason is TARGET_LEAKAGE]
    if leaking_names:
        del reasons[leaking_names[-1]]
        return reasons
    return {name: reason for name, reason in reasons.items() if reason.is_mandatory}


def get_column_role(
    name: str, roles: ColumnRoles, exclusion_reasons: Mapping[str, ExclusionReason]
) -> str:
    """Return "target", "group", "weight", "rule", "ignored" or "input".

    Parameters
    ----------
    name : str
        The column name.
    roles : ColumnRoles
        The column roles.
    exclusion_reasons : mapping of str to ExclusionReason
        The result of `find_exclusion_reasons`.
    """
    name_by_role = {
        "target": roles.target,
        "group": roles.group,
        "weight": roles.weight,
        "rule": roles.rule,
    }
    for role, assigned_name in name_by_role.items():
        if name == assigned_name:
            return role
    reason = exclusion_reasons.get(name)
    is_excluded = reason is not None and (reason.is_mandatory or name not in roles.included_columns)
    return "ignored" if is_excluded or name in roles.ignored_columns else "input"


def _find_exclusion_reason(column: Column, class_column: Column | None) -> ExclusionReason | None:
    if column.distinct_count < 2:
        description = "is empty" if column.distinct_count == 0 else "never changes"
        return ExclusionReason(description, is_mandatory=True)
    has_unique_categories = (
        column.column_type == "category" and 5 <= column.distinct_count == column.values.size
    )
    if has_unique_categories or (column.column_type == "text" and not is_free_text(column)):
        return ExclusionReason("holds names or identifiers")
    if _is_row_identifier(column):
        return ExclusionReason("looks like a row number or identifier")
    if class_column and _leaks_target(column, class_column):
        return TARGET_LEAKAGE
    return None


def _is_row_identifier(column: Column) -> bool:
    if not column.is_integer or column.distinct_count < max(9, 2 * column.zero_count):
        return False
    row_count = column.values.size
    if row_count < 10 or column.distinct_count < 0.9 * row_count:
        return False
    # A measurement does not take nearly every integer in its range exactly once.
    span = np.nanmax(column.values) - np.nanmin(column.values)
    value_count = row_count - column.missing_count
    is_counter = span < 1.25 * column.distinct_count and column.distinct_count >= 0.98 * value_count
    looks_like_code = (np.diff(column.values) > 0).all() or column.value_range[0] >= 10_000
    is_unnamed_key = column.name == "column 1" and looks_like_code
    return bool(is_counter or is_unnamed_key or _IDENTIFIER_NAME_PATTERN.search(column.name))


def _leaks_target(column: Column, target: Column) -> bool:
    """Return whether the values map one-to-one to the classes, in too many rows for chance."""
    if column.distinct_count != target.distinct_count:
        return False
    if not (column.is_integer or column.column_type == "category"):
        return False
    # The zeros must match one class exactly. This test does not densify a sparse column.
    is_complete = column.column_type == "number" and not (
        column.missing_count or target.missing_count
    )
    if is_complete and column.zero_count and column.zero_count not in target.value_counts:
        return False
    pairs = np.column_stack((column.values, target.values))
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    head_pair_count = _count_distinct_pairs(pairs[:200])  # Rejects most columns cheaply.
    return len(pairs) >= 20 and head_pair_count <= target.distinct_count == _count_distinct_pairs(
        pairs
    )


def _count_distinct_pairs(pairs: Array) -> int:
    # `np.unique(axis=0)` would hold the GIL while it sorts.
    first_codes, second_codes = (np.unique(values, return_inverse=True)[1] for values in pairs.T)
    return np.unique(first_codes * len(pairs) + second_codes).size
