"""Which options and hyperparameters remain valid after an edit."""

from dataclasses import replace

import numpy as np
import pytest

from svm_engine.config.analysis_config import MIN_COST_THRESHOLD, AnalysisConfig, ColumnRoles
from svm_engine.config.hyperparameters import InitialParams
from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.data.row_edits import TableEdits
from svm_engine.data.table import Column, DataSplits, Table
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_workbench.document.config_transitions import (
    adapt_config_to_table,
    adapt_config_to_target,
    freeze_inferred_roles,
    is_view_compatible,
    update_initial_params,
)
from svm_workbench.document.document import Document
from tests.workbench.document.support import EDITED_TABLE, RANGES, ROW_COUNT, TABLE, make_table

CLASSIFICATION = AnalysisConfig(ColumnRoles("y"), model="c-svc")
REGRESSION = AnalysisConfig(ColumnRoles("x1"), model="epsilon-svr")
COSTS = (("1", 2.0),)
PRIORS = (("1", 0.2),)
INITIAL_PARAMS = InitialParams("rbf", (("C", 3), ("gamma", 0.7)))
REGRESSION_HINT = InitialParams("rbf", (("C", 3), ("epsilon", 0.1), ("gamma", 0.7)))


def replace_column(table: Table, column: Column) -> Table:
    columns = tuple(column if old.name == column.name else old for old in table.columns)
    return replace(table, columns=columns)


def make_categorical_column(name, levels) -> Column:
    return Column(name, "category", np.arange(ROW_COUNT) % float(len(levels)), levels=levels)


def get_roles_after_row_edit(roles: ColumnRoles, edited_table: Table = EDITED_TABLE) -> ColumnRoles:
    return freeze_inferred_roles(
        roles,
        AnalysisPipeline().build_context(DataSplits(TABLE), AnalysisConfig(roles)),
        edited_table,
    )


# A new target


def test_new_classification_target_resets_class_specific_options():
    general = replace(CLASSIFICATION, model="nu-svc", kernel="poly", search_ranges=RANGES, seed=3)
    old = replace(general, class_costs=COSTS, class_priors=PRIORS, threshold=0.5)
    expected = replace(general, roles=ColumnRoles("z"))
    assert adapt_config_to_target(old, ColumnRoles("z"), "classification") == expected


def test_new_target_resets_the_metric():
    old = replace(CLASSIFICATION, metric="error")
    assert adapt_config_to_target(old, ColumnRoles("z"), "classification").metric is None


def test_new_regression_target_resets_options_in_target_units():
    old = replace(REGRESSION, kernel="rbf", search_ranges=RANGES, use_analytic_params=True)
    expected = replace(REGRESSION, roles=ColumnRoles("x2"), kernel="rbf")
    assert adapt_config_to_target(old, ColumnRoles("x2"), "regression") == expected


@pytest.mark.parametrize(
    "general",
    [
        replace(
            CLASSIFICATION,
            scale="standard",
            preprocessing=PreprocessingConfig(drop_missing=True),
            feature_selection=2,
        ),
        replace(CLASSIFICATION, search_folds=3, validation_folds=4, repeat_count=2, seed=3),
        replace(CLASSIFICATION, holdout_fraction=0.3),
    ],
    ids=["preprocessing", "folds", "holdout"],
)
def test_new_task_keeps_only_task_independent_options(general: AnalysisConfig):
    old = replace(general, kernel="poly", search_ranges=RANGES, probability=True, class_costs=COSTS)
    expected = replace(general, roles=ColumnRoles("x1"), model="epsilon-svr")
    assert adapt_config_to_target(old, ColumnRoles("x1"), "regression") == expected


def test_novelty_detection_disables_feature_selection():
    old = replace(CLASSIFICATION, feature_selection=2)
    assert adapt_config_to_target(old, ColumnRoles(None), "novelty") == AnalysisConfig(
        ColumnRoles(None), model="one-class"
    )


# An edited option


@pytest.mark.parametrize(
    ("edit", "expected_threshold"),
    [
        pytest.param(lambda document: document.edit_config(validation_folds=4), 0.5, id="folds"),
        pytest.param(
            lambda document: document.edit_config(holdout_fraction=0.3), 0.5, id="holdout"
        ),
        pytest.param(lambda document: document.edit_config(repeat_count=2), 0.5, id="repeats"),
        pytest.param(lambda document: document.edit_config(seed=1), 0.5, id="seed"),
        pytest.param(lambda document: document.edit_config(search_ranges=RANGES), 0.5, id="ranges"),
        pytest.param(lambda document: document.edit_config(search_folds=3), 0.5, id="search-folds"),
        pytest.param(lambda document: document.edit_config(threshold=0.2), 0.2, id="threshold"),
        pytest.param(lambda document: document.edit_config(kernel="poly"), None, id="kernel"),
        pytest.param(lambda document: document.edit_config(scale="standard"), None, id="scaler"),
        pytest.param(
            lambda document: document.edit_config(probability=True), None, id="probability"
        ),
    ],
)
def test_manual_threshold_is_reset_if_the_score_scale_changes(
    document: Document, edit, expected_threshold
):
    document.set_threshold(0.5)
    edit(document)
    assert document.config.threshold == expected_threshold


