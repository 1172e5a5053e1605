"""Converters for fitted models."""

from functools import partial

from msgspec.structs import asdict

from svm_engine.config.model_specs import MODELS
from svm_engine.config.parameters import KERNELS
from svm_engine.core.solver_status import SolverStatus
from svm_engine.pipeline.fitted_pipeline import FittedPipeline
from svm_engine.prediction.predictor import Predictor
from svm_engine.solver.kernels import Kernel
from svm_engine.svm.fitted_models import FittedSVM, InstanceBasedModel
from svm_engine.svm.multiclass import (
    DecisionDAG,
    MulticlassStrategy,
    OneClassStrategy,
    OneVsOne,
    OneVsRest,
    RegressionStrategy,
)
from svm_engine.svm.probability import Calibration
from svm_workbench.project_file import schema
from svm_workbench.project_file.components import parse_fields, require_known
from svm_workbench.project_file.converters.config import (
    decode_choice,
    decode_hyperparameters,
    encode_hyperparameters,
)
from svm_workbench.project_file.converters.data import (
    decode_samples,
    decode_table,
    decode_target,
    encode_samples,
    encode_table,
    encode_target,
)
from svm_workbench.project_file.converters.metrics import decode_metric, encode_metric
from svm_workbench.project_file.converters.preprocessing import (
    decode_preprocessor,
    encode_preprocessor,
)
from svm_workbench.project_file.records import RecordReader, RecordWriter
from svm_workbench.project_file.schema import Component

SOLVER_STATUSES: dict[schema.SolverStatus, SolverStatus] = {
    "converged": SolverStatus.CONVERGED,
    "iteration-limit": SolverStatus.ITERATION_LIMIT,
    "precision-loss": SolverStatus.PRECISION_LOSS,
    "no-margin": SolverStatus.NO_MARGIN,
    "inseparable": SolverStatus.INSEPARABLE,
}
SOLVER_STATUS_KEYS = {status: key for key, status in SOLVER_STATUSES.items()}

_STRATEGY_TYPES: dict[str, type[MulticlassStrategy]] = {
    "one-vs-one": OneVsOne,
    "one-vs-all": OneVsRest,
    "dag": DecisionDAG,
    "one-class": OneClassStrategy,
    "regression": RegressionStrategy,
}
_STRATEGY_KEYS = {strategy_class: key for key, strategy_class in _STRATEGY_TYPES.items()}


def encode_predictor(writer: RecordWriter, predictor: Predictor) -> schema.PredictorFields:
    """Return the fields of everything that predicting new rows needs."""
    return schema.PredictorFields(
        pipeline=writer.add(predictor.model, encode_pipeline),
        target=encode_target(predictor.target),
        reference_table=writer.add(predictor.reference_table, encode_table),
        inputs=predictor.input_keys,
        category_merges=predictor.merges,
        metric=encode_metric(predictor.metric),
        dummy_prediction=predictor.dummy_prediction,
        training_sample=encode_samples(writer, predictor.reference_samples),
        training_row_hashes=writer.add_array(predictor.training_row_hashes),
    )


def decode_predictor(reader: RecordReader, fields: schema.PredictorFields) -> Predictor:
    """Return everything that predicting new rows needs from its fields."""
    return Predictor(
        model=reader.get(fields.pipeline, schema.PipelineRecord, decode_pipeline),
        target=decode_target(fields.target),
        reference_table=reader.get(fields.reference_table, schema.TableRecord, decode_table),
        input_keys=fields.inputs,
        merges=fields.category_merges,
        metric=decode_metric(fields.metric),
        dummy_prediction=fields.dummy_prediction,
        reference_samples=decode_samples(reader, fields.training_sample),
        training_row_hashes=reader.get_array(fields.training_row_hashes),
    )


def encode_pipeline(writer: RecordWriter, pipeline: FittedPipeline) -> schema.PipelineRecord:
    """Return the record of a fitted model with its preprocessor."""
    return schema.PipelineRecord(
        hyperparameters=writer.add(pipeline.params, encode_hyperparameters),
        preprocessor=writer.add(pipeline.preprocessor, encode_preprocessor),
        fitted_model=writer.add(
            pipeline.svm, partial(_encode_fitted_model, model_type=pipeline.params.model)
        ),
        calibration=writer.add(pipeline.calibration, _encode_calibration),
        threshold=pipeline.threshold,
    )


def decode_pipeline(reader: RecordReader, record: schema.PipelineRecord) -> FittedPipeline:
    """Return a fitted model with its preprocessor from its record."""
    return FittedPipeline(
        params=reader.get(
            record.hyperparameters, schema.HyperparametersRecord, decode_hyperparameters
        ),
        preprocessor=reader.get(
            record.preprocessor, schema.PreprocessorRecord, decode_preprocessor
        ),
        svm=reader.get(record.fitted_model, schema.FittedModelRecord, _decode_fitted_model),
        calibration=reader.get(record.calibration, schema.CalibrationRecord, _decode_calibration),
        threshold=record.threshold,
    )


