"""Converters for the options of an analysis and for hyperparameters."""

from collections.abc import Container

from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.model_specs import MODELS
from svm_engine.config.parameters import (
    KERNELS,
    MULTICLASS_STRATEGIES,
    PARAMETERS,
    SCALING_METHODS,
    SCORING_METRICS,
    TASKS,
)
from svm_engine.config.preprocessing_config import RANKING_METHODS, PreprocessingConfig
from svm_workbench.project_file import schema
from svm_workbench.project_file.components import parse_fields, require_known
from svm_workbench.project_file.records import RecordReader, RecordWriter
from svm_workbench.project_file.schema import Component


def encode_config(writer: RecordWriter, config: AnalysisConfig) -> schema.ConfigRecord:
    """Return the record of the options of an analysis."""
    return schema.ConfigRecord(
        column_roles=_encode_column_roles(config.roles),
        scaler=_encode_optional_choice(config.scale),
        metric=_encode_optional_choice(config.metric),
        model=_encode_optional_choice(config.model),
        kernel=_encode_optional_choice(config.kernel),
        fixed_params=config.fixed_params,
        search_ranges=config.search_ranges,
        search_fold_count=config.search_folds,
        validation_folds=config.validation_folds,
        seed=config.seed,
        multiclass_strategy=Component(type=config.strategy),
        class_costs=config.class_costs,
        class_priors=config.class_priors,
        calibrate_probabilities=config.probability,
        use_analytic_params=config.use_analytic_params,
        preprocessing=_encode_preprocessing_config(config.preprocessing),
        feature_selection=config.feature_selection,
        holdout_fraction=config.holdout_fraction,
        repeat_count=config.repeat_count,
        threshold=config.threshold,
    )


def decode_config(reader: RecordReader, record: schema.ConfigRecord) -> AnalysisConfig:
    """Return the options of an analysis from the record."""
    return AnalysisConfig(
        roles=_decode_column_roles(record.column_roles),
        scale=_decode_optional_choice(record.scaler, "scaler", SCALING_METHODS),
        metric=_decode_optional_choice(record.metric, "metric", SCORING_METRICS),
        model=_decode_optional_choice(record.model, "model", MODELS),
        kernel=_decode_optional_choice(record.kernel, "kernel", KERNELS),
        fixed_params=tuple(
            (_require_parameter(name), value) for name, value in record.fixed_params
        ),
        search_ranges=tuple(
            (_require_parameter(name), low, high) for name, low, high in record.search_ranges
        ),
        search_folds=record.search_fold_count,
        validation_folds=record.validation_folds,
        seed=record.seed,
        strategy=decode_choice(
            record.multiclass_strategy, "multiclass strategy", MULTICLASS_STRATEGIES
        ),
        class_costs=record.class_costs,
        class_priors=record.class_priors,
        probability=record.calibrate_probabilities,
        use_analytic_params=record.use_analytic_params,
        preprocessing=_decode_preprocessing_config(record.preprocessing),
        feature_selection=record.feature_selection,
        holdout_fraction=record.holdout_fraction,
        repeat_count=record.repeat_count,
        threshold=record.threshold,
    )


def encode_hyperparameters(
    writer: RecordWriter, params: Hyperparameters
) -> schema.HyperparametersRecord:
    """Return the record of a model type, a kernel type and their parameter values."""
    kernel_params = dict(params.kernel_values)
    model_params = {name: value for name, value in params.values if name not in kernel_params}
    return schema.HyperparametersRecord(
        model=Component(type=params.model, params=model_params),
        kernel=Component(type=params.kernel, params=kernel_params),
        selected_feature_count=params.selected_feature_count,
    )


def decode_hyperparameters(
    reader: RecordReader, record: schema.HyperparametersRecord
) -> Hyperparameters:
    """Return a model type, a kernel type and their parameter values from the record."""
    model = require_known("model", record.model.type, MODELS)
    kernel = require_known("kernel", record.kernel.type, KERNELS)
    values = tuple(
        (_require_parameter(name), _require_number(value))
        for name, value in (record.model.params | record.kernel.params).items()
    )
    return Hyperparameters(
        model=model,
        kernel=kernel,
        values=values,
        selected_feature_count=record.selected_feature_count,
    )


def decode_choice(component: Component, category: str, known_keys: Container[str]) -> str:
    """Return the key of a component that has no parameters.

    Parameters
    ----------
    component : Component
        The stored choice.
    category : str
        What the key names, for the error message: "kernel", "model", and so on.
    known_keys : container of str
        The keys that this release has.

    Returns
    -------
    str
        One of `known_keys`.
    """
    require_known(category, component.type, known_keys)
    parse_fields(component.params, schema.Fields)
    return component.type


def _encode_optional_choice(key: str | None) -> Component | None:
    return None if key is None else Component(type=key)


def _decode_optional_choice(
    component: Component | None, category: str, known_keys: Container[str]
) -> str | None:
    return None if component is None else decode_choice(component, category, known_keys)


def _require_parameter(name: str) -> str:
    return require_known("parameter", name, PARAMETERS)


def _encode_column_roles(roles: ColumnRoles) -> schema.ColumnRolesFields:
    return schema.ColumnRolesFields(
        target_column=roles.target,
        positive_class=roles.positive_class,
        ignored_columns=roles.ignored_columns,
        included_columns=roles.included_columns,
        task=roles.task,
        normal_class=roles.normal_class,
        weight_column=roles.weight,
        group_column=roles.group,
        rule_column=roles.rule,
        time_column=roles.time,
        time_gap=roles.time_gap,
    )


def _decode_column_roles(fields: schema.ColumnRolesFields) -> ColumnRoles:
    return ColumnRoles(
        target=fields.target_column,
        positive_class=fields.positive_class,
        ignored_columns=fields.ignored_columns,
        included_columns=fields.included_columns,
        task=fields.task and require_known("task", fields.task, TASKS),
        normal_class=fields.normal_class,
        weight=fields.weight_column,
        group=fields.group_column,
        rule=fields.rule_column,
        time=fields.time_column,
        time_gap=fields.time_gap,
    )


def _encode_preprocessing_config(config: PreprocessingConfig) -> schema.PreprocessingConfigFields:
    return schema.PreprocessingConfigFields(
        drop_missing=config.drop_missing,
        min_category_count=config.min_category_count,
        bins=config.bins,
        category_merges=config.category_merges,
        ranking=Component(type=config.ranking_method),
        forced_columns=config.always_included,
    )


def _decode_preprocessing_config(fields: schema.PreprocessingConfigFields) -> PreprocessingConfig:
    return PreprocessingConfig(
        drop_missing=fields.drop_missing,
        min_category_count=fields.min_category_count,
        bins=fields.bins,
        category_merges=fields.category_merges,
        ranking_method=decode_choice(fields.ranking, "ranking", RANKING_METHODS),
        always_included=fields.forced_columns,
    )


def _require_number(value: object) -> float:
    if not isinstance(value, int | float):
        raise TypeError(f"A hyperparameter's value must be a number, not {value!r}.")
    return value