def test_tuned_threshold_is_kept_if_the_score_scale_changes(document: Document):
    document.edit_config(threshold=MIN_COST_THRESHOLD)
    document.edit_config(kernel="poly")
    assert document.config.threshold == MIN_COST_THRESHOLD


def test_merging_target_classes_resets_options_that_name_a_class(document: Document):
    roles = ColumnRoles("y", positive_class="1", normal_class="0")
    document.edit_config(
        roles=roles, class_costs=COSTS, class_priors=PRIORS, threshold=MIN_COST_THRESHOLD
    )
    preprocessing = PreprocessingConfig(category_merges=(("y", ("0", "1")),))
    document.edit_config(preprocessing=preprocessing)
    assert document.config == replace(CLASSIFICATION, preprocessing=preprocessing)


def test_merging_feature_categories_keeps_the_class_costs(document: Document):
    document.edit_config(class_costs=COSTS)
    document.edit_config(preprocessing=PreprocessingConfig(category_merges=(("z", ("0", "1")),)))
    assert document.config.class_costs == COSTS


@pytest.mark.parametrize("model", ["nu-svc", "ls-svm"])
def test_new_model_drops_ranges_of_parameters_that_it_defines_differently(
    document: Document, model
):
    gamma_range = ("gamma", 0.5, 2.0)
    document.edit_config(search_ranges=(*RANGES, gamma_range))
    document.edit_config(model=model)
    assert document.config.search_ranges == (gamma_range,)


def test_new_model_keeps_shared_ranges_and_disables_analytic_parameters(document: Document):
    document.set_target("x1")
    document.edit_config(search_ranges=RANGES, use_analytic_params=True)
    document.edit_config(model="nu-svr")
    assert document.config == replace(REGRESSION, model="nu-svr", search_ranges=RANGES)


# Hyperparameters for the next fit


@pytest.mark.parametrize(
    ("new", "expected_values"),
    [
        pytest.param(replace(CLASSIFICATION, scale="standard"), {"C": 3}, id="scaler"),
        pytest.param(replace(CLASSIFICATION, feature_selection=1), {"C": 3}, id="feature-count"),
        pytest.param(replace(CLASSIFICATION, kernel="poly"), {"C": 3}, id="kernel"),
        pytest.param(replace(CLASSIFICATION, model="ls-svm"), {"gamma": 0.7}, id="model"),
        pytest.param(
            replace(CLASSIFICATION, roles=ColumnRoles("y", weight="x2")),
            {"gamma": 0.7},
            id="weights",
        ),
    ],
)
def test_edit_drops_parameters_whose_meaning_changes(new, expected_values):
    assert (
        dict(update_initial_params(CLASSIFICATION, new, INITIAL_PARAMS).values) == expected_values
    )


@pytest.mark.parametrize(
    "new",
    [
        pytest.param(replace(CLASSIFICATION, kernel="rbf"), id="current-kernel"),
        pytest.param(replace(CLASSIFICATION, validation_folds=4), id="folds"),
        pytest.param(replace(CLASSIFICATION, class_costs=COSTS), id="costs"),
    ],
)
def test_unrelated_edit_needs_no_new_parameters(new):
    assert update_initial_params(CLASSIFICATION, new, INITIAL_PARAMS) is None


def test_enabling_analytic_parameters_drops_c_and_epsilon():
    new = replace(REGRESSION, use_analytic_params=True)
    assert update_initial_params(REGRESSION, new, REGRESSION_HINT) == InitialParams(
        "rbf", (("gamma", 0.7),)
    )


def test_analytic_parameters_are_recomputed_only_if_the_data_changes():
    old = replace(REGRESSION, use_analytic_params=True)
    new = replace(old, preprocessing=PreprocessingConfig(drop_missing=True))
    assert update_initial_params(old, new, REGRESSION_HINT) == InitialParams(
        "rbf", (("gamma", 0.7),)
    )
    assert update_initial_params(old, replace(old, seed=1), REGRESSION_HINT) is None