def _encode_fitted_model(
    writer: RecordWriter, model: FittedSVM, model_type: str
) -> schema.FittedModelRecord:
    state = schema.SVMState(
        multiclass_strategy=_encode_strategy(model.strategy),
        kernel=_encode_kernel(model.kernel),
        center=writer.add_array(model.center),
        support_indices=writer.add_array(model.support_indices),
        support_vectors=writer.add_matrix(model.support_vectors),
        support_counts=writer.add_array(model.support_counts),
        dual_coefficients=writer.add_array(model.dual_coefficients),
        intercepts=writer.add_array(model.biases),
        squared_weight_norms=writer.add_array(model.squared_norms),
        epsilons=writer.add_array(model.epsilons),
        iteration_counts=writer.add_array(model.iteration_counts),
        solver_statuses=tuple(SOLVER_STATUS_KEYS[status] for status in model.statuses),
        kernel_tolerance=model.kernel_tolerance,
    )
    if type(model) is InstanceBasedModel:
        model_type = model.model
        state = schema.InstanceBasedState(
            **asdict(state), sample_costs=writer.add_array(model.sample_costs), tol=model.tol
        )
    elif type(model) is not FittedSVM:
        raise TypeError(f"There is no converter for the model class {type(model)}.")
    return schema.FittedModelRecord(model=Component(type=model_type, state=asdict(state)))


def _decode_fitted_model(reader: RecordReader, record: schema.FittedModelRecord) -> FittedSVM:
    model_type = decode_choice(record.model, "model", MODELS)
    if MODELS[model_type].is_instance_based:
        state = parse_fields(record.model.state, schema.InstanceBasedState)
        return _decode_instance_based(reader, state, model_type)
    return _decode_svm(reader, parse_fields(record.model.state, schema.SVMState))


def _decode_svm(reader: RecordReader, state: schema.SVMState) -> FittedSVM:
    return FittedSVM(
        strategy=_decode_strategy(state.multiclass_strategy),
        kernel=_decode_kernel(state.kernel),
        center=reader.get_array(state.center),
        support_indices=reader.get_array(state.support_indices),
        support_vectors=reader.get_matrix(state.support_vectors),
        support_counts=reader.get_array(state.support_counts),
        dual_coefficients=reader.get_array(state.dual_coefficients),
        biases=reader.get_array(state.intercepts),
        squared_norms=reader.get_array(state.squared_weight_norms),
        epsilons=reader.get_array(state.epsilons),
        iteration_counts=reader.get_array(state.iteration_counts),
        statuses=tuple(SOLVER_STATUSES[key] for key in state.solver_statuses),
        kernel_tolerance=state.kernel_tolerance,
    )


def _decode_instance_based(
    reader: RecordReader, state: schema.InstanceBasedState, model_type: str
) -> InstanceBasedModel:
    return InstanceBasedModel(
        strategy=_decode_strategy(state.multiclass_strategy),
        kernel=_decode_kernel(state.kernel),
        center=reader.get_array(state.center),
        support_indices=reader.get_array(state.support_indices),
        support_vectors=reader.get_matrix(state.support_vectors),
        support_counts=reader.get_array(state.support_counts),
        dual_coefficients=reader.get_array(state.dual_coefficients),
        biases=reader.get_array(state.intercepts),
        squared_norms=reader.get_array(state.squared_weight_norms),
        epsilons=reader.get_array(state.epsilons),
        iteration_counts=reader.get_array(state.iteration_counts),
        statuses=tuple(SOLVER_STATUSES[key] for key in state.solver_statuses),
        kernel_tolerance=state.kernel_tolerance,
        model=model_type,
        sample_costs=reader.get_array(state.sample_costs),
        tol=state.tol,
    )


def _encode_kernel(kernel: Kernel) -> Component:
    params = schema.KernelParams(gamma=kernel.gamma, coef0=kernel.coef0, degree=kernel.degree)
    return Component(type=kernel.name, params=asdict(params))


def _decode_kernel(component: Component) -> Kernel:
    name = require_known("kernel", component.type, KERNELS)
    params = parse_fields(component.params, schema.KernelParams)
    return Kernel(name=name, gamma=params.gamma, coef0=params.coef0, degree=params.degree)


def _encode_strategy(strategy: MulticlassStrategy) -> Component:
    params = schema.MulticlassStrategyParams(class_count=strategy.class_count)
    return Component(type=_STRATEGY_KEYS[type(strategy)], params=asdict(params))


def _decode_strategy(component: Component) -> MulticlassStrategy:
    key = require_known("multiclass strategy", component.type, _STRATEGY_TYPES)
    params = parse_fields(component.params, schema.MulticlassStrategyParams)
    return _STRATEGY_TYPES[key](class_count=params.class_count)


def _encode_calibration(writer: RecordWriter, calibration: Calibration) -> schema.CalibrationRecord:
    return schema.CalibrationRecord(
        multiclass_strategy=_encode_strategy(calibration.strategy),
        slopes=writer.add_array(calibration.slopes),
        intercepts=writer.add_array(calibration.offsets),
        prior_ratios=writer.add_array(calibration.prior_ratios),
        class_costs=writer.add_array(calibration.class_costs),
    )


def _decode_calibration(reader: RecordReader, record: schema.CalibrationRecord) -> Calibration:
    return Calibration(
        strategy=_decode_strategy(record.multiclass_strategy),
        slopes=reader.get_array(record.slopes),
        offsets=reader.get_array(record.intercepts),
        prior_ratios=reader.get_array(record.prior_ratios),
        class_costs=reader.get_array(record.class_costs),
    )
