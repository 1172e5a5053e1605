"""Validation and encoding of the target for classification, regression and outlier detection."""

from dataclasses import dataclass, field

import numpy as np

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.text import format_name_list
from svm_engine.data.labels import normalize_label, normalize_level
from svm_engine.data.role_inference import get_task, has_class_labels
from svm_engine.data.table import Column, Table

MAX_CLASS_COUNT = 1000
MIN_ROW_COUNT = 5  # For regression, and for the normal class in outlier detection.
_BOOLEAN_LEVELS = (("0", "1"), ("no", "yes"), ("false", "true"), ("n", "y"))
_CLASS_COLUMN_NAMES = ("label", "class", "classes", "category")


@dataclass(frozen=True, eq=False)
class Target:
    """The task and the encoding of its target.

    Attributes
    ----------
    task : str
        A key of `TASKS`.
    name : str or None
        The target column. None for outlier detection without labels.
    class_names : tuple of str
        The positive class is last. In outlier detection, the normal class is first.
    class_counts : dict of str to int
        The row count of each class of the column, before outlier classes are merged.
    """

    task: str
    name: str | None
    class_names: tuple[str, ...] = ()
    class_counts: dict[str, int] = field(default_factory=dict)

    def encode_values(self, table: Table) -> Array:
        """Encode a table's target column as floats of shape (table.row_count,).

        A missing value is NaN. A class unseen in training is `len(class_names)`, or 1 (an outlier)
        in outlier detection.
        """
        if self.name is None:
            return np.zeros(table.row_count)
        column = table.get_column(self.name)
        if self.task == "regression":
            return get_numeric_values(column, table.name)
        return column.recode_to_levels(
            self.class_names[:1] if self.task == "novelty" else self.class_names
        )

    def encode_rule_predictions(self, table: Table, column_name: str, row_indices: Array) -> Array:
        """Encode an existing rule's predictions like the target.

        Parameters
        ----------
        table : Table
            The source table.
        column_name : str
            The rule column. It holds target values or, with two classes, booleans such as yes and
            no, where yes is the positive class.
        row_indices : ndarray of shape (row_count,)
            The rows to encode.

        Returns
        -------
        ndarray of shape (row_count,)

        Raises
        ------
        InputError
            If a prediction is missing or not recognized.
        """
        column = table.get_column(column_name)
        if self.task == "regression":
            y_pred = get_numeric_values(column, table.name)[row_indices]
        else:
            y_pred = self._encode_rule_classes(column, column_name)[row_indices]
        missing_mask = np.isnan(y_pred)
        if missing_mask.any():
            row_number = row_indices[missing_mask.argmax()] + 1
            raise InputError(
                f"The rule '{column_name}' gives no prediction in row {row_number}. Fill it in."
            )
        return y_pred

    def _encode_rule_classes(self, column: Column, column_name: str) -> Array:
        class_count = len(self.class_names)
        boolean_levels = _BOOLEAN_LEVELS if class_count == 2 else ()
        for levels in (self.class_names, *boolean_levels):
            y_pred = column.recode_to_levels(levels)
            if not (y_pred == class_count).any():
                return y_pred
        raise InputError(
            f"The rule '{column_name}' has {format_name_list(column.to_categorical().levels, 3)}. "
            "It must hold the predictions that it would give: "
            f"{format_name_list(self.class_names)}."
        )


def build_target(
    table: Table, roles: ColumnRoles, usable_mask: Array, warnings: list[str]
) -> Target:
    """Determine the task and the classes from the training table.

    Parameters
    ----------
    table : Table
        The training table.
    roles : ColumnRoles
        The requested target, task, positive class and normal class.
    usable_mask : ndarray of shape (table.row_count,), dtype bool
        The rows with a positive weight.
    warnings : list of str
        Warnings are appended to it.

    Raises
    ------
    InputError
        If the target does not suit the task, or has too few rows or classes.
    """
    task = get_task(table, roles)
    _check_roles(task, roles)
    if roles.target is None:
        _check_row_count(int(usable_mask.sum()), table.name)
        return Target(task=task, name=None, class_names=("normal", "unusual"))
    column = table.get_column(roles.target)
    if column.missing_count:
        warnings.append(f"Rows with no '{column.name}' are set aside: {column.missing_count:,}.")
    if task == "regression":
        may_be_class_codes = column.is_integer and column.distinct_count <= MAX_CLASS_COUNT
        has_class_name = normalize_label(column.name) in _CLASS_COLUMN_NAMES
        if may_be_class_codes and has_class_name and roles.task is None:
            warnings.append(
                f"'{column.name}' has {column.distinct_count} different whole numbers, so it is "
                "read as a measurement. If they stand for classes, set the task to classification."
            )
        return _build_regression_target(column, table.name, usable_mask)
    class_counts = _count_class_rows(
        column, usable_mask, force_classes=roles.task == "classification"
    )
    if task == "novelty":
        normal_name, outlier_name = _resolve_novelty_classes(column.name, class_counts, roles)
        if roles.positive_class and len(class_counts) > 2:
            warnings.append(
                f"Every class but '{normal_name}' counts as unusual, not only the one named."
            )
        return Target(
            task=task,
            name=column.name,
            class_names=(normal_name, outlier_name),
            class_counts=class_counts,
        )
    class_names = _order_classes(column.name, class_counts, roles.positive_class, warnings)
    return Target(
        task=task,
        name=column.name,
        class_names=class_names,
        class_counts={name: class_counts[name] for name in class_names},
    )


