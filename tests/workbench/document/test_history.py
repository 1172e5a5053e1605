"""Which results the history lists, and which of them share an entry."""

from dataclasses import replace

import pytest

from svm_engine.comparison.comparison_result import ComparisonEntry
from svm_engine.config.analysis_config import MIN_COST_THRESHOLD, AnalysisConfig, ColumnRoles
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.data.table import DataSplits
from svm_engine.metrics.scoring import ErrorEstimate
from svm_engine.pipeline.result import AnalysisResult
from svm_workbench.document.history import HistoryEntry, ModelHistory, format_entry_name
from svm_workbench.document.state import DocumentState
from tests.workbench.document.support import (
    COMPARISON,
    EDITED_TABLE,
    OTHER_PARAMS,
    PARAMS,
    RANGES,
    TABLE,
    TEST_TABLE,
    compute_result,
)

TABLES = DataSplits(TABLE)
CONFIG = AnalysisConfig(ColumnRoles("y"), model="c-svc")
STATE = DocumentState(tables=TABLES, config=CONFIG, params=PARAMS)
ESTIMATE = ErrorEstimate(
    method_description="by 10-fold cross-validation",
    metric_name="error",
    error=0.2,
    interval=(0.1, 0.3),
    baseline_error=0.5,
    dummy_prediction=0,
    has_constant_predictions=False,
)


def make_entry(state: DocumentState = STATE, estimate: ErrorEstimate = ESTIMATE) -> HistoryEntry:
    return HistoryEntry(name="SVM", state=state, estimate=estimate, note="")


def make_entry_for_config(config: AnalysisConfig) -> HistoryEntry:
    return make_entry(replace(STATE, config=config))


def add_comparison(
    history: ModelHistory, *candidates: ComparisonEntry, tables: DataSplits = TABLES
):
    history.add_comparison(replace(COMPARISON, entries=candidates), tables, CONFIG)


@pytest.fixture
def history() -> ModelHistory:
    return ModelHistory()


@pytest.fixture
def result() -> AnalysisResult:
    return compute_result(TABLES, CONFIG)


def test_entries_are_numbered_in_order(history: ModelHistory):
    history.add_entry(make_entry())
    history.add_entry(make_entry(replace(STATE, params=OTHER_PARAMS)))
    assert [entry.name for entry in history.entries] == ["1. SVM", "2. SVM"]


def test_number_of_a_deleted_entry_is_not_reused(history: ModelHistory):
    history.entries.remove(history.add_entry(make_entry()))
    assert history.add_entry(make_entry()).name == "2. SVM"


def test_duplicate_updates_the_entry_and_keeps_its_name_and_index(history: ModelHistory):
    first = history.add_entry(make_entry())
    first.name = "renamed"
    second = history.add_entry(make_entry(replace(STATE, params=OTHER_PARAMS)))
    duplicate = make_entry(replace(STATE), replace(ESTIMATE, error=0.25))
    assert history.add_entry(duplicate) is first
    assert history.entries == [first, second]
    assert history.added_count == 2
    assert first.name == "renamed"
    assert first.state is duplicate.state
    assert first.estimate is duplicate.estimate


@pytest.mark.parametrize(
    "config",
    [
        pytest.param(replace(CONFIG, kernel="rbf"), id="kernel"),
        pytest.param(replace(CONFIG, search_ranges=RANGES), id="ranges"),
        pytest.param(replace(CONFIG, validation_folds=10), id="folds"),
        pytest.param(replace(CONFIG, holdout_fraction=0.25), id="holdout"),
    ],
)
def test_option_that_gives_the_same_model_and_method_reuses_the_entry(
    history: ModelHistory, config
):
    first = history.add_entry(make_entry())
    assert history.add_entry(make_entry_for_config(config)) is first


def test_manual_thresholds_share_one_entry(history: ModelHistory):
    first = history.add_entry(make_entry_for_config(replace(CONFIG, threshold=0.2)))
    assert history.add_entry(make_entry_for_config(replace(CONFIG, threshold=0.7))) is first


