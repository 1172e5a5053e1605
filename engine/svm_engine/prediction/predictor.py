"""A fitted pipeline with the training metadata that is needed to read and check new rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from svm_engine.config.file_options import PastedText
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import format_name_list, truncate_middle
from svm_engine.data.bag_of_words import WordColumn, build_word_columns
from svm_engine.data.category_merging import CategoryMerges, merge_categories
from svm_engine.data.column_matching import match_column
from svm_engine.data.duplicates import hash_rows
from svm_engine.data.samples import Samples, build_raw_matrix
from svm_engine.data.table import Column, SparseColumn, Table
from svm_engine.data.targets import Target
from svm_engine.metrics.scoring import Metric
from svm_engine.pipeline.fitted_pipeline import FittedPipeline
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.pipeline.validation import compute_dummy_prediction

_MAX_REFERENCE_ROWS = 2000
_MIN_REFERENCE_ROWS = 20
_MAX_REFERENCE_VALUES = 2_000_000
_MAX_FLAGS_PER_ROW = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor:
    """Everything that a project needs to predict without its training table."""

    model: FittedPipeline  # with its tuned threshold, or the user's
    target: Target
    reference_table: Table  # the training columns, each with only its minimum and maximum
    input_keys: tuple[tuple[str, str], ...]  # (column name, counted word or "") of each input
    merges: CategoryMerges
    metric: Metric
    dummy_prediction: float
    reference_samples: Samples  # a sample of the training rows, to detect dataset shift
    training_row_hashes: Array  # of all training rows, sorted

    @classmethod
    def from_result(cls, result: AnalysisResult, table: Table) -> Predictor:
        """Build the predictor of `result`, whose training table is `table`."""
        context = result.context
        dataset = context.dataset
        samples = context.training_data.samples
        inputs_by_name = {column.name: column for column in dataset.input_columns}
        used_names = {*inputs_by_name, dataset.target.name, dataset.schema.weight_column}
        reference_columns = tuple(
            _summarize_column(
                inputs_by_name.get(column.name, column), is_used=column.name in used_names
            )
            for column in table.columns
        )
        source_info = table.source_info
        if source_info is not None:
            source_info = replace(source_info, source=PastedText(""))
        reference_table = Table(
            name=table.name,
            columns=reference_columns,
            target=dataset.target.name,
            omits_zeros=table.omits_zeros,
            source_info=source_info,
            weight_column=dataset.schema.weight_column,
        )
        input_keys = tuple(
            (column.text_column_name, column.word)
            if isinstance(column, WordColumn)
            else (column.name, "")
            for column in dataset.input_columns
        )
        sample_size = compute_reference_sample_size(samples.X_raw)
        sample_indices = np.random.default_rng(0).permutation(len(samples))[:sample_size]
        return cls(
            model=result.final_fit.model,
            target=dataset.target,
            reference_table=reference_table,
            input_keys=input_keys,
            merges=dataset.preprocessing.category_merges,
            metric=context.metric,
            dummy_prediction=compute_dummy_prediction(context),
            reference_samples=samples.select_rows(sample_indices),
            training_row_hashes=np.sort(hash_rows(samples)),
        )

    @cached_property
    def required_column_names(self) -> list[str]:
        """The columns that the model uses, which new rows must have."""
        input_indices = np.unique(self.model.preprocessor.input_indices).tolist()
        return list(dict.fromkeys(self.input_keys[index][0] for index in input_indices))

    def extract_inputs(
        self, table: Table, monitor: ProgressMonitor
    ) -> tuple[Table, FeatureMatrix, dict[int, list[str]]]:
        """Match the columns of `table` to the model's inputs.

        Returns
        -------
        table : Table
            The table with its categories merged.
        X_raw : matrix of shape (row_count, input_count)
        flags : dict of int to list of str
            By row index, its missing values, new categories and out-of-range values.

        Raises
        ------
        InputError
            If a required column is missing.
        """
        missing_names = [
            name for name in self.required_column_names if table.find_column(name) is None
        ]
        if missing_names and not (table.omits_zeros and self.reference_table.omits_zeros):
            pronoun = "it" if len(missing_names) == 1 else "them"
            raise InputError(
                f"{table.name} has no column {format_name_list(missing_names)}, which the model "
                f"needs. Add {pronoun} under the same name as in {self.reference_table.name}."
            )
        table = merge_categories(table, self.merges)
        flags: dict[int, list[str]] = {}
        columns = list(self._iter_input_columns(table, flags, monitor))
        row_indices = np.arange(table.row_count)
        X_raw = build_raw_matrix(columns, row_indices, sparse=self.reference_samples.is_sparse)
        return table, X_raw, flags

    def _iter_input_columns(
        self, table: Table, flags: dict[int, list[str]], monitor: ProgressMonitor
    ) -> Iterator[Column | None]:
        required_names = set(self.required_column_names)
        for name, keys in groupby(self.input_keys, lambda key: key[0]):
            words = [word for _, word in keys]
            column = table.find_column(name)
            if column is None:
                yield from [None] * len(words)
            elif words[0]:
                yield from build_word_columns(column, monitor, words)
            else:
                reference = self.reference_table.get_column(name)
                matched = match_column(table, reference, [])
                if matched and name in required_names and not isinstance(column, SparseColumn):
                    for row_index, flag in _iter_flags(column, matched.values, reference):
                        row_flags = flags.setdefault(row_index, [])
                        if len(row_flags) < _MAX_FLAGS_PER_ROW:
                            row_flags.append(flag)
                        elif len(row_flags) == _MAX_FLAGS_PER_ROW:
                            row_flags.append("…")
                yield matched


def compute_reference_sample_size(X_raw: FeatureMatrix) -> int:
    """Return how many rows to keep for detecting dataset shift.

    Parameters
    ----------
    X_raw : matrix of shape (row_count, input_count)
        Fewer rows are kept of a wide dense matrix.
    """
    if isinstance(X_raw, np.ndarray):
        return min(
            _MAX_REFERENCE_ROWS, _MAX_REFERENCE_VALUES // X_raw.shape[1] + _MIN_REFERENCE_ROWS
        )
    return _MAX_REFERENCE_ROWS


def _summarize_column(column: Column, *, is_used: bool) -> Column:
    """Keep only a used column's levels and range. A sparse column's range is not worth a flag."""
    has_range = is_used and not isinstance(column, SparseColumn)
    return Column(
        name=column.name,
        column_type=column.column_type,
        values=np.array(column.value_range if has_range else (-np.inf, np.inf)),
        levels=column.levels if is_used else (),
    )


def _iter_flags(column: Column, values: Array, reference: Column) -> Iterator[tuple[int, str]]:
    """Yield (row index, flag). `values` are those of `column`, encoded like `reference`."""
    name = truncate_middle(reference.name, 24)
    low, high = reference.value_range
    for row_index in np.isnan(values).nonzero()[0].tolist():
        flag = f"{name} is missing"
        if row_index in column.unparsed_cells:
            flag += f" ('{truncate_middle(column.unparsed_cells[row_index], 16)}')"
        yield row_index, flag
    if reference.column_type == "category":
        for row_index in (values == len(reference.levels)).nonzero()[0].tolist():
            category = truncate_middle(column.format_cell(row_index), 24)
            yield row_index, f"{name} has the new category '{category}'"
        return
    for direction, mask, limit in (("below", values < low, low), ("above", values > high, high)):
        if mask.any():
            flag = f"{name} is {direction} the training range ({reference.format_value(limit)})"
            for row_index in mask.nonzero()[0].tolist():
                yield row_index, flag
