"""Save the samples of the current format version: python -m tests.workbench.projects.generate

Run it once for each new version. It never overwrites a sample, because a sample is evidence of
what a released version wrote.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from svm_engine.comparison.method_comparison import compare_models
from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.config.file_options import FileOptions, MissingCodeCandidate, SourceInfo
from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.config.signal_config import SignalSettings
from svm_engine.config.view_options import ViewOptions
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.data.gaussian_mixture import BinaryGaussianMixture
from svm_engine.data.row_edits import TableEdits
from svm_engine.data.table import DataSplits
from svm_engine.metrics.scoring import RootMeanSquaredError
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.search.parameter_grid import build_coarse_grid
from svm_engine.search.search_result import CandidateScore
from svm_workbench.document.document import Document
from svm_workbench.document.history import HistoryEntry
from svm_workbench.document.project import Project
from svm_workbench.document.state import DocumentState
from svm_workbench.project_file.archive import save_project
from svm_workbench.project_file.schema import FORMAT_VERSION
from tests.support import (
    format_libsvm_text,
    make_gaussian_classes,
    make_review_texts,
    make_sine_regression,
    parse_table_text,
)
from tests.workbench.projects.samples import (
    SAMPLE_DIRECTORY,
    get_expected_path,
    predict_rows,
    summarize_project,
)


def make_visits_csv(row_count, seed):
    """Return generated CSV text with a column of each type."""
    random = np.random.default_rng(seed)
    texts, moods = make_review_texts(row_count, seed)
    lines = (
        f"{k:03},{random.integers(20, 70)},{'' if k == 3 else round(random.normal(), 2)},"
        f"{'abcd'[random.integers(4)]},2024-{k % 12 + 1:02}-{k % 28 + 1:02},{text},{mood}"
        for k, (text, mood) in enumerate(zip(texts, moods, strict=True))
    )
    return "\n".join(["id,age,温度,ward,seen,note,mood", *lines])


def format_csv(X, y):
    header = [*(f"x{index + 1}" for index in range(X.shape[1])), "y"]
    rows = [[*row, target] for row, target in zip(X.round(3).tolist(), y.tolist(), strict=True)]
    return "\n".join(",".join(map(str, row)) for row in [header, *rows])


def train_project(sources, config, *, with_comparison=False, threshold=None):
    pipeline = AnalysisPipeline()
    context = pipeline.build_context(sources, config)
    result = pipeline.run_analysis(context, config, ProgressMonitor(), lambda _: None)
    comparison = None
    if with_comparison:
        comparison = compare_models(pipeline, context, config, ProgressMonitor(), lambda _: None)
        svm_entry = next(entry for entry in comparison.entries if entry.svm_selection)
        baseline_entry = next(entry for entry in comparison.entries if not entry.svm_selection)
        comparison = replace(comparison, entries=(svm_entry, baseline_entry))
    document = Document()
    document.restore_state(
        DocumentState(
            tables=sources,
            config=replace(config, fixed_params=(), threshold=threshold),
            params=result.final_fit.model.params,
            search=result.search,
            comparison=comparison,
        )
    )
    document.set_result(result, is_tuned=result.search is not None)
    if comparison:
        document.history.add_comparison(comparison, sources, config)
    document.notes = "Ask about <b>ward</b> c."
    return Project.from_snapshot(document.create_snapshot(), "evaluation")


def build_mixed_columns_sample():
    edits = (
        TableEdits(parse_table_text(make_visits_csv(40, 0)))
        .move_row(1, {"age": 33.0})
        .exclude_rows(np.array([5]))
    )
    sources = DataSplits(
        edits.build_table(), test=parse_table_text(make_visits_csv(12, 1), "later")
    )
    preprocessing = PreprocessingConfig(
        bins=(("age", 3),),
        category_merges=(("ward", ("a", "b")),),
        always_included=("seen", "温度", "ward", "age"),
    )
    config = AnalysisConfig(
        ColumnRoles("mood"),
        model="c-svc",
        kernel="linear",
        probability=True,
        preprocessing=preprocessing,
        feature_selection=4,
    )
    project = train_project(sources, config, with_comparison=True, threshold=0.4)
    return project, make_visits_csv(6, 2)


def build_regression_sample():
    X, y = make_sine_regression(46)
    y = y.round(3)
    config = AnalysisConfig(
        ColumnRoles("y"),
        model="epsilon-svr",
        kernel="rbf",
        scale="standard",
        validation_folds=2,
        search_folds=2,
    )
    sources = DataSplits(parse_table_text(format_csv(X[:40], y[:40])))
    project = train_project(sources, config, with_comparison=True)
    predictor = replace(
        project.predictor, metric=RootMeanSquaredError(target_range=(-50.0, np.inf))
    )
    return replace(project, predictor=predictor), format_csv(X[40:], y[40:])


def build_one_class_sample():
    X, y = make_gaussian_classes(46, 2)
    config = AnalysisConfig(
        ColumnRoles("y", task="novelty", normal_class="0"),
        model="one-class",
        fixed_params=(("nu", 0.2), ("gamma", 1.0)),
        validation_folds=2,
    )
    sources = DataSplits(parse_table_text(format_csv(X[:40], y[:40])))
    return train_project(sources, config), format_csv(X[40:], y[40:])


def build_one_vs_all_sample():
    X, y = make_gaussian_classes(63, 3, class_count=3)
    config = AnalysisConfig(
        ColumnRoles("y", task="classification"),
        model="c-svc",
        kernel="poly",
        fixed_params=(("C", 2.0), ("gamma", 0.5), ("degree", 2)),
        strategy="one-vs-all",
        scale="symmetric",
        class_costs=(("2", 3.0),),
        class_priors=(("0", 0.5),),
        probability=True,
        validation_folds=2,
    )
    sources = DataSplits(
        training=parse_table_text(format_csv(X[:45], y[:45])),
        validation=parse_table_text(format_csv(X[45:57], y[45:57]), "validation"),
    )
    return train_project(sources, config), format_csv(X[57:], y[57:])


def build_sparse_dag_sample():
    X, y = make_gaussian_classes(51, 3, class_count=3)
    X = np.hstack((X.round(3), np.eye(len(X), 30)))
    config = AnalysisConfig(
        ColumnRoles("label", task="classification"),
        model="nu-svc",
        fixed_params=(("nu", 0.4), ("gamma", 0.25)),
        strategy="dag",
        metric="balanced-error",
        validation_folds=3,
    )
    sources = DataSplits(parse_table_text(format_libsvm_text(X[:45], y[:45])))
    return train_project(sources, config), format_libsvm_text(X[45:], y[45:])


def build_instance_based_sample():
    mixture = BinaryGaussianMixture(np.array([[[-0.8, -0.6]], [[0.8, 0.6]]]), 0.8)
    y = np.arange(36) % 2
    X = mixture.centers[y, 0] + mixture.standard_deviation * np.random.default_rng(0).normal(
        size=(36, 2)
    )
    config = AnalysisConfig(
        ColumnRoles("y"),
        model="nearest-convex-hull",
        fixed_params=(("C", 0.5), ("gamma", 2.0)),
        validation_folds=2,
    )
    table = replace(parse_table_text(format_csv(X[:30], y[:30])), generating_mixture=mixture)
    return train_project(DataSplits(table), config), format_csv(X[30:], y[30:])


def build_unfitted_sample():
    document = Document()
    document.open_tables(DataSplits(parse_table_text(make_visits_csv(12, 0))), ColumnRoles("mood"))
    return Project.from_snapshot(document.create_snapshot()), None


def build_all_fields_table():
    table = parse_table_text(make_visits_csv(12, 0))
    age_column = replace(table.columns[1], unparsed_cells={2: "n/a", 7: "null"})
    options = FileOptions(
        sheet="June",
        encoding="cp1252",
        separator=";",
        quote="'",
        header_row=2,
        decimal=",",
        date_order="day-first",
        missing_codes=(("age", "999"),),
        column_types=(("id", "category"),),
        percent_columns=("温度",),
    )
    origin = SourceInfo(
        source=Path("/data/visits.xlsx"),
        requested_options=FileOptions(sheet="June"),
        detected_options=options,
        sheet_names=("May", "June"),
        ambiguities=("The date order is ambiguous.",),
        missing_code_candidates=(
            MissingCodeCandidate(code="999", column_names=("age",), note="999 may mean missing."),
        ),
        file_signature=(1234, 1_700_000_000_123_456_789),
    )
    signals = SignalSettings(
        window=4.0,
        overlap=25.0,
        rate=100,
        bands=((1, 4.5),),
        power_scale="share",
        labeling_method="intervals",
        intervals_path=Path("/data/intervals.csv"),
        event_label="onset",
        use_warning_labels=True,
        warning_minutes=2.0,
        event_distance_minutes=30.0,
    )
    table = replace(
        table,
        name="caf\udce9.xlsx",  # as Python decodes a file name that is not UTF-8
        columns=(table.columns[0], age_column, *table.columns[2:]),
        target="mood",
        warnings=("A row was skipped.",),
        omits_zeros=True,
        group_column="ward",
        weight_column="age",
        ignored_column_names=("id",),
        source_info=origin,
        signal_settings=signals,
    )
    return TableEdits(table).add_row({"age": 41.0, "温度": np.nan}).build_table()


def build_all_fields_config():
    roles = ColumnRoles(
        target="mood",
        positive_class="pleased",
        ignored_columns=("note",),
        included_columns=("id",),
        task="classification",
        normal_class="cross",
        weight="age",
        group="ward",
        rule="nan",
        time="seen",
        time_gap=2,
    )
    preprocessing = PreprocessingConfig(
        drop_missing=True,
        min_category_count=3,
        bins=(("age", (30.0, 50.5)),),
        ranking_method="gain",
    )
    return AnalysisConfig(
        roles=roles,
        model="c-svc",
        kernel="sigmoid",
        fixed_params=(("coef0", -1.0),),
        search_ranges=(("C", 0.5, 8.0),),
        seed=7,
        preprocessing=preprocessing,
        feature_selection="search",
        holdout_fraction=0.25,
        repeat_count=3,
        threshold="cheapest",
    )


def build_all_fields_comparison(comparison):
    svm_entry, baseline_entry = comparison.entries
    plot = svm_entry.plot_data
    line = np.array([[0.0, 1.0], [np.nan, np.nan]])
    surface = replace(
        plot.surface,
        boundary_line=line,
        margin_lines=line + 1,
        tube_outline=line + 2,
        curve=line + 3,
        bayes_boundary=line + 4,
    )
    plot = replace(
        plot,
        x_axis=replace(plot.x_axis, levels=("a", "b"), axis_type="date"),
        surface=surface,
        slice_input_names=("age", "ward"),
        all_points=replace(plot.points, error_mask=~plot.points.error_mask),
    )
    entries = (replace(svm_entry, plot_data=plot), replace(baseline_entry, p_value=0.25))
    return replace(comparison, entries=entries, is_finished=False)


def build_all_fields_sample():
    """Give a non-default value to each field that has its default in every other sample.

    The values are arbitrary, so they are stored where predicting does not depend on them.
    """
    project, rows = build_mixed_columns_sample()
    state = project.state
    candidates = dict(state.search.candidate_scores)
    first, second, *_ = candidates
    candidates[first] = CandidateScore(score=None, failure_reason="It did not converge.")
    candidates[second] = CandidateScore(score=0.5, hinge_loss=np.inf, round_index=1)
    polynomial_grid, _ = build_coarse_grid(
        np.eye(3), AnalysisConfig(ColumnRoles("y"), model="nu-svc"), "poly", {}
    )
    search = replace(
        state.search,
        coarse_grids=(*state.search.coarse_grids, polynomial_grid),
        candidate_scores=candidates,
        is_subsampled=True,
        scores_by_feature_count=((2, 0.25),),
        round_row_counts=(9, 27),
    )
    predictions = replace(
        state.validation.predictions, dummy_predictions=state.validation.predictions.weights / 2
    )
    estimate = replace(state.validation.estimate, class_errors=(np.nan, 0.5))
    history_state = DocumentState(
        tables=DataSplits(build_all_fields_table()),
        config=build_all_fields_config(),
        validation=replace(
            state.validation, predictions=predictions, status=SolverStatus.ITERATION_LIMIT
        ),
        search=search,
        has_params_after_search=True,
        has_ranges_after_search=True,
        comparison=build_all_fields_comparison(state.comparison),
    )
    analytic_config = AnalysisConfig(
        ColumnRoles("age"), model="epsilon-svr", use_analytic_params=True, validation_folds="loo"
    )
    project.history.add_entry(
        HistoryEntry(
            name="All fields",
            state=history_state,
            estimate=estimate,
            note="A note",
            is_unbiased=False,
        )
    )
    project.history.add_entry(
        HistoryEntry(
            name="Analytic",
            state=DocumentState(tables=state.tables, config=analytic_config),
            estimate=estimate,
            note="",
        )
    )
    row_indices = np.arange(len(project.predictor.reference_samples))
    samples = replace(
        project.predictor.reference_samples,
        groups=row_indices // 2,
        time_ranks=row_indices + 1,
        rule_predictions=row_indices % 2,
        time_gap=2,
    )
    fitted = replace(project.stored_fit.model.svm, statuses=tuple(SolverStatus))
    trained = replace(
        project.stored_fit,
        model=replace(project.stored_fit.model, svm=fitted),
        cv_validation=state.validation,
    )
    view = ViewOptions(
        is_sliced=True,
        x_column="age",
        y_column="温度",
        anchor_row_index=3,
        submodel_index=0,
        extent=(0.0, 1.0, 2.0, 3.0),
        show_slack=True,
    )
    project = replace(
        project,
        stored_fit=trained,
        predictor=replace(project.predictor, reference_samples=samples),
        view=view,
        original_path="/data/visits.svmproj",
    )
    return project, rows


SAMPLE_BUILDERS = {
    "all-fields": build_all_fields_sample,
    "instance-based": build_instance_based_sample,
    "mixed-columns": build_mixed_columns_sample,
    "one-class": build_one_class_sample,
    "one-vs-all": build_one_vs_all_sample,
    "regression": build_regression_sample,
    "sparse-dag": build_sparse_dag_sample,
    "unfitted": build_unfitted_sample,
}


def write_expected(sample_path, project, rows):
    expected = {
        "rows": rows,
        "predictions": predict_rows(project, rows) if rows else None,
        "summary": summarize_project(project),
    }
    get_expected_path(sample_path).write_text(json.dumps(expected) + "\n", "utf-8")


def generate_samples():
    for name, build_sample in SAMPLE_BUILDERS.items():
        path = SAMPLE_DIRECTORY / f"version-{FORMAT_VERSION}-{name}.svmproj"
        if not path.exists():
            project, rows = build_sample()
            save_project(project, path)
            write_expected(path, project, rows)


if __name__ == "__main__":
    generate_samples()
