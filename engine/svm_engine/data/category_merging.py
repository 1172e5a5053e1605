"""User-requested merging of categories."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svm_engine.core.errors import InputError
from svm_engine.core.text import format_name_list
from svm_engine.data.labels import normalize_level
from svm_engine.data.table import Column, Table

type CategoryMerges = tuple[tuple[str, tuple[str, ...]], ...]


def merge_categories(table: Table, merges: CategoryMerges, *, strict: bool = False) -> Table:
    """Return `table` with categories merged.

    Parameters
    ----------
    table : Table
        The table. It is returned itself if no merge applies.
    merges : tuple of (str, tuple of str)
        A column name, and the categories to merge into one.
    strict : bool, default=False
        Whether an unknown column or category raises `InputError`. Set it for the training table
        only; other tables may lack them.
    """
    merged_columns: dict[str, Column] = {}
    for column_name, categories in merges:
        column = table.get_column(column_name) if strict else table.find_column(column_name)
        if column:
            current_column = merged_columns.get(column.name, column)
            merged_columns[column.name] = merge_column_categories(
                current_column, [categories], strict=strict
            )
    if not merged_columns:
        return table
    columns = tuple(merged_columns.get(column.name, column) for column in table.columns)
    return replace(table, columns=columns)


def merge_column_categories(
    column: Column, merges: Sequence[tuple[str, ...]], strict: bool = False
) -> Column:
    """Convert a column to categorical, and merge its categories.

    Parameters
    ----------
    column : Column
        A column of any type.
    merges : sequence of tuple of str
        The sets of categories to merge, in order. Merging "a" and "b" gives "a + b".
    strict : bool, default=False
        Whether an unknown category raises `InputError`.
    """
    column = column.to_categorical()
    for categories in merges:
        if strict:
            _check_categories_exist(column, categories)
        column = _merge_levels(column, categories)
    return column


def _check_categories_exist(column: Column, categories: tuple[str, ...]) -> None:
    level_keys = set(map(normalize_level, column.levels))
    unknown_categories = [name for name in categories if normalize_level(name) not in level_keys]
    if unknown_categories:
        raise InputError(
            f"'{column.name}' has no category {format_name_list(unknown_categories)} to merge. "
            f"It has {format_name_list(column.levels, 12)}."
        )


def _merge_levels(column: Column, categories: tuple[str, ...]) -> Column:
    merged_keys = set(map(normalize_level, categories))
    merged_name = " + ".join(categories)
    new_levels = [
        merged_name if normalize_level(level) in merged_keys else level for level in column.levels
    ]
    code_by_level = {level: code for code, level in enumerate(dict.fromkeys(new_levels))}
    new_codes = np.array([*(code_by_level[level] for level in new_levels), np.nan])
    values = new_codes[np.nan_to_num(column.values, nan=-1).astype(np.intp)]
    return Column(
        name=column.name, column_type="category", values=values, levels=tuple(code_by_level)
    )
