"""State transitions of `Document`: what each one invalidates, keeps and announces."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from svm_engine.config.analysis_config import MIN_COST_THRESHOLD, AnalysisConfig, ColumnRoles
from svm_engine.config.hyperparameters import Hyperparameters, InitialParams
from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.config.row_selection import RowSelection
from svm_engine.config.view_options import ViewOptions
from svm_engine.core.errors import InputError
from svm_engine.data.role_inference import ExclusionReason
from svm_engine.data.row_edits import TableEdits
from svm_engine.data.table import DataSplits
from svm_workbench.document.document import Document
from svm_workbench.document.project import Project
from tests.workbench.document.support import (
    ANALYSIS_TOPICS,
    COMPARISON,
    EDITED_TABLE,
    OTHER_PARAMS,
    PARAMS,
    RANGES,
    ROW_COUNT,
    TABLE,
    TABLE_TOPICS,
    TEST_TABLE,
    compute_result,
    make_table,
    open_document,
    record_topics,
    run_fit,
    run_search,
)

PROJECT_PATH = Path("analysis.svmproj")
ZOOMED_VIEW = ViewOptions(submodel_index=0, extent=(0.0, 1.0, 0.0, 1.0), show_slack=True)


def record_undo_step(document: Document):
    document.undo_stack.record_edit(
        document.current_state, lambda: document.current_state, document.restore_state
    )


def edit_roles(document: Document):
    document.edit_config(roles=ColumnRoles("y", ignored_columns=("z",)))


# Topics


@pytest.mark.parametrize(
    ("transition", "expected_topics"),
    [
        pytest.param(
            lambda document: document.open_tables(DataSplits(TEST_TABLE), ColumnRoles("y")),
            {*TABLE_TOPICS, "opened"},
            id="open",
        ),
        pytest.param(
            lambda document: document.clear_project(), {*TABLE_TOPICS, "opened"}, id="clear"
        ),
        pytest.param(
            lambda document: document.load_project(
                Project.from_snapshot(document.create_snapshot())
            ),
            {*TABLE_TOPICS, "opened"},
            id="load",
        ),
        pytest.param(
            lambda document: document.reopen_tables(DataSplits(make_table()), ColumnRoles("y")),
            TABLE_TOPICS,
            id="reopen",
        ),
        pytest.param(
            lambda document: document.restore_state(document.current_state),
            {*ANALYSIS_TOPICS, "history"},
            id="restore-same-table",
        ),
        pytest.param(
            lambda document: document.restore_state(
                replace(document.current_state, tables=DataSplits(TEST_TABLE))
            ),
            TABLE_TOPICS,
            id="restore-other-table",
        ),
        pytest.param(
            lambda document: document.replace_tables(DataSplits(TABLE, validation=TEST_TABLE)),
            {"rows", "selection", "config", "search", "result"},
            id="validation-table",
        ),
        pytest.param(
            lambda document: document.edit_rows(EDITED_TABLE),
            {"rows", "search", "history"},
            id="row-edit",
        ),
        pytest.param(
            lambda document: document.select_rows(RowSelection.from_indices(row_indices=[1])),
            {"selection"},
            id="selection",
        ),
        pytest.param(lambda document: document.set_target("z"), ANALYSIS_TOPICS, id="target"),
        pytest.param(lambda document: document.set_task("novelty"), ANALYSIS_TOPICS, id="task"),
        pytest.param(
            lambda document: document.edit_config(seed=1), ANALYSIS_TOPICS, id="config-edit"
        ),
        pytest.param(
            lambda document: document.set_params(OTHER_PARAMS), {"params"}, id="parameters"
        ),
        pytest.param(lambda document: document.set_threshold(0.5), {"result"}, id="threshold"),
        pytest.param(lambda document: document.set_error("message"), {"result"}, id="failure"),
        pytest.param(
            lambda document: document.mark_saved(PROJECT_PATH, document.create_snapshot()),
            {"edits"},
            id="save",
        ),
    ],
)
def test_transition_emits_topics(fitted_document: Document, transition, expected_topics):
    topics = record_topics(fitted_document)
    transition(fitted_document)
    assert topics == expected_topics


def test_listener_of_several_topics_is_called_once_with_the_new_state(document: Document):
    observed_seeds = []
    document.add_listener(lambda: observed_seeds.append(document.config.seed), *ANALYSIS_TOPICS)
    document.edit_config(seed=7)
    assert observed_seeds == [7]


# Opening and clearing


@pytest.mark.parametrize(
    ("target", "expected_model"), [("y", "c-svc"), ("x1", "epsilon-svr"), (None, "one-class")]
)
def test_open_selects_the_default_model_of_the_task(document: Document, target, expected_model):
    document.open_tables(DataSplits(TABLE), ColumnRoles(target))
    assert document.config.model == expected_model


@pytest.mark.parametrize(("declared_target", "expected"), [(None, True), ("y", False)])
def test_open_marks_an_undeclared_target_as_inferred(document: Document, declared_target, expected):
    document.open_tables(DataSplits(replace(TABLE, target=declared_target)), ColumnRoles("y"))
    assert document.is_target_inferred is expected


def test_open_applies_the_presets_of_an_example(document: Document):
    document.open_tables(DataSplits(TABLE), ColumnRoles("y"), "line-hard")
    assert document.example_name == "line-hard"
    assert document.config.kernel == "linear"
    assert dict(document.initial_params.values) == {"C": 4096, "gamma": 2}


def test_open_discards_the_previous_analysis(tuned_document: Document):
    record_undo_step(tuned_document)
    tuned_document.notes = "notes"
    tuned_document.path = PROJECT_PATH
    tuned_document.select_rows(RowSelection.from_indices(row_indices=[1]))
    tuned_document.open_tables(DataSplits(TEST_TABLE), ColumnRoles("y"))
    assert tuned_document.training_table is TEST_TABLE
    assert tuned_document.result is None
    assert tuned_document.params is None
    assert tuned_document.history.entries == []
    assert not tuned_document.undo_stack.undo_steps
    assert tuned_document.notes == ""
    assert tuned_document.path is None
    assert len(tuned_document.selection) == 0


def test_clear_leaves_an_empty_document(tuned_document: Document):
    tuned_document.clear_project()
    assert tuned_document.training_table is None
    assert tuned_document.result is None
    assert tuned_document.display_name == ""
    assert not tuned_document.is_modified


def test_reopen_with_the_same_columns_keeps_the_config_and_drops_results(tuned_document: Document):
    tuned_document.edit_config(seed=7)
    tuned_document.select_rows(RowSelection.from_indices(row_indices=[1]))
    config = tuned_document.config
    table = make_table()
    tuned_document.reopen_tables(DataSplits(table), ColumnRoles("z"))
    assert tuned_document.training_table is table
    assert tuned_document.config == config
    assert tuned_document.result is None
    assert tuned_document.search is None
    assert len(tuned_document.selection) == 0
    assert len(tuned_document.history.entries) == 1


def test_reopen_with_other_columns_resets_the_config(fitted_document: Document):
    fitted_document.edit_config(seed=7)
    fitted_document.reopen_tables(
        DataSplits(replace(TABLE, columns=TABLE.columns[:-1])), ColumnRoles("z")
    )
    assert fitted_document.config == AnalysisConfig(ColumnRoles("z"), model="c-svc")
    assert fitted_document.is_target_inferred
    assert fitted_document.result is None


# Results


def test_validated_result_is_added_to_the_history(document: Document):
    result = run_fit(document)
    assert document.result is result
    assert document.current_state.validation is result.validation
    assert document.history.entries == [document.history_entry]
    assert document.history_entry.estimate is result.validation.estimate


def test_unvalidated_result_is_not_added_to_the_history(document: Document):
    document.set_params(PARAMS)
    result = compute_result(document.tables, document.config.with_fixed_params(PARAMS))
    document.set_result(replace(result, validation=None))
    assert document.history_entry is None
    assert document.history.entries == []


def test_tuned_result_sets_the_best_parameters(document: Document):
    result = run_search(document)
    assert document.params == result.search.best_params
    assert document.tuned_result is result
    assert document.is_search_result
    assert document.current_state.is_tuned


def test_unvalidated_search_result_is_not_stored_as_tuned(document: Document):
    result = compute_result(document.tables, document.begin_search())
    document.set_result(replace(result, validation=None), is_tuned=True)
    assert document.params == result.search.best_params
    assert document.tuned_result is None


def test_failure_replaces_the_result_with_its_message(fitted_document: Document):
    fitted_document.set_error("message")
    assert fitted_document.result is None
    assert fitted_document.error_message == "message"
    assert fitted_document.params == PARAMS


# Parameters


def test_other_parameters_outdate_the_result_and_keep_the_search(tuned_document: Document):
    result = tuned_document.result
    tuned_document.set_params(OTHER_PARAMS)
    assert tuned_document.result is result
    assert tuned_document.is_outdated
    assert tuned_document.current_state.validation is None
    assert tuned_document.search is result.search
    assert tuned_document.tuned_result is result


def test_returning_to_the_fitted_parameters_revalidates_the_result(fitted_document: Document):
    fitted_document.set_params(OTHER_PARAMS)
    fitted_document.set_params(PARAMS)
    assert not fitted_document.is_outdated
    assert fitted_document.current_state.validation is fitted_document.result.validation


@pytest.mark.parametrize(
    ("parameter", "expected"), [("C", False), ("epsilon", False), ("gamma", True)]
)
def test_only_c_and_epsilon_disable_analytic_parameters(document: Document, parameter, expected):
    params = Hyperparameters.from_values("epsilon-svr", "rbf", {})
    document.set_target("x1")
    document.set_params(params)
    document.edit_config(use_analytic_params=True)
    document.params = params
    document.set_params(params.with_values({parameter: 9}))
    assert document.config.use_analytic_params is expected


# Config edits


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(edit_roles, id="roles"),
        pytest.param(lambda document: document.edit_config(scale="standard"), id="scaler"),
        pytest.param(lambda document: document.edit_config(metric="error"), id="metric"),
        pytest.param(lambda document: document.edit_config(class_costs=(("1", 2.0),)), id="costs"),
        pytest.param(
            lambda document: document.edit_config(class_priors=(("1", 0.2),)), id="priors"
        ),
        pytest.param(lambda document: document.edit_config(strategy="one-vs-all"), id="multiclass"),
        pytest.param(
            lambda document: document.edit_config(
                preprocessing=PreprocessingConfig(drop_missing=True)
            ),
            id="preprocessing",
        ),
    ],
)
def test_edit_of_the_learning_problem_drops_all_results(tuned_document: Document, edit):
    tuned_document.comparison = COMPARISON
    tuned_document.view = ZOOMED_VIEW
    edit(tuned_document)
    assert tuned_document.result is None
    assert tuned_document.tuned_result is None
    assert tuned_document.context is None
    assert tuned_document.search is None
    assert tuned_document.default_search_ranges == {}
    assert tuned_document.comparison is None
    assert tuned_document.view.extent is None
    assert len(tuned_document.history.entries) == 1


@pytest.mark.parametrize(
    ("edit", "expected_index"),
    [
        pytest.param(edit_roles, -1, id="roles"),
        pytest.param(
            lambda document: document.edit_config(strategy="one-vs-all"), -1, id="multiclass"
        ),
        pytest.param(
            lambda document: document.edit_config(
                preprocessing=PreprocessingConfig(drop_missing=True)
            ),
            -1,
            id="preprocessing",
        ),
        pytest.param(lambda document: document.edit_config(scale="standard"), 0, id="scaler"),
    ],
)
def test_edit_that_can_change_the_classes_resets_the_class_pair(
    document: Document, edit, expected_index
):
    document.view = ZOOMED_VIEW
    edit(document)
    assert document.view.submodel_index == expected_index


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda document: document.edit_config(model="nu-svc"), id="model"),
        pytest.param(lambda document: document.edit_config(kernel="poly"), id="kernel"),
        pytest.param(
            lambda document: document.edit_config(feature_selection=1), id="feature-count"
        ),
    ],
)
def test_edit_of_the_search_space_drops_the_search(tuned_document: Document, edit):
    result = tuned_document.result
    edit(tuned_document)
    assert tuned_document.search is None
    assert tuned_document.default_search_ranges == {}
    assert tuned_document.tuned_result is None
    assert tuned_document.params is None
    assert tuned_document.result is result
    assert tuned_document.is_outdated


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda document: document.edit_config(validation_folds=4), id="folds"),
        pytest.param(lambda document: document.edit_config(holdout_fraction=0.3), id="holdout"),
        pytest.param(lambda document: document.edit_config(repeat_count=2), id="repeats"),
        pytest.param(lambda document: document.edit_config(seed=1), id="seed"),
    ],
)
def test_edit_of_the_validation_invalidates_only_the_estimates(tuned_document: Document, edit):
    result = tuned_document.result
    tuned_document.comparison = COMPARISON
    edit(tuned_document)
    assert tuned_document.current_state.validation is None
    assert tuned_document.comparison is None
    assert tuned_document.result is result
    assert tuned_document.search is result.search
    assert tuned_document.context is result.context
    assert tuned_document.params == result.search.best_params


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda document: document.edit_config(search_ranges=RANGES), id="ranges"),
        pytest.param(lambda document: document.edit_config(search_folds=3), id="search-folds"),
    ],
)
def test_edit_of_search_options_keeps_the_result_valid(tuned_document: Document, edit):
    result = tuned_document.result
    edit(tuned_document)
    assert tuned_document.current_state.validation is result.validation
    assert tuned_document.search is result.search


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        pytest.param(lambda document: document.edit_config(kernel="poly"), COMPARISON, id="kernel"),
        pytest.param(
            lambda document: document.edit_config(search_ranges=RANGES), COMPARISON, id="ranges"
        ),
        pytest.param(lambda document: document.edit_config(model="nu-svc"), None, id="model"),
        pytest.param(
            lambda document: document.edit_config(search_folds=3), None, id="search-folds"
        ),
    ],
)
def test_edit_keeps_the_comparison_only_if_it_is_unaffected(document: Document, edit, expected):
    document.comparison = COMPARISON
    edit(document)
    assert document.comparison is expected


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda document: document.edit_config(model="nu-svc"), id="model"),
        pytest.param(lambda document: document.edit_config(probability=True), id="probability"),
        pytest.param(
            lambda document: document.edit_config(threshold=MIN_COST_THRESHOLD),
            id="tuned-threshold",
        ),
    ],
)
def test_edit_of_the_fit_procedure_drops_the_context(fitted_document: Document, edit):
    edit(fitted_document)
    assert fitted_document.context is None
    assert fitted_document.current_state.validation is None


def test_enabling_probabilities_keeps_the_search_and_parameters(tuned_document: Document):
    search = tuned_document.search
    tuned_document.edit_config(probability=True)
    assert tuned_document.search is search
    assert tuned_document.params == search.best_params


def test_edit_to_an_equal_value_keeps_the_results(tuned_document: Document):
    result = tuned_document.result
    tuned_document.edit_config(roles=ColumnRoles("y"))
    assert tuned_document.result is result
    assert tuned_document.search is result.search


def test_edit_passes_the_remaining_parameters_to_the_next_fit(fitted_document: Document):
    fitted_document.edit_config(scale="standard")
    assert fitted_document.params is None
    assert fitted_document.initial_params == InitialParams("rbf", (("C", 3),))


def test_automatic_kernel_does_not_retry_a_failed_kernel(fitted_document: Document):
    fitted_document.edit_config(kernel="rbf")
    fitted_document.set_error("message")
    fitted_document.edit_config(kernel=None)
    assert fitted_document.params is None
    assert fitted_document.initial_params.kernel == ""


def test_invalid_edit_changes_nothing(tuned_document: Document):
    state = tuned_document.current_state
    topics = record_topics(tuned_document)
    with pytest.raises(InputError):
        tuned_document.edit_config(validation_folds=1)
    assert tuned_document.config is state.config
    assert tuned_document.current_state.validation is state.validation
    assert topics == set()


# Target and task


def test_new_target_resets_the_analysis_and_keeps_the_history(tuned_document: Document):
    tuned_document.comparison = COMPARISON
    tuned_document.view = ZOOMED_VIEW
    tuned_document.set_target("x1")
    assert tuned_document.config.roles.target == "x1"
    assert tuned_document.config.model == "epsilon-svr"
    assert tuned_document.result is None
    assert tuned_document.params is None
    assert tuned_document.search is None
    assert tuned_document.comparison is None
    assert tuned_document.view == ViewOptions()
    assert len(tuned_document.history.entries) == 1


def test_choosing_a_target_confirms_it(document: Document):
    document.set_target("y")
    assert not document.is_target_inferred


def test_leaving_novelty_detection_restores_the_last_target(document: Document):
    document.set_target("x1")
    document.set_task("novelty")
    assert document.config.roles.target is None
    document.set_task("regression")
    assert document.config.roles.target == "x1"


def test_column_role_reflects_the_screening_result(document: Document):
    assert document.get_column_role("x1") == "input"
    document.exclusion_reasons = {"x1": ExclusionReason("is constant")}
    assert document.get_column_role("x1") == "ignored"


# Tables and rows


def test_validation_table_drops_the_results_and_keeps_the_parameters(tuned_document: Document):
    params = tuned_document.params
    tuned_document.select_rows(RowSelection.from_indices(row_indices=[1]))
    tuned_document.replace_tables(DataSplits(TABLE, validation=TEST_TABLE))
    assert tuned_document.tables.validation is TEST_TABLE
    assert tuned_document.result is None
    assert tuned_document.search is None
    assert len(tuned_document.selection) == 0
    assert tuned_document.params == params


def test_row_edit_keeps_the_model_without_its_estimate(tuned_document: Document):
    result = tuned_document.result
    tuned_document.comparison = COMPARISON
    tuned_document.edit_rows(EDITED_TABLE)
    assert tuned_document.training_table is EDITED_TABLE
    assert tuned_document.result.final_fit is result.final_fit
    assert tuned_document.is_outdated
    assert tuned_document.result.validation is None
    assert not tuned_document.is_search_result
    assert tuned_document.search is None
    assert tuned_document.tuned_result is None
    assert tuned_document.comparison is None


def test_row_edit_fixes_the_inferred_task_and_positive_class(fitted_document: Document):
    fitted_document.edit_rows(EDITED_TABLE)
    assert fitted_document.config.roles == ColumnRoles(
        "y", positive_class="1", task="classification"
    )


def test_row_edit_deselects_rows_that_no_longer_exist(document: Document):
    document.edit_rows(TableEdits.from_table(TABLE).add_row({"x1": 0, "y": 1}).build_table())
    document.select_rows(RowSelection.from_indices(row_indices=[3, ROW_COUNT]))
    document.edit_rows(TABLE)
    assert document.selection.row_indices.tolist() == [3]


def test_selection_is_replaced_by_default(document: Document):
    document.select_rows(RowSelection.from_indices(row_indices=[1]))
    document.select_rows(RowSelection.from_indices(row_indices=[2]))
    assert document.selection.row_indices.tolist() == [2]


@pytest.mark.parametrize(("row", "expected_rows"), [(3, [1, 2, 3]), (2, [1])])
def test_additive_selection_toggles_rows(document: Document, row, expected_rows):
    document.select_rows(RowSelection.from_indices(row_indices=[1, 2]))
    document.select_rows(RowSelection.from_indices(row_indices=[row]), toggle=True)
    assert document.selection.row_indices.tolist() == expected_rows


# Threshold


def test_manual_threshold_changes_predictions_without_a_refit(fitted_document: Document):
    base_result = fitted_document.base_result
    fitted_document.set_threshold(0.5)
    predictions = fitted_document.result.validation.predictions
    np.testing.assert_array_equal(predictions.y_pred, predictions.scores >= 0.5)
    assert (predictions.y_pred != base_result.validation.predictions.y_pred).any()
    assert fitted_document.base_result is base_result
    assert fitted_document.current_state.validation is base_result.validation


def test_threshold_reset_returns_to_the_fitted_result(fitted_document: Document):
    result = fitted_document.result
    fitted_document.set_threshold(0.5)
    fitted_document.set_threshold(None)
    assert fitted_document.result is result


def test_manual_threshold_replaces_the_test_estimate_with_cross_validation():
    document = open_document(TEST_TABLE)
    cross_validation = run_fit(open_document()).validation
    document.set_result(replace(run_fit(document), cv_validation=cross_validation))
    document.set_threshold(0.5)
    assert document.base_result.validation is cross_validation
    assert document.base_result.cv_validation is None


def test_edit_that_resets_the_threshold_drops_the_thresholded_result(fitted_document: Document):
    fitted_document.set_threshold(0.5)
    fitted_document.edit_config(kernel="rbf")
    assert fitted_document.config.threshold is None
    assert fitted_document.result is None


# Starting a search


def test_search_start_clears_the_error_and_confirms_the_target(document: Document):
    document.set_error("message")
    document.begin_search()
    assert document.error_message == ""
    assert not document.is_target_inferred


def test_search_holds_only_unsearchable_parameters_fixed(document: Document):
    document.edit_config(kernel="poly")
    document.set_params(Hyperparameters.from_values("c-svc", "poly", {"C": 3, "coef0": 2}))
    assert document.begin_search().fixed_params == (("coef0", 2),)
    assert document.config.fixed_params == ()


def test_unlabeled_novelty_search_holds_nu_fixed(document: Document):
    document.set_target(None)
    run_fit(document, Hyperparameters.from_values("one-class", "rbf", {"nu": 0.2}))
    assert document.begin_search().fixed_params == (("nu", 0.2),)


def test_search_disables_analytic_parameters(document: Document):
    document.set_target("x1")
    document.edit_config(use_analytic_params=True)
    assert not document.begin_search().use_analytic_params


def test_search_ignores_a_manual_threshold(fitted_document: Document):
    fitted_document.set_threshold(0.5)
    assert fitted_document.begin_search().threshold is None


def test_search_tunes_the_threshold_again_after_a_manual_override(document: Document):
    document.edit_config(threshold=MIN_COST_THRESHOLD)
    run_fit(document)
    document.set_threshold(0.5)
    assert document.tunes_threshold
    assert document.begin_search().threshold == MIN_COST_THRESHOLD


# Restoring a state


def test_restore_reinstates_the_config_parameters_and_search(tuned_document: Document):
    tuned_document.comparison = COMPARISON
    state = tuned_document.current_state
    tuned_document.set_target("x1")
    tuned_document.restore_state(state)
    assert tuned_document.config == state.config
    assert tuned_document.params == state.params
    assert tuned_document.search is state.search
    assert tuned_document.comparison is COMPARISON
    assert tuned_document.last_target == "y"


def test_restored_estimate_is_kept_while_the_model_is_refitted(tuned_document: Document):
    state = tuned_document.current_state
    tuned_document.restore_state(state)
    assert tuned_document.result is None
    assert tuned_document.current_state.validation is state.validation
    assert tuned_document.current_state.is_tuned


@pytest.mark.parametrize(
    "transition",
    [
        pytest.param(lambda document: document.edit_config(seed=1), id="config-edit"),
        pytest.param(lambda document: document.set_params(OTHER_PARAMS), id="parameters"),
        pytest.param(lambda document: document.edit_rows(EDITED_TABLE), id="row-edit"),
    ],
)
def test_edit_after_restore_invalidates_the_restored_estimate(
    fitted_document: Document, transition
):
    fitted_document.restore_state(fitted_document.current_state)
    transition(fitted_document)
    assert fitted_document.current_state.validation is None


def test_restore_of_the_same_data_keeps_the_view_and_selection(fitted_document: Document):
    state = fitted_document.current_state
    fitted_document.set_params(OTHER_PARAMS)
    fitted_document.view = ZOOMED_VIEW
    fitted_document.select_rows(RowSelection.from_indices(row_indices=[1]))
    fitted_document.restore_state(state)
    assert fitted_document.view == ZOOMED_VIEW
    assert fitted_document.selection.row_indices.tolist() == [1]


def test_restore_of_other_data_resets_the_view_and_selection(fitted_document: Document):
    state = fitted_document.current_state
    fitted_document.reopen_tables(DataSplits(make_table()), ColumnRoles("y"))
    fitted_document.view = ZOOMED_VIEW
    fitted_document.select_rows(RowSelection.from_indices(row_indices=[1]))
    fitted_document.restore_state(state)
    assert fitted_document.training_table is TABLE
    assert fitted_document.view == ViewOptions(show_slack=True)
    assert len(fitted_document.selection) == 0


# Saving and loading


def test_automatic_first_fit_is_not_a_modification(fitted_document: Document):
    assert not fitted_document.is_modified


def test_undoable_edit_is_a_modification(document: Document):
    record_undo_step(document)
    assert document.is_modified


def test_save_sets_the_path_and_clears_the_modified_flag(document: Document):
    record_undo_step(document)
    assert document.display_name == TABLE.name
    assert document.mark_saved(PROJECT_PATH, document.create_snapshot())
    assert document.display_name == PROJECT_PATH.name
    assert not document.is_modified


def test_edit_during_a_save_leaves_the_document_modified(document: Document):
    snapshot = document.create_snapshot()
    record_undo_step(document)
    document.mark_saved(PROJECT_PATH, snapshot)
    assert document.is_modified


def test_new_result_modifies_a_saved_document(document: Document):
    document.mark_saved(PROJECT_PATH, document.create_snapshot())
    run_fit(document)
    assert document.is_modified


def test_new_comparison_modifies_a_saved_document(document: Document):
    document.mark_saved(PROJECT_PATH, document.create_snapshot())
    document.comparison = COMPARISON
    assert document.is_modified


def test_save_of_a_closed_document_is_ignored(document: Document):
    snapshot = document.create_snapshot()
    document.open_tables(DataSplits(TEST_TABLE), ColumnRoles("y"))
    assert not document.mark_saved(PROJECT_PATH, snapshot)
    assert document.path is None


def test_snapshot_holds_the_fitted_and_the_thresholded_result(fitted_document: Document):
    fitted_document.set_threshold(0.5)
    snapshot = fitted_document.create_snapshot()
    assert snapshot.base_result is fitted_document.base_result
    assert snapshot.result is fitted_document.result


def test_snapshot_omits_an_outdated_result(fitted_document: Document):
    fitted_document.set_params(OTHER_PARAMS)
    snapshot = fitted_document.create_snapshot()
    assert snapshot.base_result is None
    assert snapshot.result is None


def test_snapshot_history_is_a_copy(fitted_document: Document):
    name = fitted_document.history_entry.name
    snapshot = fitted_document.create_snapshot()
    fitted_document.history_entry.name = "renamed"
    run_fit(fitted_document, OTHER_PARAMS)
    assert [entry.name for entry in snapshot.history.entries] == [name]


def test_load_reinstates_the_project(tuned_document: Document):
    tuned_document.notes = "notes"
    tuned_document.view = ZOOMED_VIEW
    project = Project.from_snapshot(tuned_document.create_snapshot())
    document = Document()
    document.load_project(project, PROJECT_PATH)
    assert document.training_table is TABLE
    assert document.params == tuned_document.params
    assert document.current_state.validation is tuned_document.result.validation
    assert document.history is project.history
    assert document.notes == "notes"
    assert document.view == ZOOMED_VIEW
    assert document.path == PROJECT_PATH
    assert not document.is_modified


def test_recovered_project_is_modified(fitted_document: Document):
    document = Document()
    document.load_project(Project.from_snapshot(fitted_document.create_snapshot()), is_saved=False)
    assert document.is_modified
