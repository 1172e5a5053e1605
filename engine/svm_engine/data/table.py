"""Immutable tables of typed columns. Object identity identifies a version of the data."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal
from unicodedata import normalize

import numpy as np

from svm_engine.config.file_options import SourceInfo
from svm_engine.config.signal_config import SignalSettings
from svm_engine.core.array_types import Array, SparseArray
from svm_engine.core.errors import InputError
from svm_engine.core.text import format_name_list
from svm_engine.data.gaussian_mixture import BinaryGaussianMixture
from svm_engine.data.labels import (
    TOKEN_PATTERN,
    format_date_label,
    format_number_label,
    normalize_label,
    normalize_level,
)

if TYPE_CHECKING:
    from svm_engine.data.row_edits import TableEdits

type ColumnType = Literal["number", "category", "date", "text"]

_MAX_DURATION_DAYS = 42  # A date column that stays below this holds times of day or durations.


@dataclass(frozen=True, eq=False)
class Column:
    """A named, typed column.

    Attributes
    ----------
    name : str
        The column name.
    column_type : {"number", "category", "date", "text"}
        Determines the meaning of `values`.
    values : ndarray of shape (row_count,)
        Numbers, days since 1970-01-01, or indices into `levels`. NaN is a missing value.
    levels : tuple of str
        The distinct categories or texts.
    unparsed_cells : mapping of int to str
        By row index, the text of cells that are missing because they could not be parsed.
    """

    name: str
    column_type: ColumnType
    values: Array
    _: KW_ONLY
    levels: tuple[str, ...] = ()
    unparsed_cells: Mapping[int, str] = field(default_factory=dict)

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """The minimum and the maximum; NaN if all values are missing."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    @property
    def is_time_only(self) -> bool:
        """Whether this is a date column that holds times without dates."""
        return (
            self.column_type == "date"
            and self.value_range[0] >= 0
            and self.value_range[1] < _MAX_DURATION_DAYS
        )

    @cached_property
    def missing_count(self) -> int:
        return int(np.isnan(self.values).sum())

    @cached_property
    def value_counts(self) -> Array:
        """The count of each distinct non-missing value, in order of value."""
        return np.unique(self.values[~np.isnan(self.values)], return_counts=True)[1]

    @cached_property
    def distinct_count(self) -> int:
        return int(self.value_counts.size)

    @cached_property
    def is_integer(self) -> bool:
        """Whether this is a numeric column whose non-missing values are all integers."""
        if self.column_type != "number":
            return False
        return not (np.abs(self.values - np.rint(self.values)) > 0).any()

    @property
    def mean(self) -> float:
        return float(np.nanmean(self.values))

    @cached_property
    def zero_count(self) -> int:
        return int(np.count_nonzero(self.values == 0))

    def to_categorical(self) -> Column:
        """Return a categorical column with one level for each distinct value."""
        if self.column_type == "category":
            return self
        if self.column_type == "text":
            return merge_equivalent_levels(self)
        # Adding 0.0 turns -0.0 into 0.0.
        unique_values, codes = np.unique(self.values + 0.0, return_inverse=True)
        levels = tuple(map(self.format_value, unique_values[~np.isnan(unique_values)].tolist()))
        values = np.where(np.isnan(self.values), np.nan, codes)
        return Column(name=self.name, column_type="category", values=values, levels=levels)

    def recode_to_levels(self, levels: tuple[str, ...]) -> Array:
        """Return each row's index in `levels`: `len(levels)` if it is unknown, NaN if missing."""
        categorical = self.to_categorical()
        code_by_key = {normalize_level(level): code for code, level in enumerate(levels)}
        new_codes = [
            code_by_key.get(normalize_level(level), len(levels)) for level in categorical.levels
        ]
        old_codes = np.nan_to_num(categorical.values, nan=-1).astype(np.intp)
        return np.array([*new_codes, np.nan])[old_codes]

    def get_value(self, row_index: int) -> float:
        return float(self.values[row_index])

    def format_value(self, value: float) -> str:
        """Format a non-missing element of `values`."""
        match self.column_type:
            case "date":
                return format_date_label(value, time_only=self.is_time_only)
            case "number":
                return format_number_label(value)
            case _:
                return self.levels[int(value)]

    def format_cell(self, row_index: int) -> str:
        """Format the value of a row. A missing value is the empty string."""
        value = self.get_value(row_index)
        return "" if np.isnan(value) else self.format_value(value)


class SparseColumn(Column):
    """A view of one column of a CSC matrix. `values` is densified on every access.

    Parameters
    ----------
    name : str
        The column name.
    matrix : CSC array of shape (row_count, column_count)
        The backing matrix, shared with the other columns.
    column_index : int
        The index of this column in `matrix`.
    **statistics : int
        Precomputed values of cached properties, such as `distinct_count`.
    """

    matrix: SparseArray
    column_index: int
    unparsed_cells: Mapping[int, str] = MappingProxyType({})

    def __init__(
        self, name: str, matrix: SparseArray, column_index: int, **statistics: int
    ) -> None:
        attributes = dict(
            name=name, column_type="number", matrix=matrix, column_index=column_index, **statistics
        )
        # `vars(self)` would materialize a dict per column for the garbage collector to traverse.
        for key, value in attributes.items():
            object.__setattr__(self, key, value)

    @property
    def values(self) -> Array:
        dense_values = np.zeros(self.matrix.shape[0])
        entries = self._get_entry_slice()
        dense_values[self.matrix.indices[entries]] = self.matrix.data[entries]
        return dense_values

    @property
    def mean(self) -> float:
        return float(self.matrix.data[self._get_entry_slice()].sum() / self.matrix.shape[0])

    def get_value(self, row_index: int) -> float:
        return float(self.matrix[row_index, self.column_index])

    def _get_entry_slice(self) -> slice:
        indptr = self.matrix.indptr
        return slice(indptr[self.column_index], indptr[self.column_index + 1])


