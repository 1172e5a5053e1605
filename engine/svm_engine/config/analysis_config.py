"""The validated options of an analysis, as edited in the window or parsed from the command line."""

import math
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

from svm_engine.config.hyperparameters import Hyperparameters, NamedValues
from svm_engine.config.model_specs import (
    MODELS,
    ModelSpec,
    get_applicable_parameters,
    get_models_for_task,
)
from svm_engine.config.parameters import (
    KERNELS,
    MULTICLASS_STRATEGIES,
    PARAMETERS,
    SCALING_METHODS,
    SCORING_METRICS,
    TASKS,
    Parameter,
    validate_choice,
)
from svm_engine.config.preprocessing_config import SEARCH_FEATURE_COUNT, PreprocessingConfig
from svm_engine.core.errors import InputError

MAX_SEED = 2**31 - 1
ANALYTIC_PARAMETERS = ("C", "epsilon")
# Value of `AnalysisConfig.threshold` that tunes the threshold on inner folds.
MIN_COST_THRESHOLD: Literal["cheapest"] = "cheapest"
# Value of `ColumnRoles.time` that uses the row index as the time.
ROW_ORDER = "(row order)"
MAX_REPEAT_COUNT = 100
_MIN_FOLD_COUNT = 2
_MAX_PRIOR_SUM = 1.011  # Tolerates priors that were rounded up.


@dataclass(frozen=True)
class ColumnRoles:
    """The role of each column. None selects the default, or means that no column has the role.

    Attributes
    ----------
    target : str or None
        The column to predict.
    positive_class : str or None
        The class that sensitivity, PPV and the ROC curve refer to.
    ignored_columns : tuple of str
        Columns that are not inputs.
    included_columns : tuple of str
        Columns that are inputs although they are excluded by default.
    task : str or None
        A key of `TASKS`.
    normal_class : str or None
        The class that outlier detection trains on.
    weight : str or None
        The column of sample weights.
    group : str or None
        Rows with equal values in this column stay on one side of every split.
    rule : str or None
        The column with an existing rule's predictions, used as a baseline.
    time : str or None
        The column that orders rows for time-series splits, or `ROW_ORDER`.
    time_gap : int
        The number of rows omitted between the training and the test rows of such a split.
    """

    target: str | None
    _: KW_ONLY
    positive_class: str | None = None
    ignored_columns: tuple[str, ...] = ()
    included_columns: tuple[str, ...] = ()
    task: str | None = None
    normal_class: str | None = None
    weight: str | None = None
    group: str | None = None
    rule: str | None = None
    time: str | None = None
    time_gap: int = 0

    @property
    def assigned_columns(self) -> tuple[str, ...]:
        """The names of the target, weight, group and rule columns that are set, in that order."""
        names = (self.target, self.weight, self.group, self.rule)
        return tuple(name for name in names if name is not None)


