"""Streaming prediction of a file's rows, with summary statistics accumulated over the batches."""

from collections import Counter
from collections.abc import Iterable, Iterator
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import vstack

from svm_engine.config.file_options import FileOptions, TableSource
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import format_name_list, pluralize, truncate_middle
from svm_engine.data.bag_of_words import WordColumn
from svm_engine.data.dataset_shift import DistributionShift, detect_distribution_shifts
from svm_engine.data.duplicates import hash_rows
from svm_engine.data.labels import normalize_label
from svm_engine.data.samples import Samples
from svm_engine.data.table import Column, SparseColumn, Table
from svm_engine.io.batch_reading import RawRow, RowBatch, iter_batches
from svm_engine.io.parsing.read_context import ReadContext
from svm_engine.prediction.predictor import Predictor, compute_reference_sample_size
from svm_engine.reporting.summary_text import format_estimate_sentence
from svm_engine.svm.multiclass import OneVsRest

_MAX_LISTED_CLASSES = 5
_OUTPUT_DECIMALS = 6


class PredictionStream:
    """Predicts rows batch by batch.

    Consume `iter_output_rows` once. The counts, `detect_shifts` and `collect_messages` then
    describe all of those rows.
    """

    def __init__(self, predictor: Predictor, reader: ReadContext) -> None:
        self._predictor = predictor
        self.reader = reader
        self.row_count = 0
        self.flagged_row_count = 0
        self.added_column_count = 0
        self._training_duplicate_count = 0
        self._class_counts = Counter[str]()
        self._labeled_batches: list[Array] = []  # (y_true, y_pred, weights) of the labeled rows
        # A uniform sample of the raw rows: those with the smallest random keys, and these keys.
        self._reservoir: tuple[FeatureMatrix, Array] | None = None

    @classmethod
    def from_source(
        cls,
        predictor: Predictor,
        source: TableSource,
        options: FileOptions,
        monitor: ProgressMonitor,
    ) -> PredictionStream:
        """Create a stream that parses `source` like the predictor's training table."""
        return cls(predictor, ReadContext(source, options, monitor, predictor.reference_table))

    def iter_output_rows(self, batches: Iterable[RowBatch] | None = None) -> Iterator[RawRow]:
        """Yield the header, then each raw row followed by its prediction columns.

        The rows come from `batches`, by default from the reader's file.
        """
        if batches is None:
            batches = iter_batches(self.reader)
        for batch in batches:
            columns = self._predict_batch(batch.table)
            if self.row_count == 0:
                added_names = set(map(normalize_label, columns))
                self.added_column_count = len(columns)
                input_names = [
                    f"{name} (given)" if normalize_label(name) in added_names else name
                    for name in batch.column_names
                ]
                yield [*input_names, *columns]
            self.row_count += len(batch.raw_rows)
            added_cells = zip(*columns.values(), strict=True)
            yield from map(add, map(tuple, batch.raw_rows), added_cells, strict=False)

    @property
    def class_count_text(self) -> str:
        """The counts of the most frequently predicted classes."""
        top_classes = self._class_counts.most_common(_MAX_LISTED_CLASSES)
        entries = [f"{count:,} '{truncate_middle(name)}'" for name, count in top_classes]
        if len(self._class_counts) > _MAX_LISTED_CLASSES:
            entries.append("…")
        return ", ".join(entries)

    def detect_shifts(self) -> list[DistributionShift]:
        """Compare a sample of the predicted rows with a sample of the training rows."""
        if self._reservoir is None:
            return []
        X_raw, keys = self._reservoir
        predictor = self._predictor
        samples = Samples(
            X_raw=X_raw,
            y=np.zeros(keys.size),
            weights=np.ones(keys.size),
            row_indices=np.arange(keys.size),
        )
        return detect_distribution_shifts(
            _build_input_columns(predictor), predictor.reference_samples, samples
        )

    def collect_messages(self, shifts: list[DistributionShift]) -> list[str]:
        """Return the score and the warnings for the user. `shifts` is from `detect_shifts`."""
        messages = [*self._format_score_messages(), *dict.fromkeys(self.reader.ambiguities)]
        if self.flagged_row_count:
            messages.append(
                "Rows flagged for a missing value, a new category or an extreme value: "
                f"{self.flagged_row_count:,}."
            )
        if shifts:
            names = format_name_list((shift.column.name for shift in shifts), 4)
            messages.append(
                f"These rows differ from the training rows in {names}. The model may fail under "
                "such dataset shift."
            )
        warnings = dict.fromkeys(self.reader.warnings)
        return messages + [warning for warning in warnings if "sheet" in warning]

    def _predict_batch(self, table: Table) -> dict[str, list[Any]]:
        predictor = self._predictor
        model = predictor.model
        class_names = predictor.target.class_names
        table, X_raw, flags = predictor.extract_inputs(table, self.reader.monitor)
        decisions = model.decision_function(X_raw, self.reader.monitor)
        y_pred = model.decision_rule.predict(decisions)
        row_indices = np.arange(table.row_count)
        columns: dict[str, list[Any]] = {"prediction": y_pred.tolist()}
        if class_names:
            columns["prediction"] = [class_names[index] for index in columns["prediction"]]
            self._class_counts.update(columns["prediction"])
            strategy = model.svm.strategy
            if decisions.shape[1] == 1:
                margins = decisions[:, 0]
            elif isinstance(strategy, OneVsRest):
                margins = decisions[row_indices, y_pred]
            else:
                margins = strategy.compute_min_margins(decisions)[y_pred, row_indices]
            columns["decision value"] = margins.round(_OUTPUT_DECIMALS).tolist()
        if model.calibration:
            probabilities = model.calibration.predict_proba(decisions)
            is_binary = len(class_names) == 2
            header = f"probability of {class_names[1]}" if is_binary else "probability"
            reported_probabilities = probabilities[row_indices, 1 if is_binary else y_pred]
            columns[header] = reported_probabilities.round(_OUTPUT_DECIMALS).tolist()
        self._record_labeled_rows(table, X_raw, y_pred)
        self._update_reservoir(X_raw)
        self.flagged_row_count += len(flags)
        columns["flags"] = [""] * table.row_count
        for row_index, row_flags in flags.items():
            columns["flags"][row_index] = "; ".join(row_flags)
        return columns

    def _record_labeled_rows(self, table: Table, X_raw: FeatureMatrix, y_pred: Array) -> None:
        predictor = self._predictor
        target = predictor.target
        if not (target.name and table.find_column(target.name)):
            return
        weight_name = predictor.reference_table.weight_column
        weight_column = table.find_column(weight_name) if weight_name else None
        y_true = target.encode_values(table)
        weights = weight_column.values if weight_column else np.ones(table.row_count)
        labeled_mask = ~np.isnan(y_true) & (weights > 0)
        self._labeled_batches.append(np.array([y_true, y_pred, weights])[:, labeled_mask])
        samples = Samples(
            X_raw=X_raw, y=y_true, weights=weights, row_indices=np.arange(table.row_count)
        )
        hashes = hash_rows(samples)[labeled_mask]
        positions = np.searchsorted(predictor.training_row_hashes, hashes)
        duplicate_mask = predictor.training_row_hashes.take(positions, mode="clip") == hashes
        self._training_duplicate_count += int(np.sum(duplicate_mask))

    def _update_reservoir(self, X_raw: FeatureMatrix) -> None:
        keys = np.random.default_rng(self.row_count).random(X_raw.shape[0])
        if self._reservoir:
            X_previous, previous_keys = self._reservoir
            stack_rows = np.vstack if isinstance(X_raw, np.ndarray) else vstack
            X_raw = stack_rows((X_previous, X_raw))
            keys = np.append(previous_keys, keys)
        row_indices = np.argsort(keys)[: compute_reference_sample_size(X_raw)]
        self._reservoir = (X_raw[row_indices], keys[row_indices])

    def _format_score_messages(self) -> list[str]:
        predictor = self._predictor
        class_names = predictor.target.class_names
        y_true, y_pred, weights = np.hstack([np.empty((3, 0)), *self._labeled_batches])
        if y_true.size == 0:
            return []
        if class_names:
            y_true = y_true.astype(np.intp)
            y_pred = y_pred.astype(np.intp)
            if (y_true == len(class_names)).all():
                return [
                    f"There is no score, as no value in '{predictor.target.name}' is one of "
                    f"{format_name_list(class_names)}. Spell them as in the training file."
                ]
        estimate = predictor.metric.estimate_error(
            y_true, y_pred, weights, predictor.dummy_prediction, ""
        )
        label = f"On the {pluralize(y_true.size, 'row')} with a known target"
        duplicate_count = self._training_duplicate_count
        if duplicate_count == y_true.size:
            label += " (a training error, as the model learnt from these)"
        elif 10 * duplicate_count > y_true.size:
            label += f" (in part a training error: {duplicate_count:,} are also training rows)"
        return [format_estimate_sentence(estimate, class_names, label)]


def _build_input_columns(predictor: Predictor) -> list[Column]:
    """Build placeholder columns, of the sparse types where shift detection depends on that."""
    reference_table = predictor.reference_table
    if reference_table.omits_zeros and predictor.reference_samples.is_sparse:
        return [SparseColumn(name, None, 0) for name, _ in predictor.input_keys]
    return [
        WordColumn(word, name, None, 0) if word else reference_table.get_column(name)
        for name, word in predictor.input_keys
    ]
