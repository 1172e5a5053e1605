"""The column roles that the window offers, and how edits update a `ColumnRoles`."""

from dataclasses import replace

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.config.parameters import Choice, index_by_name
from svm_engine.data.role_inference import apply_default_roles, has_class_labels
from svm_engine.data.table import Table

COLUMN_ROLE_CHOICES = index_by_name(
    Choice("input", "Predictor", "The model may use it."),
    Choice("target", "Target", "The outcome to predict."),
    Choice(
        "group",
        "Group",
        "Rows that share its value, such as one patient's, are always held out together.",
    ),
    Choice("weight", "Weight", "It says how many cases each row stands for."),
    Choice(
        "rule", "Rule", "It holds the predictions of an existing rule, to compare the models with."
    ),
    Choice("ignored", "Ignored", "It plays no part."),
)


def assign_column_role(roles: ColumnRoles, name: str, role: str) -> ColumnRoles:
    """Give a column any role except "target".

    Only one column can be the group, weight or rule. A column that loses such a role is ignored.

    Parameters
    ----------
    roles : ColumnRoles
        The current roles.
    name : str
        The column's name.
    role : str
        A key of `COLUMN_ROLE_CHOICES` other than "target".

    Returns
    -------
    ColumnRoles
        The updated roles.
    """
    column_by_role = {"group": roles.group, "weight": roles.weight, "rule": roles.rule}
    displaced_column = column_by_role.get(role)
    ignored_columns = [
        column for column in (*roles.ignored_columns, displaced_column) if column and column != name
    ]
    included_columns = [column for column in roles.included_columns if column != name]
    column_by_role = {
        key: None if column == name else column for key, column in column_by_role.items()
    }
    if role == "ignored":
        ignored_columns.append(name)
    elif role == "input":
        included_columns.append(name)
    else:
        column_by_role[role] = name
    return replace(
        roles,
        ignored_columns=tuple(ignored_columns),
        included_columns=tuple(included_columns),
        group=column_by_role["group"],
        weight=column_by_role["weight"],
        rule=column_by_role["rule"],
    )


def adapt_roles_to_target(old_roles: ColumnRoles, table: Table, target: str | None) -> ColumnRoles:
    """Return the roles for a new `target`.

    The previous target gets its default role, and the rule column is ignored, because it predicts
    the previous target. The other columns keep their roles.
    """
    default_roles = apply_default_roles(table, ColumnRoles(target))

    def select_column(old_column: str | None, default_column: str | None) -> str | None:
        column = old_column
        if not column:
            column = old_roles.target if default_column == old_roles.target else None
        return None if column == target else column

    ignored_columns = old_roles.ignored_columns
    if old_roles.rule:
        ignored_columns = (*ignored_columns, old_roles.rule)
    return ColumnRoles(
        target=target,
        ignored_columns=ignored_columns,
        included_columns=old_roles.included_columns,
        weight=select_column(old_roles.weight, default_roles.weight),
        group=select_column(old_roles.group, default_roles.group),
        time=old_roles.time,
        time_gap=old_roles.time_gap,
    )


def adapt_roles_to_task(
    old_roles: ColumnRoles, table: Table, task: str, last_target: str
) -> ColumnRoles:
    """Return the roles for a new `task`.

    A supervised task predicts `last_target`. Novelty detection keeps a target that has class
    labels, and turns a continuous target into a predictor.
    """
    roles = replace(old_roles, task=task, positive_class=None, normal_class=None)
    if roles.rule:
        roles = assign_column_role(roles, roles.rule, "ignored")
    if task != "novelty":
        return replace(roles, target=last_target)
    if roles.target is not None and has_class_labels(table.get_column(roles.target)):
        return roles
    return replace(roles, target=None)
