"""The output of `svm-workbench describe`: a table's inferred column types and roles."""

from typing import Any

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.core.text import format_name_list, truncate_middle
from svm_engine.data.role_inference import (
    apply_default_roles,
    find_exclusion_reasons,
    format_reason,
    get_column_role,
    suggest_target,
)
from svm_engine.data.table import Column, Table


def describe_table(table: Table, target: str | None) -> dict[str, Any]:
    """Describe a table as a JSON-serializable dictionary.

    Parameters
    ----------
    table : Table
    target : str or None
        The name of the target column. If None, it is inferred.
    """
    target_column = table.get_column(target or suggest_target(table))
    roles = apply_default_roles(table, ColumnRoles(target=target_column.name))
    exclusion_reasons = find_exclusion_reasons(table, roles)
    columns = []
    for column in table.columns:
        fields = _describe_column(column, get_column_role(column.name, roles, exclusion_reasons))
        if column.name in exclusion_reasons:
            fields["reason"] = exclusion_reasons[column.name].description
        columns.append(fields)
    description: dict[str, Any] = {
        "rows": table.row_count,
        "target": roles.target,
        "warnings": list(table.warnings),
    }
    if table.source_info and table.source_info.sheet_names:
        description["sheet"] = table.source_info.detected_options.sheet
        description["sheets"] = list(table.source_info.sheet_names)
    return description | {"columns": columns}


def _describe_column(column: Column, role: str) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "name": column.name,
        "kind": column.column_type,
        "role": role,
        "missing": column.missing_count,
    }
    match column.column_type:
        case "number":
            fields["mean"] = column.mean if column.distinct_count else None
        case "category":
            fields["levels"] = list(column.levels)
        case "date" if column.distinct_count:
            fields["range"] = [column.format_value(limit) for limit in column.value_range]
    return fields


def format_table_description(description: dict[str, Any]) -> str:
    """Format a table's description as a text table.

    Parameters
    ----------
    description : dict
        From `describe_table`.
    """
    columns = description["columns"]
    width = max(len("Column"), *(len(truncate_middle(column["name"])) for column in columns))
    target = description["target"]
    lines = [
        f"{description['rows']:,} rows and {len(columns):,} columns. Target: {target}",
        "",
        f"{'Column':{width}}  Type      Role       Missing  Values",
    ]
    for column in columns:
        name = truncate_middle(column["name"])
        role = "predictor" if column["role"] == "input" else column["role"]
        prefix = f"{name:{width}}  {column['kind']:8}  {role:9}  {column['missing']:7,}"
        lines.append(f"{prefix}  {_format_column_values(column)}".rstrip())
    lines += [f"Note: {warning}" for warning in description["warnings"]]
    return "\n".join(lines)


def _format_column_values(column: dict[str, Any]) -> str:
    if "reason" in column:
        return f"it {format_reason(column['reason'])}"
    if column.get("mean") is not None:
        return f"mean {column['mean']:.6g}"
    if "range" in column:
        return " to ".join(column["range"])
    return format_name_list(column.get("levels", ()))