@pytest.mark.parametrize(
    "entry",
    [
        pytest.param(make_entry(replace(STATE, params=OTHER_PARAMS)), id="parameters"),
        pytest.param(make_entry(replace(STATE, tables=DataSplits(EDITED_TABLE))), id="table"),
        pytest.param(make_entry(replace(STATE, is_tuned=True)), id="tuned"),
        pytest.param(
            make_entry(estimate=replace(ESTIMATE, method_description="holdout")), id="method"
        ),
        pytest.param(replace(make_entry(), is_unbiased=False), id="bias"),
        pytest.param(make_entry_for_config(replace(CONFIG, scale="standard")), id="scaler"),
        pytest.param(make_entry_for_config(replace(CONFIG, seed=1)), id="seed"),
        pytest.param(make_entry_for_config(replace(CONFIG, threshold=0.0)), id="manual-threshold"),
        pytest.param(
            make_entry_for_config(replace(CONFIG, threshold=MIN_COST_THRESHOLD)),
            id="tuned-threshold",
        ),
    ],
)
def test_different_model_or_validation_gets_its_own_entry(history: ModelHistory, entry):
    first = history.add_entry(make_entry())
    history.add_entry(entry)
    assert history.entries == [first, entry]


def test_comparison_adds_each_evaluated_method_once(history: ModelHistory, result: AnalysisResult):
    candidates = [
        ComparisonEntry("LDA", validation=result.validation),
        ComparisonEntry("QDA"),
        ComparisonEntry("CART", validation=result.validation),
    ]
    add_comparison(history, *candidates)
    add_comparison(history, *candidates)
    assert [entry.name for entry in history.entries] == ["1. LDA", "2. CART"]


def test_compared_svm_has_a_restorable_state(history: ModelHistory, result: AnalysisResult):
    config = replace(CONFIG, kernel="rbf")
    add_comparison(
        history,
        ComparisonEntry(
            "SVM", validation=result.validation, svm_selection=(config, PARAMS, result.search)
        ),
    )
    (entry,) = history.entries
    assert entry.estimate is result.validation.estimate
    assert entry.state.config == config
    assert entry.state.params == PARAMS
    assert entry.state.validation is result.validation
    assert entry.state.search is result.search
    assert entry.state.is_tuned
    assert entry.state.has_params_after_search
    assert not entry.state.has_ranges_after_search


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        pytest.param(TABLES, True, id="unedited"),
        pytest.param(DataSplits(EDITED_TABLE), False, id="edited"),
        pytest.param(DataSplits(EDITED_TABLE, test=TEST_TABLE), True, id="edited-with-test-set"),
    ],
)
def test_row_edits_bias_a_comparison_without_a_test_set(history: ModelHistory, tables, expected):
    result = compute_result(tables, CONFIG.with_fixed_params(PARAMS))
    add_comparison(history, ComparisonEntry("LDA", validation=result.validation), tables=tables)
    assert history.entries[0].is_unbiased is expected


def test_search_is_recorded_for_its_target_only(history: ModelHistory, result: AnalysisResult):
    history.add_entry(make_entry(replace(STATE, search=result.search)))
    assert history.has_searched("y")
    assert not history.has_searched("z")


def test_fit_is_not_recorded_as_a_search(history: ModelHistory):
    history.add_entry(make_entry())
    assert not history.has_searched("y")


@pytest.mark.parametrize(
    ("model", "kernel", "is_tuned", "expected"),
    [
        ("c-svc", "rbf", False, "RBF SVM"),
        ("epsilon-svr", "linear", True, "Linear SVM, tuned"),
        ("ls-svm", "rbf", False, "RBF Least-squares SVM"),
    ],
)
def test_entry_name_states_kernel_model_and_tuning(model, kernel, is_tuned, expected):
    assert (
        format_entry_name(Hyperparameters.from_values(model, kernel, {}), is_tuned=is_tuned)
        == expected
    )