def build_sparse_columns(names: list[str], matrix: SparseArray) -> list[SparseColumn]:
    """Wrap the columns of a sparse matrix, computing their statistics in one vectorized pass.

    Parameters
    ----------
    names : list of str
        The column names.
    matrix : CSC array of shape (row_count, len(names))
        The values.
    """
    column_count = len(names)
    nonzero_counts = np.diff(matrix.indptr)
    entry_columns = np.arange(column_count).repeat(nonzero_counts)
    zero_counts = matrix.shape[0] - nonzero_counts
    sorted_values = matrix.data[np.lexsort((matrix.data, entry_columns))]
    new_value_mask = np.diff(sorted_values, prepend=np.nan) != 0
    new_column_mask = np.diff(entry_columns, prepend=-1) != 0
    distinct_columns = entry_columns[new_value_mask | new_column_mask]
    distinct_counts = np.bincount(distinct_columns, minlength=column_count) + (zero_counts > 0)
    integer_mask = np.bincount(entry_columns[matrix.data % 1 != 0], minlength=column_count) == 0
    statistics = zip(
        names, distinct_counts.tolist(), integer_mask.tolist(), zero_counts.tolist(), strict=True
    )
    return [
        SparseColumn(
            name,
            matrix,
            index,
            distinct_count=distinct_count,
            is_integer=is_integer,
            zero_count=zero_count,
            missing_count=0,
        )
        for index, (name, distinct_count, is_integer, zero_count) in enumerate(statistics)
    ]


def merge_equivalent_levels(column: Column) -> Column:
    """Merge the levels that are equal under `normalize_level`, and drop unused ones.

    Parameters
    ----------
    column : Column
        A categorical or text column.

    Returns
    -------
    Column
        A categorical column. Each level is named by its most frequent spelling.
    """
    present_mask = ~np.isnan(column.values)
    codes = np.where(present_mask, column.values, len(column.levels)).astype(np.intp)
    spellings_by_key: dict[str, Counter[str]] = defaultdict(Counter)
    keys = [normalize_level(level) for level in column.levels]
    for key, level, count in zip(keys, column.levels, np.bincount(codes).tolist(), strict=False):
        if count:
            spelling = " ".join(normalize("NFC", level).split())
            spellings_by_key[key][spelling] += count
    code_by_key = {key: code for code, key in enumerate(sorted(spellings_by_key))}
    levels = tuple(spellings_by_key[key].most_common(1)[0][0] for key in code_by_key)
    new_codes = np.array([*(code_by_key.get(key, np.nan) for key in keys), np.nan])
    return Column(name=column.name, column_type="category", values=new_codes[codes], levels=levels)


def is_free_text(column: Column) -> bool:
    """Return whether the cells average at least four tokens, unlike names or codes.

    Parameters
    ----------
    column : Column
        A categorical or text column. Up to 200 of its levels are sampled.
    """
    sampled_texts = column.levels[:: len(column.levels) // 200 + 1]
    token_count = sum(
        len(TOKEN_PATTERN.findall(text[:1000]))
        for text in sampled_texts
        if " " in text or not text.isascii()
    )
    return token_count >= 4 * max(len(sampled_texts), 1)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, with the metadata of their source.

    Attributes
    ----------
    name : str
        The display name, usually the file name.
    columns : tuple of Column
        At least one column.
    target, group_column, weight_column : str or None
        The names of the columns for which the file format declares these roles.
    warnings : tuple of str
        The reader's warnings.
    omits_zeros : bool
        Whether a column that is absent from the file is all zeros, as in the LIBSVM format.
    ignored_column_names : tuple of str
        The columns that the file format marks as not being inputs.
    source_info : SourceInfo or None
        The source, and the options with which it was read.
    line_numbers : ndarray of shape (row_count,) or None
        The one-based number of each row in its file. A multiline row counts once.
    generating_mixture : BinaryGaussianMixture or None
        The distribution from which synthetic rows were drawn.
    signal_settings : SignalSettings or None
        The options with which the rows were computed from recordings.
    edits : TableEdits or None
        The manual edits, which are already applied to `columns`.
    """

    name: str
    columns: tuple[Column, ...]
    _: KW_ONLY
    target: str | None = None
    warnings: tuple[str, ...] = ()
    omits_zeros: bool = False
    group_column: str | None = None
    weight_column: str | None = None
    ignored_column_names: tuple[str, ...] = ()
    source_info: SourceInfo | None = None
    line_numbers: Array | None = None
    generating_mixture: BinaryGaussianMixture | None = None
    signal_settings: SignalSettings | None = None
    edits: TableEdits | None = None

    @property
    def row_count(self) -> int:
        return int(self.columns[0].values.size)

    def find_column(self, name: str) -> Column | None:
        """Return the column whose name equals `name` under `normalize_label`, or None."""
        return self._column_by_key.get(normalize_label(name))

    def get_column(self, name: str) -> Column:
        """Return the result of `find_column`, or raise `InputError` if there is none."""
        column = self.find_column(name)
        if column is None:
            names = format_name_list((candidate.name for candidate in self.columns), max_count=12)
            raise InputError(f"{self.name} has no column '{name}'. Its columns are {names}.")
        return column

    @cached_property
    def _column_by_key(self) -> dict[str, Column]:
        return {normalize_label(column.name): column for column in self.columns}


@dataclass(frozen=True)
class DataSplits:
    """The tables of one analysis."""

    training: Table
    validation: Table | None = None
    test: Table | None = None
