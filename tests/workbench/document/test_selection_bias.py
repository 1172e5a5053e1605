"""When the user's choices bias the error estimate, and which cause is reported."""

from dataclasses import replace

import pytest

from svm_engine.config.analysis_config import MIN_COST_THRESHOLD, ColumnRoles
from svm_engine.data.table import DataSplits
from svm_workbench.document.document import Document
from svm_workbench.document.selection_bias import format_bias_warning, get_bias_sources
from tests.workbench.document.support import (
    COMPARISON,
    EDITED_TABLE,
    OTHER_PARAMS,
    RANGES,
    TEST_TABLE,
    make_table,
    open_document,
    run_fit,
    run_search,
)


def fit_after_row_edit(document: Document):
    document.edit_rows(EDITED_TABLE)
    run_fit(document)


def search_with_ranges_set_after_a_search(document: Document):
    run_search(document)
    document.edit_config(search_ranges=RANGES)
    run_search(document)


def fit_after_search(document: Document):
    run_search(document)
    run_fit(document)


def fit_with_manual_threshold(document: Document):
    document.set_threshold(0.5)
    run_fit(document)


BIASED_WORKFLOWS = [
    fit_after_row_edit,
    search_with_ranges_set_after_a_search,
    fit_after_search,
    fit_with_manual_threshold,
]


def get_bias_message(*workflows):
    document = open_document()
    for workflow in workflows:
        workflow(document)
    return get_bias_sources(document)


def test_document_without_an_estimate_is_not_unbiased(document: Document):
    assert not document.is_unbiased


def test_manual_parameters_before_any_search_are_unbiased(fitted_document: Document):
    run_fit(fitted_document, OTHER_PARAMS)
    assert not fitted_document.has_params_after_search
    assert fitted_document.is_unbiased


def test_untuned_estimate_has_a_bias_warning(fitted_document: Document):
    assert get_bias_sources(fitted_document) == ""
    assert format_bias_warning(fitted_document) != ""


def test_nested_estimate_is_unbiased_and_has_no_caveat(tuned_document: Document):
    assert tuned_document.is_unbiased
    assert format_bias_warning(tuned_document) == ""


@pytest.mark.parametrize("workflow", BIASED_WORKFLOWS)
def test_workflow_biases_cross_validation(document: Document, workflow):
    workflow(document)
    assert document.result.validation is not None
    assert not document.is_unbiased
    assert not document.history_entry.is_unbiased
    assert format_bias_warning(document) == get_bias_sources(document)


@pytest.mark.parametrize("workflow", BIASED_WORKFLOWS)
def test_workflow_does_not_bias_a_test_set_estimate(workflow):
    document = open_document(TEST_TABLE)
    workflow(document)
    assert document.is_unbiased
    assert format_bias_warning(document) != get_bias_sources(document)


def test_each_cause_of_bias_has_its_own_message():
    messages = {get_bias_message(workflow) for workflow in BIASED_WORKFLOWS}
    assert len(messages) == len(BIASED_WORKFLOWS)


def test_row_edits_are_reported_before_other_causes():
    expected = get_bias_message(fit_after_row_edit)
    assert get_bias_message(fit_after_search, fit_after_row_edit) == expected


def test_an_earlier_search_is_reported_before_a_manual_threshold():
    expected = get_bias_message(fit_after_search)
    assert get_bias_message(fit_after_search, fit_with_manual_threshold) == expected


@pytest.mark.parametrize("workflow", [fit_after_search, fit_with_manual_threshold])
def test_new_search_removes_the_bias(document: Document, workflow):
    workflow(document)
    run_search(document)
    assert document.is_unbiased


def test_new_search_does_not_remove_the_bias_of_row_edits(document: Document):
    fit_after_row_edit(document)
    run_search(document)
    assert not document.is_unbiased


def test_ranges_set_before_any_search_are_unbiased(document: Document):
    document.edit_config(search_ranges=RANGES)
    run_search(document)
    run_search(document)
    assert not document.has_ranges_after_search
    assert document.is_unbiased


def test_new_ranges_do_not_bias_the_finished_search(tuned_document: Document):
    tuned_document.edit_config(search_ranges=RANGES)
    assert tuned_document.is_unbiased


def test_automatic_ranges_remove_the_bias(document: Document):
    search_with_ranges_set_after_a_search(document)
    document.edit_config(search_ranges=())
    run_search(document)
    assert not document.has_ranges_after_search
    assert document.is_unbiased


def test_threshold_reset_removes_the_bias(tuned_document: Document):
    tuned_document.set_threshold(0.5)
    assert not tuned_document.is_unbiased
    tuned_document.set_threshold(None)
    assert tuned_document.is_unbiased


def test_threshold_tuned_on_inner_folds_is_unbiased(document: Document):
    document.edit_config(threshold=MIN_COST_THRESHOLD)
    run_fit(document)
    assert document.is_unbiased


def test_search_start_does_not_remove_the_bias_of_a_manual_threshold(tuned_document: Document):
    tuned_document.set_threshold(0.5)
    tuned_document.begin_search()
    assert not tuned_document.is_unbiased


def test_search_without_candidates_is_unbiased(tuned_document: Document):
    result = replace(tuned_document.result, search=None)
    tuned_document.set_result(result, is_tuned=True)
    assert tuned_document.is_search_result
    assert tuned_document.is_unbiased


def test_parameters_chosen_after_a_comparison_are_biased(document: Document):
    document.comparison = COMPARISON
    run_fit(document)
    assert not document.is_unbiased


def test_parameters_chosen_after_previewing_scores_are_biased(document: Document):
    document.has_viewed_scores = True
    run_fit(document)
    assert not document.is_unbiased


def test_config_edit_after_a_comparison_sets_the_bias_flag(document: Document):
    document.comparison = COMPARISON
    document.edit_config(scale="standard")
    assert document.has_params_after_search


def test_search_of_another_target_causes_no_bias(tuned_document: Document):
    tuned_document.set_target("z")
    run_fit(tuned_document)
    assert tuned_document.is_unbiased


def test_returning_to_a_searched_target_keeps_the_bias(tuned_document: Document):
    tuned_document.set_target("z")
    tuned_document.set_target("y")
    run_fit(tuned_document)
    assert not tuned_document.is_unbiased


def test_reopening_the_file_keeps_the_bias_flag(tuned_document: Document):
    tuned_document.reopen_tables(DataSplits(make_table()), ColumnRoles("y"))
    assert tuned_document.has_params_after_search


def test_opening_another_file_removes_the_bias(tuned_document: Document):
    tuned_document.has_viewed_scores = True
    tuned_document.open_tables(DataSplits(TEST_TABLE), ColumnRoles("y"))
    run_fit(tuned_document)
    assert tuned_document.is_unbiased


def test_restore_reinstates_the_bias_flags(document: Document):
    unbiased_state = document.current_state
    search_with_ranges_set_after_a_search(document)
    biased_state = document.current_state
    document.restore_state(unbiased_state)
    assert not document.has_params_after_search
    assert not document.has_ranges_after_search
    document.restore_state(biased_state)
    assert document.has_params_after_search
    assert document.has_ranges_after_search
