"""Converters for predictions and error estimates."""

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.data.splits import TrainTestSplit
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.metrics.scoring import ErrorEstimate
from svm_engine.pipeline.result import ValidationResult
from svm_workbench.project_file import schema
from svm_workbench.project_file.converters.config import (
    decode_choice,
    decode_hyperparameters,
    encode_hyperparameters,
)
from svm_workbench.project_file.converters.metrics import METRIC_TYPES
from svm_workbench.project_file.converters.models import SOLVER_STATUS_KEYS, SOLVER_STATUSES
from svm_workbench.project_file.records import RecordReader, RecordWriter
from svm_workbench.project_file.schema import Component


def encode_validation(
    writer: RecordWriter, validation: ValidationResult
) -> schema.ValidationResultRecord:
    """Return the record of a validation result."""
    return schema.ValidationResultRecord(
        estimate=writer.add(validation.estimate, encode_estimate),
        predictions=writer.add(validation.predictions, encode_predictions),
        fold_count=validation.fold_count,
        solver_status=SOLVER_STATUS_KEYS[validation.status],
        folds=tuple(
            _encode_fold(writer, split, params) for split, params in validation.fold_params
        ),
    )


def decode_validation(
    reader: RecordReader, record: schema.ValidationResultRecord
) -> ValidationResult:
    """Return a validation result from its record."""
    return ValidationResult(
        estimate=reader.get(record.estimate, schema.ErrorEstimateRecord, decode_estimate),
        predictions=reader.get(record.predictions, schema.PredictionSetRecord, decode_predictions),
        fold_count=record.fold_count,
        status=SOLVER_STATUSES[record.solver_status],
        fold_params=tuple(_decode_fold(reader, fold) for fold in record.folds),
    )


def encode_estimate(writer: RecordWriter, estimate: ErrorEstimate) -> schema.ErrorEstimateRecord:
    """Return the record of an error estimate."""
    return schema.ErrorEstimateRecord(
        method_description=estimate.method_description,
        metric=Component(type=estimate.metric_name),
        error=estimate.error,
        confidence_interval=estimate.interval,
        baseline_error=estimate.baseline_error,
        dummy_prediction=estimate.dummy_prediction,
        has_constant_predictions=estimate.has_constant_predictions,
        unweighted_error=estimate.unweighted_error,
        class_errors=estimate.class_errors,
    )


def decode_estimate(reader: RecordReader, record: schema.ErrorEstimateRecord) -> ErrorEstimate:
    """Return an error estimate from its record."""
    return ErrorEstimate(
        method_description=record.method_description,
        metric_name=decode_choice(record.metric, "metric", METRIC_TYPES),
        error=record.error,
        interval=record.confidence_interval,
        baseline_error=record.baseline_error,
        dummy_prediction=record.dummy_prediction,
        has_constant_predictions=record.has_constant_predictions,
        unweighted_error=record.unweighted_error,
        class_errors=record.class_errors,
    )


def encode_predictions(
    writer: RecordWriter, predictions: PredictionSet
) -> schema.PredictionSetRecord:
    """Return the record of the predictions for a set of rows."""
    return schema.PredictionSetRecord(
        y_true=writer.add_array(predictions.y_true),
        sample_weight=writer.add_array(predictions.weights),
        decision_values=writer.add_array(predictions.decision_values),
        y_pred=writer.add_array(predictions.y_pred),
        scores=writer.add_array(predictions.scores),
        row_indices=writer.add_array(predictions.row_indices),
        groups=writer.add_array(predictions.groups),
        dummy_predictions=writer.add_array(predictions.dummy_predictions),
        is_pooled=predictions.is_cross_validated,
    )


def decode_predictions(reader: RecordReader, record: schema.PredictionSetRecord) -> PredictionSet:
    """Return the predictions for a set of rows from the record."""
    return PredictionSet(
        y_true=reader.get_array(record.y_true),
        weights=reader.get_array(record.sample_weight),
        decision_values=reader.get_array(record.decision_values),
        y_pred=reader.get_array(record.y_pred),
        scores=reader.get_array(record.scores),
        row_indices=reader.get_array(record.row_indices),
        groups=reader.get_array(record.groups),
        dummy_predictions=reader.get_array(record.dummy_predictions),
        is_cross_validated=record.is_pooled,
    )


def _encode_fold(
    writer: RecordWriter, split: TrainTestSplit, params: Hyperparameters
) -> schema.FoldFields:
    train_indices, test_indices = split
    return schema.FoldFields(
        train_indices=writer.add_array(train_indices),
        test_indices=writer.add_array(test_indices),
        hyperparameters=writer.add(params, encode_hyperparameters),
    )


def _decode_fold(
    reader: RecordReader, fields: schema.FoldFields
) -> tuple[TrainTestSplit, Hyperparameters]:
    split = (reader.get_array(fields.train_indices), reader.get_array(fields.test_indices))
    params = reader.get(
        fields.hyperparameters, schema.HyperparametersRecord, decode_hyperparameters
    )
    return split, params
