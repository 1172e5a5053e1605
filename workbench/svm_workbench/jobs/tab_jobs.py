"""Jobs that compute the contents of a tab. Each runs only while its tab is visible."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_workbench.jobs.runner import ResultEmitter

if TYPE_CHECKING:
    from svm_engine.inspection.evaluation import Evaluation
    from svm_engine.inspection.feature_relevance import RankedInputs, TopWordWeights
    from svm_engine.inspection.learning_curve import LearningCurve
    from svm_engine.inspection.permutation_importance import PermutationImportance
    from svm_engine.inspection.shapley import ShapleyExplanation
    from svm_engine.inspection.validation_curve import ValidationCurve
    from svm_engine.pipeline.result import AnalysisResult
    from svm_engine.pipeline.training_context import TrainingContext
    from svm_engine.plot_data.feature_map_demo import FeatureMapDemo

_MAX_RANKED_INPUTS = 25
_MAX_WORDS_PER_SIGN = 10


@dataclass(frozen=True, kw_only=True)
class FeatureRankingReady:
    """The contents of the Features tab."""

    ranking: RankedInputs
    top_words: TopWordWeights | None
    class_names: tuple[str, ...]
    class_pair: tuple[int, int]  # The classes that negative and positive weights favor.


@dataclass(frozen=True)
class EvaluationReady:
    """The contents of the Evaluation tab."""

    evaluation: Evaluation


@dataclass(frozen=True, kw_only=True)
class ExplanationUpdated:
    """The contents of the Explain tab. A part is None while pending, or an error message."""

    result: AnalysisResult
    shapley_explanation: ShapleyExplanation | str
    importance: PermutationImportance | str | None = None
    learning_curve: LearningCurve | str | None = None


@dataclass(frozen=True)
class DemosUpdated:
    """The contents of the Demonstrations tab. A part is None while pending, or an error message."""

    result: AnalysisResult
    feature_map_demo: FeatureMapDemo | str
    validation_curve: ValidationCurve | str | None


def run_ranking_job(
    result: AnalysisResult,
    submodel_index: int,
    monitor: ProgressMonitor,
    emit_result: ResultEmitter,
) -> None:
    """Emit `FeatureRankingReady`, with the word coefficients of one submodel."""
    from svm_engine.inspection.feature_relevance import find_top_word_weights, get_top_ranked_inputs

    context = result.context
    class_names = context.dataset.class_names
    selected_count = result.final_fit.model.params.selected_feature_count
    emit_result(
        FeatureRankingReady(
            ranking=get_top_ranked_inputs(
                context.training_data, selected_count, _MAX_RANKED_INPUTS
            ),
            top_words=find_top_word_weights(result.final_fit, submodel_index, _MAX_WORDS_PER_SIGN),
            class_names=class_names,
            class_pair=context.strategy.get_class_pair(submodel_index) if class_names else (0, 1),
        )
    )


def run_evaluation_job(
    result: AnalysisResult, monitor: ProgressMonitor, emit_result: ResultEmitter
) -> None:
    """Emit `EvaluationReady` for a validated result."""
    from svm_engine.inspection.evaluation import evaluate_result

    emit_result(EvaluationReady(evaluate_result(result)))


class ExplanationService:
    """Caches a result's permutation importance and learning curve, which no row affects."""

    def __init__(self) -> None:
        self._result: AnalysisResult | None = None
        self._importance: PermutationImportance | str | None = None
        self._learning_curve: LearningCurve | str | None = None

    def explain_row(
        self,
        result: AnalysisResult,
        row_index: int,
        monitor: ProgressMonitor,
        emit_result: ResultEmitter,
    ) -> None:
        """Emit `ExplanationUpdated` with the row's Shapley values, then as each part finishes."""
        from svm_engine.inspection.learning_curve import compute_learning_curve
        from svm_engine.inspection.permutation_importance import compute_permutation_importance
        from svm_engine.inspection.shapley import compute_shapley_explanation

        if result is not self._result:
            self._result = result
            self._importance = None
            self._learning_curve = None
        explanation = _catch_input_error(
            lambda: compute_shapley_explanation(result, row_index, monitor)
        )

        def emit_update() -> None:
            emit_result(
                ExplanationUpdated(
                    result=result,
                    shapley_explanation=explanation,
                    importance=self._importance,
                    learning_curve=self._learning_curve,
                )
            )

        emit_update()
        if not result.validation:
            return
        silent_monitor = monitor.without_progress()
        if self._importance is None:
            self._importance = _catch_input_error(
                lambda: compute_permutation_importance(result, silent_monitor)
            )
            emit_update()
        if self._learning_curve is None:
            self._learning_curve = _catch_input_error(
                lambda: compute_learning_curve(result, silent_monitor)
            )
            emit_update()


class KernelDemoService:
    """Caches the feature map demonstration and the validation curve, which C does not affect."""

    def __init__(self) -> None:
        self._demo_context: TrainingContext | None = None
        self._demo: FeatureMapDemo | str | None = None
        self._curve_key: object = None
        self._curve: ValidationCurve | str | None = None

    def compute_demos(
        self,
        result: AnalysisResult,
        config: AnalysisConfig,
        monitor: ProgressMonitor,
        emit_result: ResultEmitter,
    ) -> None:
        """Emit `DemosUpdated`; first without the validation curve, if that is not cached."""
        from svm_engine.inspection.validation_curve import compute_validation_curve
        from svm_engine.plot_data.feature_map_demo import build_feature_map_demo

        context = result.context
        params = result.final_fit.model.params
        monitor = monitor.without_progress()
        if self._demo is None or self._demo_context is not context:
            self._demo = _catch_input_error(lambda: build_feature_map_demo(context, monitor))
            self._demo_context = context
        curve_key = (context, params.path_key, config.search_folds, config.seed)
        if self._curve_key != curve_key:
            emit_result(DemosUpdated(result, self._demo, None))
            self._curve = _catch_input_error(
                lambda: compute_validation_curve(context, config, params, monitor)
            )
            self._curve_key = curve_key
        emit_result(DemosUpdated(result, self._demo, self._curve))


def _catch_input_error[T](function: Callable[[], T]) -> T | str:
    """Return the result of `function`, or the message of the InputError that it raises."""
    try:
        return function()
    except InputError as error:
        return str(error)
