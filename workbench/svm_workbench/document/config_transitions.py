"""Pure functions that decide which options and parameter values remain valid after an edit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from svm_engine.config.analysis_config import ANALYTIC_PARAMETERS, AnalysisConfig, ColumnRoles
from svm_engine.config.hyperparameters import InitialParams
from svm_engine.config.model_specs import MODELS, get_applicable_parameters
from svm_engine.config.parameters import PARAMETERS
from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.data.role_inference import get_task
from svm_engine.data.row_edits import TableEdits
from svm_engine.data.table import Table

if TYPE_CHECKING:
    from svm_engine.pipeline.training_context import TrainingContext

# Config fields that leave the scale of the decision values, and so a manual threshold, valid.
_THRESHOLD_PRESERVING_FIELDS = {
    "threshold",
    "validation_folds",
    "holdout_fraction",
    "repeat_count",
    "seed",
    "search_ranges",
    "search_folds",
}
# Parameters of a model, such as C, as opposed to those of a kernel.
_MODEL_PARAMETER_NAMES = {
    name for model_spec in MODELS.values() for name in model_spec.parameter_names
}
_MIN_POSITIVE_ROW_COUNT = 2


def adapt_config_to_target(
    old_config: AnalysisConfig, roles: ColumnRoles, task: str
) -> AnalysisConfig:
    """Return the config for a new target, without the options that depended on the old one.

    Parameters
    ----------
    old_config : AnalysisConfig
        The config before the change.
    roles : ColumnRoles
        The roles with the new target.
    task : str
        The task of `roles`. If it differs from the old one, the model options are reset too.

    Returns
    -------
    AnalysisConfig
        The config with `roles`.
    """
    if task == old_config.model_spec.task:
        # Regression search ranges are in the units of the old target.
        search_ranges = old_config.search_ranges if task == "classification" else ()
        return replace(
            old_config,
            roles=roles,
            metric=None,
            class_costs=(),
            class_priors=(),
            search_ranges=search_ranges,
            use_analytic_params=False,
            threshold=None,
        )
    config = AnalysisConfig(
        roles=roles,
        scale=old_config.scale,
        search_folds=old_config.search_folds,
        validation_folds=old_config.validation_folds,
        holdout_fraction=old_config.holdout_fraction,
        repeat_count=old_config.repeat_count,
        seed=old_config.seed,
        preprocessing=old_config.preprocessing,
    )
    feature_selection = None if task == "novelty" else old_config.feature_selection
    return replace(config, feature_selection=feature_selection).resolve_model(task)


def apply_config_changes(old_config: AnalysisConfig, changes: Mapping[str, Any]) -> AnalysisConfig:
    """Apply `changes`, keyed by field name, and reset the options that they invalidate."""
    model = changes.get("model")
    base_config = _adapt_config_to_model(old_config, model) if model else old_config
    new_config = replace(base_config, **changes)
    if _get_target_merges(old_config) != _get_target_merges(new_config):
        # Merging renames the classes, which invalidates every option that names one.
        roles = replace(new_config.roles, positive_class=None, normal_class=None)
        return replace(new_config, roles=roles, class_costs=(), class_priors=(), threshold=None)
    if isinstance(new_config.threshold, float) and changes.keys() - _THRESHOLD_PRESERVING_FIELDS:
        return replace(new_config, threshold=None)
    return new_config


def adapt_config_to_table(
    config: AnalysisConfig, old_table: Table, new_table: Table, target: str
) -> AnalysisConfig:
    """Return the config for a table that was read again with other file options.

    Both tables must have the same column names. If the type or the values of the column `target`
    changed, it is treated as a new target.
    """
    preprocessing = _adapt_preprocessing_to_table(config.preprocessing, old_table, new_table)
    config = replace(config, preprocessing=preprocessing)
    old_column = old_table.get_column(target)
    new_column = new_table.get_column(target)
    has_same_type = old_column.column_type == new_column.column_type
    if (
        has_same_type
        and old_column.levels == new_column.levels
        and old_column.distinct_count == new_column.distinct_count
    ):
        return config
    task = config.roles.task if has_same_type or config.roles.target is None else None
    roles = replace(config.roles, task=task, positive_class=None, normal_class=None)
    return adapt_config_to_target(config, roles, get_task(new_table, roles))


def update_initial_params(
    old_config: AnalysisConfig, new_config: AnalysisConfig, initial_params: InitialParams
) -> InitialParams | None:
    """Drop the parameter values that a config change invalidates.

    Parameters
    ----------
    old_config, new_config : AnalysisConfig
        The config before and after the change.
    initial_params : InitialParams
        The kernel and parameter values of the displayed model.

    Returns
    -------
    InitialParams or None
        The values that the next default parameters keep, or None if the displayed model's
        parameters remain valid.
    """
    invalid_names = set[str]()
    if (
        old_config.scale != new_config.scale
        or old_config.feature_selection != new_config.feature_selection
        or initial_params.kernel not in new_config.candidate_kernels
    ):
        invalid_names |= PARAMETERS.keys() - _MODEL_PARAMETER_NAMES
    if old_config.model != new_config.model:
        invalid_names |= _find_incompatible_parameters(
            old_config.model_spec.name, new_config.model_spec.name
        )
    if old_config.roles.weight != new_config.roles.weight:
        invalid_names |= {"C"}
    if new_config.use_analytic_params and (
        not old_config.use_analytic_params
        or _get_preprocessing_key(old_config) != _get_preprocessing_key(new_config)
    ):
        invalid_names |= set(ANALYTIC_PARAMETERS)
    if not invalid_names:
        return None
    valid_values = tuple(
        (name, value) for name, value in initial_params.values if name not in invalid_names
    )
    return replace(initial_params, values=valid_values)


def freeze_inferred_roles(
    roles: ColumnRoles, context: TrainingContext, table: Table
) -> ColumnRoles:
    """Make the inferred task and positive or normal class explicit, so row edits keep them.

    Parameters
    ----------
    roles : ColumnRoles
        The current roles.
    context : TrainingContext
        The context from before the edit, which holds the inferred values.
    table : Table
        The edited training table.

    Returns
    -------
    ColumnRoles
        The roles with the inferred values. The positive class is reset if too few of its rows
        remain.
    """
    dataset = context.dataset
    samples = context.training_data.samples
    roles = replace(roles, task=dataset.task)
    if dataset.task == "novelty":
        return replace(roles, normal_class=dataset.class_names[0] if roles.target else None)
    if dataset.task == "regression":
        return roles
    if len(dataset.class_names) < table.get_column(roles.target or "").distinct_count:
        return roles  # The edit may restore a class that `dataset` lacks.
    positive_row_indices = samples.row_indices[samples.y == len(dataset.class_names) - 1]
    excluded_indices = TableEdits.from_table(table).excluded_indices
    remaining_mask = np.isin(positive_row_indices, excluded_indices, invert=True, kind="table")
    has_enough_rows = remaining_mask.sum() >= _MIN_POSITIVE_ROW_COUNT
    return replace(roles, positive_class=dataset.class_names[-1] if has_enough_rows else None)


def is_view_compatible(
    old_config: AnalysisConfig, old_table: Table, new_config: AnalysisConfig, new_table: Table
) -> bool:
    """Return whether a zoom or slice of the old state's plot is valid for the new state."""
    old_original = TableEdits.from_table(old_table).original_table
    new_original = TableEdits.from_table(new_table).original_table
    return old_original is new_original and _get_view_key(old_config) == _get_view_key(new_config)