# The same file, parsed with other options


def test_unchanged_columns_keep_the_config():
    old = replace(
        CLASSIFICATION, class_costs=COSTS, preprocessing=PreprocessingConfig(bins=(("x1", 3),))
    )
    assert adapt_config_to_table(old, TABLE, make_table(), "y") == old


def test_new_column_type_drops_the_bins_of_that_column():
    old = replace(CLASSIFICATION, preprocessing=PreprocessingConfig(bins=(("x1", 3), ("x2", 4))))
    table = replace_column(TABLE, make_categorical_column("x1", ("a", "b")))
    assert adapt_config_to_table(old, TABLE, table, "y").preprocessing.bins == (("x2", 4),)


def test_new_categories_drop_the_merges_of_that_column():
    old = replace(
        CLASSIFICATION, preprocessing=PreprocessingConfig(category_merges=(("z", ("a", "b")),))
    )
    old_table = replace_column(TABLE, make_categorical_column("z", ("a", "b", "c")))
    new_table = replace_column(TABLE, make_categorical_column("z", ("a", "c")))
    assert adapt_config_to_table(old, old_table, new_table, "y").preprocessing.category_merges == ()


def test_new_target_classes_reset_class_options_and_keep_the_task():
    old = AnalysisConfig(
        ColumnRoles("y", positive_class="1", task="classification"),
        model="c-svc",
        class_costs=COSTS,
    )
    table = replace_column(TABLE, Column("y", "number", np.arange(ROW_COUNT) / 3))
    expected = replace(CLASSIFICATION, roles=ColumnRoles("y", task="classification"))
    assert adapt_config_to_table(old, TABLE, table, "y") == expected


def test_new_target_type_infers_the_task_again():
    old = replace(REGRESSION, roles=ColumnRoles("x1", task="regression"))
    table = replace_column(TABLE, make_categorical_column("x1", ("a", "b")))
    assert adapt_config_to_table(old, TABLE, table, "x1") == AnalysisConfig(
        ColumnRoles("x1"), model="c-svc"
    )


# Edited rows


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        (ColumnRoles("y"), ColumnRoles("y", task="classification", positive_class="1")),
        (ColumnRoles("x1"), ColumnRoles("x1", task="regression")),
        (ColumnRoles(None), ColumnRoles(None, task="novelty")),
        (ColumnRoles("y", task="novelty"), ColumnRoles("y", task="novelty", normal_class="0")),
    ],
    ids=["classification", "regression", "unlabeled-novelty", "labeled-novelty"],
)
def test_row_edit_makes_inferred_roles_explicit(roles, expected):
    assert get_roles_after_row_edit(roles) == expected


@pytest.mark.parametrize(("remaining_count", "expected"), [(2, "1"), (1, None)])
def test_positive_class_needs_two_remaining_rows(remaining_count, expected):
    positive_rows = np.flatnonzero(TABLE.get_column("y").values == 1)
    table = TableEdits.from_table(TABLE).exclude_rows(positive_rows[remaining_count:]).build_table()
    assert get_roles_after_row_edit(ColumnRoles("y"), table).positive_class == expected


def test_positive_class_stays_inferred_if_the_edit_adds_a_class():
    table = TableEdits.from_table(TABLE).add_row({"x1": 0, "y": 2}).build_table()
    assert get_roles_after_row_edit(ColumnRoles("y"), table).positive_class is None


# The plot's view


@pytest.mark.parametrize(
    ("new", "new_table", "expected"),
    [
        pytest.param(replace(CLASSIFICATION, kernel="poly"), TABLE, True, id="kernel"),
        pytest.param(CLASSIFICATION, EDITED_TABLE, True, id="row-edit"),
        pytest.param(
            replace(
                CLASSIFICATION, roles=ColumnRoles("y", positive_class="1", task="classification")
            ),
            TABLE,
            True,
            id="explicit-roles",
        ),
        pytest.param(CLASSIFICATION, make_table(), False, id="table"),
        pytest.param(replace(CLASSIFICATION, roles=ColumnRoles("z")), TABLE, False, id="target"),
        pytest.param(replace(CLASSIFICATION, model="epsilon-svr"), TABLE, False, id="task"),
        pytest.param(replace(CLASSIFICATION, scale="standard"), TABLE, False, id="scaler"),
        pytest.param(replace(CLASSIFICATION, strategy="one-vs-all"), TABLE, False, id="multiclass"),
    ],
)
def test_view_is_reusable_only_for_the_same_axes(new, new_table, expected):
    assert is_view_compatible(CLASSIFICATION, TABLE, new, new_table) is expected
