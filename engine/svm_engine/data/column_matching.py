"""Alignment of a validation or test table with the training table's columns and categories."""

from dataclasses import replace
from itertools import groupby
from typing import cast

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import format_name_list
from svm_engine.data.bag_of_words import WordColumn, build_word_columns, get_text_column_name
from svm_engine.data.labels import normalize_level
from svm_engine.data.samples import DatasetSchema, Samples, compute_sample_weights
from svm_engine.data.table import Column, Table

_NUMERIC_TYPE_NAMES = {"number": "numbers", "date": "dates"}
_MAX_LISTED_ROWS = 3


def build_matched_samples(
    table: Table,
    training: Table,
    schema: DatasetSchema,
    warnings: list[str],
    monitor: ProgressMonitor,
) -> Samples:
    """Encode a validation or test table with the training schema.

    Parameters
    ----------
    table : Table
        The table to encode. Its weight, group and rule columns are optional.
    training : Table
        The training table.
    schema : DatasetSchema
        The column roles of `training`.
    warnings : list of str
        Warnings are appended to it, prefixed with the table's name.
    monitor : ProgressMonitor
        Polled for cancellation.

    Returns
    -------
    Samples
        The rows that have a target value and a positive weight.

    Raises
    ------
    InputError
        If an input is absent or has another type, or no row has a usable target value.
    """
    table_warnings = list(table.warnings)
    if schema.weight_column and table.find_column(schema.weight_column) is None:
        table_warnings.append(
            f"there is no '{schema.weight_column}', so every row counts the same."
        )
        schema = replace(schema, weight_column=None)
    group_column = table.find_column(schema.group_column) if schema.group_column else None
    if schema.group_column and group_column:
        _warn_of_common_groups(
            group_column, training.get_column(schema.group_column), table_warnings
        )
    else:
        schema = replace(schema, group_column=None)
    if schema.rule_column and table.find_column(schema.rule_column) is None:
        schema = replace(schema, rule_column=None)
    schema = replace(schema, time_column=None)
    columns = _match_input_columns(table, schema, table_warnings, monitor)
    required_columns = [column for column in columns if column] if schema.drop_missing else []
    y = schema.target.encode_values(table)
    weights = compute_sample_weights(table, schema.weight_column, required_columns, table_warnings)
    row_indices = (~np.isnan(y) & (weights > 0)).nonzero()[0]
    _check_target_values(table, schema, y, row_indices, table_warnings)
    warnings += [f"{table.name}: {warning}" for warning in table_warnings]
    return schema.build_samples(table, columns, y, weights, row_indices)


def _check_target_values(
    table: Table, schema: DatasetSchema, y: Array, row_indices: Array, warnings: list[str]
) -> None:
    target = schema.target
    if target.task == "classification":
        unseen_count = int(np.count_nonzero(y[row_indices] == len(target.class_names)))
        expected = f"one of the classes {format_name_list(target.class_names)}"
    else:
        unseen_count = 0
        expected = "a value"
    if unseen_count == row_indices.size:
        raise InputError(
            f"No row of {table.name} has {expected} in '{target.name}'. It needs the actual target "
            "values, spelled as in the training file."
        )
    if missing_count := int(np.isnan(y).sum()):
        warnings.append(f"rows with no '{target.name}' are set aside: {missing_count:,}.")
    if unseen_count:
        warnings.append(f"rows of a class that training lacks count as errors: {unseen_count:,}.")


def _warn_of_common_groups(column: Column, training_column: Column, warnings: list[str]) -> None:
    training_groups = set(map(normalize_level, training_column.to_categorical().levels))
    common_groups = [
        level
        for level in column.to_categorical().levels
        if normalize_level(level) in training_groups
    ]
    if common_groups:
        warnings.append(
            f"'{column.name}' has {format_name_list(common_groups, 3)}, as the training file does, "
            "so its rows flatter the model for new ones. Keep each in one file."
        )


def _match_input_columns(
    table: Table, schema: DatasetSchema, warnings: list[str], monitor: ProgressMonitor
) -> list[Column | None]:
    columns: list[Column | None] = []
    for text_column_name, training_columns in groupby(schema.input_columns, get_text_column_name):
        if text_column_name is None:
            columns += [match_column(table, column, warnings) for column in training_columns]
        else:
            vocabulary = [cast(WordColumn, column).word for column in training_columns]
            columns += build_word_columns(table.get_column(text_column_name), monitor, vocabulary)
    return columns


def match_column(table: Table, training_column: Column, warnings: list[str]) -> Column | None:
    """Find the counterpart of a training column, and recode it to the training categories.

    Parameters
    ----------
    table : Table
        The table to search, by column name.
    training_column : Column
        The reference column.
    warnings : list of str
        A warning about unseen categories is appended to it.

    Returns
    -------
    Column or None
        None for an all-zero column that a sparse file omits. An unseen category has the code
        ``len(training_column.levels)``.

    Raises
    ------
    InputError
        If the column is absent, or does not hold numbers or dates as `training_column` does.
    """
    name = training_column.name
    column_type = training_column.column_type
    if table.omits_zeros and table.find_column(name) is None:
        return None
    column = table.get_column(name)
    if column_type in _NUMERIC_TYPE_NAMES:
        if column.column_type != column_type and column.distinct_count:
            raise InputError(
                f"'{name}' holds {_NUMERIC_TYPE_NAMES[column_type]} in the training file, but "
                f"{format_name_list(column.to_categorical().levels, 3)} in {table.name}. "
                "Make them agree, or leave it out."
            )
        return column
    levels = training_column.levels
    values = column.recode_to_levels(levels)
    unseen_indices = (values == len(levels)).nonzero()[0]
    if unseen_indices.size:
        categories = format_name_list(dict.fromkeys(map(column.format_cell, unseen_indices)))
        warnings.append(
            f"'{name}' has {categories}, which training lacks "
            f"({_format_row_numbers(table, unseen_indices)}). "
            "That counts as a rare category, or else as none."
        )
    return Column(name=name, column_type=column_type, values=values, levels=levels)


def _format_row_numbers(table: Table, row_indices: Array) -> str:
    listed_indices = row_indices[:_MAX_LISTED_ROWS]
    line_numbers = (
        listed_indices + 1 if table.line_numbers is None else table.line_numbers[listed_indices]
    )
    noun = "rows" if row_indices.size > 1 else "row"
    unlisted_count = row_indices.size - listed_indices.size
    suffix = f" and {unlisted_count:,} more" if unlisted_count else ""
    return f"{noun} {', '.join(map(str, line_numbers))}{suffix}"