@dataclass(frozen=True)
class AnalysisConfig:
    """All options of an analysis. None selects an option automatically.

    Attributes
    ----------
    roles : ColumnRoles
        The target and the other column roles.
    scale, metric, model, kernel : str or None
        Keys of `SCALING_METHODS`, `SCORING_METRICS`, `MODELS` and `KERNELS`.
    fixed_params : tuple of (str, float)
        Hyperparameters that are not searched.
    search_ranges : tuple of (str, float, float)
        Name, lower and upper bound of each search range that overrides the automatic one.
    search_folds : int
        The number of folds of the hyperparameter search.
    validation_folds : int, "loo" or None
        The number of folds of the error estimate, or leave-one-out.
    seed : int
        The random seed, from 0 to `MAX_SEED`.
    strategy : str
        A key of `MULTICLASS_STRATEGIES`.
    class_costs, class_priors : tuple of (str, float)
        Misclassification costs and prior probabilities, by class name.
    probability : bool
        Whether to calibrate class probabilities.
    use_analytic_params : bool
        Whether C and ε are computed from the training rows by formula.
    preprocessing : PreprocessingConfig
        Imputation, binning, category and ranking options.
    feature_selection : int, "search" or None
        The number of top-ranked inputs to keep. "search" tunes it; None keeps all.
    holdout_fraction : float or None
        The fraction of rows in a hold-out set that replaces `validation_folds`.
    repeat_count : int
        The number of repetitions of the validation.
    threshold : float, "cheapest" or None
        The decision threshold, as a probability or a decision value.

    Raises
    ------
    InputError
        If an option is out of range, or conflicts with another.
    """

    roles: ColumnRoles
    _: KW_ONLY
    scale: str | None = None
    metric: str | None = None
    model: str | None = None
    kernel: str | None = None
    fixed_params: NamedValues = ()
    search_ranges: tuple[tuple[str, float, float], ...] = ()
    search_folds: int = 5
    validation_folds: int | Literal["loo"] | None = None
    seed: int = 0
    strategy: str = "one-vs-one"
    class_costs: NamedValues = ()
    class_priors: NamedValues = ()
    probability: bool = False
    use_analytic_params: bool = False
    preprocessing: PreprocessingConfig = field(default_factory=PreprocessingConfig)
    feature_selection: int | Literal["search"] | None = None
    holdout_fraction: float | None = None
    repeat_count: int = 1
    threshold: float | Literal["cheapest"] | None = None

    def __post_init__(self) -> None:
        for option, value, choices in (
            ("The task (--task)", self.roles.task, TASKS),
            ("The scaling (--scale)", self.scale, SCALING_METHODS),
            ("The scoring metric (--measure)", self.metric, SCORING_METRICS),
            ("The model (--model)", self.model, MODELS),
            ("The kernel (--kernel)", self.kernel, KERNELS),
            ("The multiclass strategy (--multiclass)", self.strategy, MULTICLASS_STRATEGIES),
        ):
            if value is not None:
                validate_choice(option, value, choices)
        self._check_parameter_values()
        self._check_costs_and_priors()
        if self.model:
            self._check_model_options()
        self._check_validation_options()
        if isinstance(self.feature_selection, int) and self.feature_selection < 1:
            raise InputError(
                "The number of predictors to keep (--select) must be at least 1, "
                f"got {self.feature_selection}."
            )

    def resolve_model(self, task: str) -> AnalysisConfig:
        """Return a config in which `model` is set.

        The default is the first model for `task` that accepts all of `fixed_params`.

        Raises
        ------
        InputError
            If `model` is already set to a model for another task.
        """
        task_specs = get_models_for_task(task)
        if self.model:
            model_task = self.model_spec.task
            if model_task != task:
                model_names = ", ".join(spec.name for spec in task_specs)
                raise InputError(
                    f"The model {self.model} is for {model_task}, but the task is {task}. Choose "
                    f"one of {model_names}, or give --task {model_task}."
                )
            return self
        fixed_names = {
            name
            for name, _ in self.fixed_params
            if any(name in spec.parameter_names for spec in MODELS.values())
        }
        compatible_specs = (spec for spec in task_specs if fixed_names <= set(spec.parameter_names))
        return replace(self, model=next(compatible_specs, task_specs[0]).name)

    @property
    def model_spec(self) -> ModelSpec:
        assert self.model is not None  # Call `resolve_model` first.
        return MODELS[self.model]

    @property
    def candidate_kernels(self) -> tuple[str, ...]:
        """The kernels to search: linear and RBF, unless one is set or implied by a parameter."""
        if self.kernel:
            return (self.kernel,)
        fixed_params = dict(self.fixed_params)
        if "degree" in fixed_params or "coef0" in fixed_params:
            return ("poly",)
        # A linear boundary cannot enclose the normal rows.
        is_novelty = bool(self.model) and self.model_spec.task == "novelty"
        return ("rbf",) if "gamma" in fixed_params or is_novelty else ("linear", "rbf")

    def get_searched_parameters(self, kernel: str) -> tuple[Parameter, ...]:
        """Return the searchable parameters of the model and `kernel` that are not fixed."""
        fixed_names = {name for name, _ in self.fixed_params}
        if self.use_analytic_params:
            fixed_names.update(ANALYTIC_PARAMETERS)
        return tuple(
            parameter
            for parameter in get_applicable_parameters(self.model_spec.name, kernel)
            if parameter.search_range and parameter.name not in fixed_names
        )

    @property
    def resolved_params(self) -> Hyperparameters | None:
        """The hyperparameters if the config determines all of them; None if a search is needed."""
        kernels = self.candidate_kernels
        if (
            len(kernels) > 1
            or self.get_searched_parameters(kernels[0])
            or self.feature_selection == SEARCH_FEATURE_COUNT
        ):
            return None
        return Hyperparameters.from_values(
            self.model_spec.name, kernels[0], dict(self.fixed_params), self.selected_feature_count
        )

    @property
    def selected_feature_count(self) -> int | None:
        return self.feature_selection if isinstance(self.feature_selection, int) else None

    def with_fixed_params(self, params: Hyperparameters) -> AnalysisConfig:
        """Return a config that fixes `params`, except those that are computed analytically."""
        analytic_names = ANALYTIC_PARAMETERS if self.use_analytic_params else ()
        fixed_params = tuple(
            (name, value) for name, value in params.values if name not in analytic_names
        )
        return replace(
            self,
            model=params.model,
            kernel=params.kernel,
            fixed_params=fixed_params,
            feature_selection=params.selected_feature_count,
        )

    def _check_parameter_values(self) -> None:
        for name, value in self.fixed_params:
            PARAMETERS[name].validate_value(value)
        for name, low, high in self.search_ranges:
            parameter = PARAMETERS[name]
            option = f"The range of {parameter.symbol}"
            if parameter.validate_value(low) > parameter.validate_value(high):
                raise InputError(f"{option} must run from low to high, got {low:g} to {high:g}.")
            if parameter.is_log_scale and low == 0:
                raise InputError(f"{option} must start above zero, got {low:g} to {high:g}.")

    def _check_validation_options(self) -> None:
        for option, fold_count in (
            ("The number of search folds (--search-folds)", self.search_folds),
            ("The number of validation folds (--folds)", self.validation_folds),
        ):
            if isinstance(fold_count, int) and fold_count < _MIN_FOLD_COUNT:
                raise InputError(f"{option} must be at least {_MIN_FOLD_COUNT}, got {fold_count}.")
        if self.holdout_fraction is not None and not 0.01 <= self.holdout_fraction <= 0.9:
            raise InputError(
                "The proportion to hold out (--hold-out) must be from 0.01 to 0.9 (1% to 90%), "
                f"got {self.holdout_fraction:g}."
            )
        if self.holdout_fraction and self.validation_folds:
            raise InputError(
                "Validate by folds or by a hold-out, not both: got "
                f"--folds {self.validation_folds} and --hold-out {self.holdout_fraction:g}."
            )
        if not 1 <= self.repeat_count <= MAX_REPEAT_COUNT:
            raise InputError(
                f"The number of repeats (--repeats) must be from 1 to {MAX_REPEAT_COUNT}, "
                f"got {self.repeat_count}."
            )
        time_gap = self.roles.time_gap
        if time_gap < 0:
            raise InputError(f"The time gap (--time-gap) must be 0 or more rows, got {time_gap}.")
        if time_gap and not self.roles.time:
            raise InputError(
                f"The time gap (--time-gap) is {time_gap}, but it needs a time order (--time)."
            )
        if isinstance(self.threshold, float) and not math.isfinite(self.threshold):
            raise InputError(
                f"The threshold (--threshold) must be a finite number, got {self.threshold}."
            )
        if not 0 <= self.seed <= MAX_SEED:
            raise InputError(
                f"The seed (--seed) must be an integer from 0 to {MAX_SEED}, got {self.seed}."
            )

    def _check_costs_and_priors(self) -> None:
        for class_name, cost in self.class_costs:
            if not 1e-12 <= cost <= 1e12:
                raise InputError(
                    f"The misclassification cost of '{class_name}' must be above zero "
                    f"(from 1e-12 to 1e12), not {cost:g}."
                )
        for class_name, prior in self.class_priors:
            if not 1e-12 <= prior < 1:
                raise InputError(
                    f"The prior probability of '{class_name}' must lie between 0 and 1 "
                    f"(0% and 100%), not {prior:g} ({100 * prior:g}%)."
                )
        prior_sum = math.fsum(prior for _, prior in self.class_priors)
        if prior_sum > _MAX_PRIOR_SUM:
            raise InputError(
                f"The prior probabilities add up to {100 * prior_sum:g}%. Lower one of them."
            )
        if self.metric and (self.class_costs or self.class_priors):
            raise InputError(
                "Costs and priors make their own scoring metric. "
                f"Leave out --measure {self.metric}."
            )

    def _check_model_options(self) -> None:
        spec = self.model_spec
        fixed_params = dict(self.fixed_params)
        applicable_names = {
            parameter.name
            for kernel in self.candidate_kernels
            for parameter in get_applicable_parameters(spec.name, kernel)
        }
        for name, value in fixed_params.items():
            if name not in applicable_names:
                raise InputError(
                    f"{PARAMETERS[name].flag} does not apply to {spec.name} with the "
                    f"{' or '.join(self.candidate_kernels)} kernel, got {value:g}. "
                    "Leave it out, or choose another model."
                )
        coef0 = fixed_params.get("coef0", 0)
        if spec.requires_psd_kernel and (self.kernel == "sigmoid" or coef0 < 0):
            cause = "the sigmoid kernel" if self.kernel == "sigmoid" else f"--coef0 {coef0:g}"
            raise InputError(
                f"'{spec.label}' measures distances, which needs a positive semidefinite kernel, "
                f"got {cause}. Choose another kernel, or another model."
            )
        if spec.task != "classification":
            self._reject_classification_options(spec.task)
        if self.feature_selection and spec.task == "novelty":
            raise InputError(
                "Predictors are ranked by a target, and outlier detection has none. "
                f"Leave out --select {self.feature_selection}."
            )
        if self.use_analytic_params:
            if spec.parameter_names != ANALYTIC_PARAMETERS:
                raise InputError(
                    f"--analytic sets C and ε of epsilon-svr, but the model is {spec.name}."
                )
            for name in ANALYTIC_PARAMETERS:
                if name in fixed_params:
                    raise InputError(
                        "--analytic sets C and ε of epsilon-svr, so neither may be given, "
                        f"got {PARAMETERS[name].flag} {fixed_params[name]:g}."
                    )

    def _reject_classification_options(self, task: str) -> None:
        for flag, is_set in (
            ("--cost", bool(self.class_costs)),
            ("--prior", bool(self.class_priors)),
            ("--measure", bool(self.metric)),
            ("--probability", self.probability),
            ("--threshold", self.threshold is not None),
            ("--multiclass", self.strategy != AnalysisConfig.strategy),
        ):
            if is_set:
                raise InputError(f"{flag} is for classification, but the task is {task}.")
