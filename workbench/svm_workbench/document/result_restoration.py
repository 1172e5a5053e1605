"""Rebuilding an `AnalysisResult` from a stored document state."""

from svm_engine.core.progress import ProgressMonitor
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.pipeline.result import AnalysisResult, FinalFit
from svm_engine.pipeline.training_context import TrainingContext
from svm_workbench.document.state import DocumentState, StoredFit


def restore_result(
    pipeline: AnalysisPipeline,
    context: TrainingContext,
    state: DocumentState,
    stored_fit: StoredFit | None,
    monitor: ProgressMonitor,
) -> AnalysisResult:
    """Rebuild the result of `state` without repeating its search or validation.

    Parameters
    ----------
    pipeline : AnalysisPipeline
        Refits the model if `stored_fit` is None.
    context : TrainingContext
        The context of `state.tables` and `state.config`.
    state : DocumentState
        The stored state. Its `params` must not be None.
    stored_fit : StoredFit or None
        The fitted model from a project file.
    monitor : ProgressMonitor
        Receives the progress of the refit.

    Returns
    -------
    AnalysisResult
        The result at the model's default threshold.
    """
    assert state.params is not None
    search = state.search if state.is_tuned else None
    if stored_fit is None:
        final_fit = pipeline.fit(context, state.params, monitor)
        return AnalysisResult(
            context=context, final_fit=final_fit, search=search, validation=state.validation
        )
    final_fit = FinalFit(
        model=stored_fit.model,
        preprocessed=context.training_data.select_features(state.params.selected_feature_count),
        training_predictions=stored_fit.training_predictions,
        validation_predictions=stored_fit.validation_predictions,
    )
    return AnalysisResult(
        context=context,
        final_fit=final_fit,
        search=search,
        validation=state.validation,
        cv_validation=stored_fit.cv_validation,
    )