def get_numeric_values(column: Column, table_name: str) -> Array:
    """Return the values of a numeric column, or raise `InputError` for any other type.

    Parameters
    ----------
    column : Column
        The column.
    table_name : str
        The name of its table, for the error message.
    """
    if column.column_type != "number":
        raise InputError(
            f"'{column.name}' in {table_name} must hold numbers, but it has "
            f"{format_name_list(column.to_categorical().levels, 3)}. "
            "Choose another column, or correct this one."
        )
    return column.values


def resolve_class_name(requested_name: str, class_names: list[str] | tuple[str, ...]) -> str:
    """Return the class that a user-supplied name refers to, or raise `InputError`.

    Parameters
    ----------
    requested_name : str
        Compared under `normalize_level`. "+1" also matches the class "1".
    class_names : sequence of str
        The existing classes.
    """
    for name in class_names:
        if normalize_level(requested_name) in (normalize_level(name), "+" + name):
            return name
    raise InputError(
        f"There is no class '{requested_name}'. "
        f"The classes are {format_name_list(class_names, 12)}."
    )


def _check_roles(task: str, roles: ColumnRoles) -> None:
    if roles.target is None and (task != "novelty" or roles.positive_class or roles.normal_class):
        raise InputError(
            "A target column (--target) is required, except for outlier detection without a "
            f"positive or normal class. None is set, and the task is {task}."
        )
    if roles.positive_class and task == "regression":
        raise InputError(
            f"The positive class (--positive) '{roles.positive_class}' needs classes, but the "
            "task is regression."
        )
    if roles.normal_class and task != "novelty":
        raise InputError(
            f"The normal class (--normal) '{roles.normal_class}' is for outlier detection, but "
            f"the task is {task}."
        )


def _check_row_count(row_count: int, subject: str) -> None:
    if row_count < MIN_ROW_COUNT:
        raise InputError(
            f"A model needs at least {MIN_ROW_COUNT} rows, and {subject} has {row_count}. Add rows."
        )


def _build_regression_target(column: Column, table_name: str, usable_mask: Array) -> Target:
    values = get_numeric_values(column, table_name)[usable_mask]
    values = values[~np.isnan(values)]
    _check_row_count(values.size, f"'{column.name}'")
    span = np.ptp(values)
    if span == 0:
        raise InputError(f"'{column.name}' is always {values[0]:g}. Choose another column.")
    if not 1e-20 <= span <= 1e20:
        raise InputError(
            f"'{column.name}' spans {span:g}, outside the limits of 1e-20 and 1e20. "
            "Give it in other units."
        )
    return Target(task="regression", name=column.name)


def _count_class_rows(column: Column, usable_mask: Array, *, force_classes: bool) -> dict[str, int]:
    if not (has_class_labels(column) or force_classes):
        content_by_type = {"number": "a measurement", "date": "dates"}
        content = content_by_type.get(column.column_type, "names or free text")
        alternative = "" if column.column_type == "number" else ", or of numbers"
        raise InputError(
            f"'{column.name}' has {column.distinct_count:,} different values, so it looks "
            f"like {content}. Choose a column of classes, such as yes and no{alternative}."
        )
    if column.distinct_count > MAX_CLASS_COUNT:
        raise InputError(
            f"'{column.name}' has {column.distinct_count:,} classes, and the limit is "
            f"{MAX_CLASS_COUNT:,}. Merge some, or choose another target."
        )
    categorical = column.to_categorical()
    codes = categorical.values[usable_mask & ~np.isnan(categorical.values)].astype(np.intp)
    counts = np.bincount(codes, minlength=len(categorical.levels)).tolist()
    return {name: count for name, count in zip(categorical.levels, counts, strict=True) if count}


def _order_classes(
    column_name: str, class_counts: dict[str, int], positive_class: str | None, warnings: list[str]
) -> tuple[str, ...]:
    """Drop single-row classes, and move the positive class (by default the rarest) to the end."""
    class_names = [name for name, count in class_counts.items() if count > 1]
    singleton_names = [name for name, count in class_counts.items() if count == 1]
    if len(class_names) < 2:
        if not class_counts:
            content = "no values"
        elif len(class_counts) == 1:
            content = f"only {format_name_list(class_counts)}"
        else:
            content = f"just one row of {format_name_list(singleton_names)}"
        raise InputError(
            f"'{column_name}' has {content}. A model needs at least two classes with two or more "
            "rows each. Choose another target, add rows, or use outlier detection."
        )
    if singleton_names:
        warnings.append(
            "A class with a single row cannot be learnt and checked. "
            f"Set aside: {format_name_list(singleton_names)}."
        )
    if positive_class is None:
        positive_name = min(reversed(class_names), key=lambda name: class_counts[name])
    else:
        positive_name = resolve_class_name(positive_class, class_names)
    return (*(name for name in class_names if name != positive_name), positive_name)


def _resolve_novelty_classes(
    column_name: str, class_counts: dict[str, int], roles: ColumnRoles
) -> tuple[str, str]:
    """Return the normal class (by default the largest non-positive one) and the outlier label."""
    class_names = list(class_counts)
    positive_name = (
        resolve_class_name(roles.positive_class, class_names) if roles.positive_class else None
    )
    candidates = [name for name in class_names if name != positive_name]
    if not candidates or (
        roles.normal_class and resolve_class_name(roles.normal_class, class_names) == positive_name
    ):
        raise InputError(f"'{column_name}' needs a normal class that is not the positive class.")
    if roles.normal_class:
        normal_name = resolve_class_name(roles.normal_class, candidates)
    else:
        normal_name = max(candidates, key=lambda name: class_counts[name])
    _check_row_count(class_counts[normal_name], f"the normal class '{normal_name}'")
    outlier_names = [name for name in class_names if name != normal_name]
    return normal_name, outlier_names[0] if len(outlier_names) == 1 else f"not {normal_name}"
