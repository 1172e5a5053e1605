"""Preview models, fitted on a subsample. They are never validated, saved or used to predict."""

from dataclasses import replace

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.splits import sample_stratified
from svm_engine.pipeline.result import AnalysisResult, FinalFit
from svm_engine.pipeline.training_context import TrainingContext

_PREVIEW_ROW_COUNT = 2000
_MIN_ROWS_PER_CLASS = 50


def subsample_context(context: TrainingContext) -> TrainingContext:
    """Return `context` on a stratified subsample, without calibration or threshold tuning.

    Parameters
    ----------
    context : TrainingContext
        The context of all training rows.
    """
    y = context.training_data.samples.y
    row_indices = sample_stratified(y, _PREVIEW_ROW_COUNT, 0, _MIN_ROWS_PER_CLASS)
    return replace(
        context,
        training_data=context.preprocess_subset(row_indices),
        calibrates_probabilities=False,
        tunes_threshold=False,
        inner_seed=None,
    )


def fit_preview_model(
    context: TrainingContext, params: Hyperparameters, monitor: ProgressMonitor
) -> AnalysisResult:
    """Fit a model on a subsample, to display while the final model is fitted.

    Parameters
    ----------
    context : TrainingContext
        The context of all training rows. The result holds the subsample's context instead.
    params : Hyperparameters
    monitor : ProgressMonitor
    """
    preview_context = subsample_context(context)
    model = preview_context.fit(preview_context.training_data, params, monitor)
    final_fit = FinalFit.from_model(preview_context, model, monitor)
    return AnalysisResult(context=preview_context, final_fit=final_fit)