def _adapt_config_to_model(config: AnalysisConfig, model: str) -> AnalysisConfig:
    invalid_names = _find_incompatible_parameters(config.model_spec.name, model)
    search_ranges = tuple(
        (name, low, high) for name, low, high in config.search_ranges if name not in invalid_names
    )
    return replace(config, model=model, use_analytic_params=False, search_ranges=search_ranges)


def _adapt_preprocessing_to_table(
    preprocessing: PreprocessingConfig, old_table: Table, new_table: Table
) -> PreprocessingConfig:
    """Drop the bins and merges of columns whose type or categories changed."""

    def is_unchanged(name: str) -> bool:
        old_column = old_table.get_column(name)
        new_column = new_table.get_column(name)
        if old_column.column_type != new_column.column_type:
            return False
        return new_column.column_type != "category" or old_column.levels == new_column.levels

    bins = tuple((name, binning) for name, binning in preprocessing.bins if is_unchanged(name))
    category_merges = tuple(
        (name, categories)
        for name, categories in preprocessing.category_merges
        if is_unchanged(name)
    )
    return replace(preprocessing, bins=bins, category_merges=category_merges)


def _get_target_merges(config: AnalysisConfig) -> list[tuple[str, ...]]:
    return [
        categories
        for name, categories in config.preprocessing.category_merges
        if name == config.roles.target
    ]


def _get_preprocessing_key(config: AnalysisConfig) -> tuple[object, ...]:
    return config.roles, config.scale, config.preprocessing, config.feature_selection


def _get_view_key(config: AnalysisConfig) -> tuple[object, ...]:
    roles = replace(config.roles, task=None, positive_class=None, normal_class=None)
    return (
        config.model_spec.task,
        config.strategy,
        _get_preprocessing_key(replace(config, roles=roles)),
    )


def _find_incompatible_parameters(old_model: str, new_model: str) -> set[str]:
    """Return the names of the model parameters that the two models do not declare identically."""
    old_parameters = set(get_applicable_parameters(old_model, "linear"))
    new_parameters = set(get_applicable_parameters(new_model, "linear"))
    return _MODEL_PARAMETER_NAMES - {
        parameter.name for parameter in old_parameters & new_parameters
    }
