"""A dataset with its metric and solver options, which fits and tunes on any subset of its rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters, InitialParams
from svm_engine.config.model_specs import MODELS
from svm_engine.config.preprocessing_config import SEARCH_FEATURE_COUNT
from svm_engine.core.array_types import Array
from svm_engine.core.cancellation import run_cancellable
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import truncate_middle
from svm_engine.cross_validation.out_of_fold import (
    CALIBRATION_FOLD_COUNT,
    compute_out_of_fold_decisions,
)
from svm_engine.cross_validation.search_problem import SearchProblem
from svm_engine.data.dataset import Dataset
from svm_engine.data.samples import Samples
from svm_engine.data.splits import make_inner_cv_splits
from svm_engine.metrics.curves import RocCurve
from svm_engine.metrics.scoring import ErrorRate, Metric
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.pipeline.fitted_pipeline import (
    FittedPipeline,
    PreprocessedData,
    is_text_like_dataset,
    is_wide_dataset,
)
from svm_engine.pipeline.metric_selection import select_metric
from svm_engine.pipeline.search_setup import build_search_problem
from svm_engine.search.grid_search import GridSearch
from svm_engine.search.parameter_grid import (
    ParameterScales,
    compute_default_search_ranges,
    compute_parameter_scales,
    estimate_default_gamma,
    get_default_param_values,
)
from svm_engine.search.search_result import SearchResult
from svm_engine.svm.analytic_params import compute_analytic_parameters
from svm_engine.svm.feasibility import (
    build_infeasible_nu_error,
    compute_max_nu,
    floor_to_three_digits,
)
from svm_engine.svm.multiclass import MulticlassStrategy
from svm_engine.svm.probability import fit_calibration
from svm_engine.svm.svr import compute_plausible_range
from svm_engine.svm.training import fit_svm

MAXIMUM_MARGIN_PARAMS = Hyperparameters.from_values("c-svc", "linear", {"C": 1e10})
_MAX_UNCANCELLABLE_VALUES = 2**18  # preprocessing more would delay a cancellation
_MIN_CLASS_COST = 1e-100


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingContext:
    """Everything that the fits and searches of one analysis share."""

    dataset: Dataset
    training_data: PreprocessedData  # all training rows
    strategy: MulticlassStrategy
    metric: Metric
    calibrates_probabilities: bool
    tunes_threshold: bool
    inner_seed: int | None  # of the folds that calibrate or tune the threshold; else None
    requested_strategy_name: str  # `AnalysisConfig.strategy`, which `strategy` may override
    solver_options: SolverOptions

    @property
    def scaling_method(self) -> str:
        return self.training_data.scaling_method

    @property
    def unsearched_param_names(self) -> tuple[str, ...]:
        """The parameters that no search can choose: ν, when there are no labeled outliers."""
        return ("nu",) if self.dataset.is_unlabeled else ()

    @cached_property
    def submodel_names(self) -> tuple[str, ...]:
        names = [*(truncate_middle(name, 20) for name in self.dataset.class_names), "the rest"]
        class_pairs = map(self.strategy.get_class_pair, range(self.strategy.submodel_count))
        return tuple(f"{names[negative]} | {names[positive]}" for negative, positive in class_pairs)

    @cached_property
    def class_priors(self) -> dict[str, float]:
        """The prior probability that the metric assumes for each class."""
        assert isinstance(self.metric, ErrorRate)
        class_totals = np.bincount(self.training_data.samples.y, self.training_data.samples.weights)
        prior_ratios, _ = self.metric.compute_prior_ratios_and_costs(class_totals)
        adjusted_totals = prior_ratios * class_totals
        priors = adjusted_totals / adjusted_totals.sum()
        return dict(zip(self.dataset.class_names, priors.tolist(), strict=True))

    @cached_property
    def target_outlier_indices(self) -> Array:
        """In a regression, the training rows whose target is outside the plausible range."""
        samples = self.training_data.samples
        low, high = compute_plausible_range(samples.y, samples.weights)
        return ((samples.y < low) | (samples.y > high)).nonzero()[0]

    def preprocess_subset(
        self, row_indices: Array, monitor: ProgressMonitor | None = None
    ) -> PreprocessedData:
        """Fit a new preprocessor on some of the training rows.

        Parameters
        ----------
        row_indices : ndarray of shape (subset_size,)
            Indices into `dataset.training`.
        monitor : ProgressMonitor, optional
            Cancellation.
        """
        training = self.dataset.training
        is_slow = training.X_raw.size > _MAX_UNCANCELLABLE_VALUES
        return run_cancellable(
            lambda: PreprocessedData.from_samples(
                self.dataset, training.select_rows(row_indices), self.scaling_method
            ),
            monitor if is_slow else None,
        )

    def get_parameter_scales(self, model: str) -> ParameterScales:
        """Return the factors on the default parameter values of the model named `model`."""
        samples = self.training_data.samples
        return compute_parameter_scales(MODELS[model], samples.y, samples.weights)

    def get_default_search_ranges(self, config: AnalysisConfig) -> dict[str, tuple[float, float]]:
        """Return the (low, high) ranges that a search uses if the user sets none."""
        config = replace(self._apply_search_defaults(config), use_analytic_params=False)
        scales = self.get_parameter_scales(config.model_spec.name)
        X = self.training_data.select_features(config.selected_feature_count).X
        return compute_default_search_ranges(X, config, config.candidate_kernels[-1], scales)

    def apply_data_defaults(self, config: AnalysisConfig) -> AnalysisConfig:
        """Apply the defaults that depend on the data."""
        config = config.resolve_model(self.dataset.task)
        is_default = not (
            config.kernel or config.fixed_params or config.search_ranges or config.feature_selection
        )
        if is_default and config.model == "c-svc" and is_wide_dataset(self.dataset):
            # On so few rows, tuning by resampling gives a worse model.
            return config.with_fixed_params(MAXIMUM_MARGIN_PARAMS)
        return self._apply_search_defaults(config)

    def _apply_search_defaults(self, config: AnalysisConfig) -> AnalysisConfig:
        if len(config.candidate_kernels) > 1 and is_text_like_dataset(self.dataset):
            config = replace(config, kernel="linear")
        defaults = dict(get_default_param_values(config.model_spec.name, "linear", {}))
        unsearched_values = {name: defaults[name] for name in self.unsearched_param_names}
        fixed_values = unsearched_values | dict(config.fixed_params)
        return replace(config, fixed_params=tuple(fixed_values.items()))

    def resolve_analytic_params(
        self, config: AnalysisConfig, preprocessed: PreprocessedData
    ) -> AnalysisConfig:
        """Fix C and ε at their analytic values for `preprocessed`, if `config` requests that."""
        if not config.use_analytic_params:
            return config
        X = preprocessed.select_features(config.selected_feature_count).X
        values = compute_analytic_parameters(
            X, preprocessed.samples.y, preprocessed.samples.weights
        )
        fixed_params = (*config.fixed_params, *values.items())
        return replace(config, fixed_params=fixed_params, use_analytic_params=False)

    def estimate_initial_params(
        self, config: AnalysisConfig, initial_params: InitialParams
    ) -> Hyperparameters:
        """Complete `initial_params` heuristically, for the model shown before any search."""
        config = self.resolve_analytic_params(self.apply_data_defaults(config), self.training_data)
        model = config.model_spec.name
        kernels = config.candidate_kernels
        kernel = initial_params.kernel if initial_params.kernel in kernels else kernels[-1]
        values = dict(get_default_param_values(model, kernel, self.get_parameter_scales(model)))
        if config.feature_selection == SEARCH_FEATURE_COUNT:
            selected_count = initial_params.selected_feature_count
        else:
            selected_count = config.selected_feature_count
        X = self.training_data.select_features(selected_count).X
        values["gamma"] = estimate_default_gamma(X, kernel)
        if config.model_spec.task == "regression" and kernel == "rbf" and X.shape[1] <= 2:
            values["gamma"] *= 4  # in so few dimensions, the rows are dense enough for more detail
        if model == "nu-svc":
            class_totals = self._compute_class_totals(self.training_data.samples)
            max_nu = compute_max_nu(self.strategy, class_totals)
            values["nu"] = min(values["nu"], floor_to_three_digits(0.8 * max_nu))
        fixed_values = {
            name: value
            for name, value in config.fixed_params
            if name not in self.unsearched_param_names
        }
        values = values | dict(initial_params.values) | fixed_values
        return Hyperparameters.from_values(model, kernel, values, selected_count)

    def fit(
        self, preprocessed: PreprocessedData, params: Hyperparameters, monitor: ProgressMonitor
    ) -> FittedPipeline:
        """Select features, and fit the SVM and its decision rule, on `preprocessed` alone.

        Raises
        ------
        InputError
            If ν is infeasible for these rows.
        """
        samples = preprocessed.samples
        strategy = self.strategy
        if params.model == "nu-svc":
            class_totals = self._compute_class_totals(samples)
            if params.regularization > compute_max_nu(strategy, class_totals):
                raise build_infeasible_nu_error(
                    params.regularization, strategy, class_totals, self.dataset.class_names
                )
        weights = self.metric.compute_training_weights(samples.y, samples.weights)
        selected = preprocessed.select_features(params.selected_feature_count)
        svm = fit_svm(
            selected.X, samples.y, weights, strategy, params, self.solver_options, monitor
        )
        model = FittedPipeline(params=params, preprocessor=selected.preprocessor, svm=svm)
        if self.inner_seed is None:
            return model
        return self._fit_decision_rule(model, preprocessed, self.inner_seed, monitor)

    def search_hyperparameters(
        self,
        preprocessed: PreprocessedData,
        config: AnalysisConfig,
        monitor: ProgressMonitor,
        on_partial_result: Callable[[SearchResult], None] | None = None,
    ) -> SearchResult:
        """Run a `GridSearch` on `preprocessed` for the parameters that `config` leaves open."""
        config = self.resolve_analytic_params(config, preprocessed)
        problem = build_search_problem(preprocessed, self.strategy, self.metric, config)
        monitor.raise_if_cancelled()
        refit_class_totals = []
        if config.model == "nu-svc":
            refit_samples = (preprocessed.samples, self.training_data.samples)
            refit_class_totals = [self._compute_class_totals(samples) for samples in refit_samples]
        search = GridSearch(
            problem,
            config,
            self.dataset.class_names,
            self.solver_options,
            on_partial_result,
            refit_class_totals,
        )
        max_rows = config.model_spec.search_sample_size or math.inf
        return replace(search.run(monitor), is_subsampled=len(preprocessed.samples) > max_rows)

    def _compute_class_totals(self, samples: Samples) -> Array:
        return np.bincount(
            samples.y, self.metric.compute_sample_weights(samples.y, samples.weights)
        )

    def _fit_decision_rule(
        self,
        model: FittedPipeline,
        preprocessed: PreprocessedData,
        seed: int,
        monitor: ProgressMonitor,
    ) -> FittedPipeline:
        """Fit the calibration, the threshold or both on out-of-fold decision values."""
        assert isinstance(self.metric, ErrorRate)
        samples = preprocessed.samples
        params = model.params
        splits = make_inner_cv_splits(samples, CALIBRATION_FOLD_COUNT, seed)
        problem = SearchProblem(
            X=preprocessed.X,
            y=samples.y,
            weights=samples.weights,
            splits=splits,
            strategy=self.strategy,
            metric=self.metric,
            feature_selector=preprocessed.feature_selector,
        )
        X = problem.get_fold_matrix if params.selected_feature_count else preprocessed.X
        decisions = compute_out_of_fold_decisions(
            X, samples.y, problem.build_folds(), self.strategy, params, self.solver_options, monitor
        )
        row_indices = np.sort(np.concatenate([test_indices for _, test_indices in splits]))
        decisions = decisions[row_indices]
        y = samples.y[row_indices]
        weights = samples.weights[row_indices]
        if self.calibrates_probabilities:
            # The sigmoids cancel the class weights, so the priors and costs are applied again.
            class_totals = np.bincount(samples.y, samples.weights, self.strategy.class_count)
            prior_ratios, class_costs = self.metric.compute_prior_ratios_and_costs(class_totals)
            calibration = replace(
                fit_calibration(self.strategy, decisions, y, weights),
                prior_ratios=prior_ratios,
                class_costs=np.maximum(class_costs, _MIN_CLASS_COST),
            )
            model = replace(model, calibration=calibration)
        if self.tunes_threshold:
            score_weights = self.metric.compute_sample_weights(y, weights)
            roc = RocCurve.from_scores(
                model.compute_positive_scores(decisions), y == 1, score_weights
            )
            model = model.with_threshold(roc.min_cost_threshold)
        return model


def needs_cost_calibration(dataset: Dataset, config: AnalysisConfig) -> bool:
    """Return whether class costs must be applied to calibrated probabilities.

    Class weights have no effect on a model that makes no training errors.

    Parameters
    ----------
    dataset : Dataset
    config : AnalysisConfig
        With its model resolved.
    """
    if dataset.task != "classification":
        return False
    if dataset.word_input_mask.any():  # word features nearly always separate the training rows
        return select_metric(dataset, config).name != "error"
    is_separable = is_wide_dataset(dataset) or not config.model_spec.parameter_names
    return bool(config.class_costs or config.class_priors) and is_separable
