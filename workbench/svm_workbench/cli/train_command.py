"""The `train` subcommand. Imported lazily, because this loads the whole engine."""

import argparse
import json
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.table import DataSplits
from svm_engine.inspection.evaluation import evaluate_result
from svm_engine.inspection.learning_curve import compute_learning_curve
from svm_engine.inspection.permutation_importance import compute_permutation_importance
from svm_engine.inspection.shapley import compute_shapley_explanation
from svm_engine.io.writing import check_not_input_file
from svm_engine.parallel.dask_executor import ClusterExecutor
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.pipeline.threshold import apply_threshold
from svm_engine.reporting import result_sections
from svm_engine.reporting.train_summary import build_json_summary, format_text_summary
from svm_workbench.document.document import Document
from svm_workbench.document.output_files import PROJECT_SUFFIX, get_source_paths
from svm_workbench.document.state import DocumentState

if TYPE_CHECKING:
    from svm_engine.comparison.comparison_result import ModelComparison


def run_train_command(tables: DataSplits, config: AnalysisConfig, args: argparse.Namespace) -> str:
    """Tune, fit and validate a model, and save the project if `args.save` is set.

    Parameters
    ----------
    tables : DataSplits
        The training table, and the optional validation and test tables.
    config : AnalysisConfig
        The options of the analysis.
    args : argparse.Namespace
        The parsed arguments, which select the cluster, the result sections and the output format.

    Returns
    -------
    str
        The summary to print, as text or JSON.
    """
    if args.save:
        check_not_input_file(args.save, get_source_paths(tables))
        if args.save.suffix.lower() != PROJECT_SUFFIX:
            raise InputError(f"--save must end in {PROJECT_SUFFIX}, got '{args.save.name}'.")
    with ClusterExecutor(args.scheduler) if args.scheduler else nullcontext() as executor:
        pipeline = AnalysisPipeline(SolverOptions(executor=executor))
        return _analyze_and_format(pipeline, tables, config, args)


def _analyze_and_format(
    pipeline: AnalysisPipeline, tables: DataSplits, config: AnalysisConfig, args: argparse.Namespace
) -> str:
    context = pipeline.build_context(tables, config)
    base_result = pipeline.run_analysis(context, config, ProgressMonitor(), lambda _: None)
    result = base_result
    if isinstance(config.threshold, float):
        result = apply_threshold(base_result, config.threshold)
    sections = list(_iter_result_sections(result, args))
    comparison = None
    if args.compare or args.rule:
        # Deferred, because the baseline models are slow to import.
        from svm_engine.comparison.method_comparison import compare_models

        comparison = compare_models(
            pipeline, result.context, config, ProgressMonitor(), lambda _: None
        )
        sections.append(result_sections.build_comparison_section(comparison))
    if args.save:
        _save_project_file(tables, config, base_result, comparison, args.save)
    if args.json:
        section_fields = {
            key: value for section in sections for key, value in section.json_fields.items()
        }
        summary = build_json_summary(result, include_details=args.details)
        return json.dumps(summary | section_fields, indent=2)
    section_texts = ["\n".join(section.text_lines) for section in sections if section.text_lines]
    return format_text_summary(result, section_texts, include_details=args.details)


def _save_project_file(
    tables: DataSplits,
    config: AnalysisConfig,
    result: AnalysisResult,
    comparison: ModelComparison | None,
    path: Path,
) -> None:
    """Save the state in the window's form: fixed parameters in `params`, not in the config."""
    from svm_workbench.document.project import Project
    from svm_workbench.project_file.archive import save_project

    config = config.resolve_model(result.context.dataset.task)
    params = result.final_fit.model.params
    is_kernel_implied = bool(config.fixed_params) and len(config.candidate_kernels) == 1
    implied_kernel = params.kernel if is_kernel_implied else None
    config = replace(config, fixed_params=(), kernel=config.kernel or implied_kernel)
    document = Document()
    is_tuned = bool(result.search)
    state = DocumentState(
        tables=tables,
        config=config,
        params=params,
        search=result.search,
        has_params_after_search=is_tuned,
        comparison=comparison,
    )
    document.restore_state(state)
    document.set_result(result, is_tuned=is_tuned)
    if comparison:
        document.history.add_comparison(comparison, tables, config)
    save_project(Project.from_snapshot(document.create_snapshot()), path)


def _iter_result_sections(
    result: AnalysisResult, args: argparse.Namespace
) -> Iterator[result_sections.ResultSection]:
    yield result_sections.build_evaluation_section(
        evaluate_result(result), is_unbiased=True, include_details=args.details
    )
    yield result_sections.build_shift_section(result)
    if args.importance:
        importance = compute_permutation_importance(result, ProgressMonitor())
        yield result_sections.build_importance_section(importance)
    if args.learning_curve:
        learning_curve = compute_learning_curve(result, ProgressMonitor())
        yield result_sections.build_learning_curve_section(learning_curve)
    if args.explain is not None:
        row_index = args.explain - 1
        explanation = compute_shapley_explanation(result, row_index, ProgressMonitor())
        yield result_sections.build_shapley_section(explanation, result)
