"""Options of the `train` subcommand, and their conversion to an `AnalysisConfig`."""

import argparse
from pathlib import Path
from typing import Any

from svm_engine.config.analysis_config import ROW_ORDER, AnalysisConfig, ColumnRoles
from svm_engine.config.model_specs import MODELS
from svm_engine.config.parameters import (
    KERNELS,
    MULTICLASS_STRATEGIES,
    PARAMETERS,
    SCALING_METHODS,
    SCORING_METRICS,
    TASKS,
)
from svm_engine.config.preprocessing_config import (
    RANKING_METHODS,
    SEARCH_FEATURE_COUNT,
    PreprocessingConfig,
)
from svm_workbench.cli.value_parsers import (
    make_count_parser,
    parse_category_merge,
    parse_class_value,
    parse_column_bin_count,
    parse_column_bin_edges,
    parse_number_or_percent,
    parse_threshold,
)

# Argparse copies the default list before it appends, so options can share it.
_REPEATABLE: dict[str, Any] = {"action": "append", "default": []}
_OPTIONS_WITH_SIGNED_VALUES = ("--cost", "--prior", "--missing")


def add_training_options(parser: argparse.ArgumentParser) -> None:
    """Add the option groups of the `train` subcommand to `parser`."""
    _add_column_options(parser)
    _add_preprocessing_options(parser)
    _add_model_options(parser)
    _add_validation_options(parser)
    _add_output_options(parser)


def _add_column_options(parser: argparse.ArgumentParser) -> None:
    add_option = parser.add_argument_group("columns").add_argument
    add_option("--task", choices=TASKS, help="default: regression if the target is a measurement")
    add_option(
        "--positive",
        metavar="CLASS",
        help="the positive class: the one to look for (default: the rarest)",
    )
    add_option(
        "--normal",
        metavar="CLASS",
        help="for outlier (novelty) detection, the class to learn (default: the largest)",
    )
    add_option("--ignore", metavar="COL", help="leave a predictor out", **_REPEATABLE)
    add_option("--include", metavar="COL", help="keep a doubtful predictor", **_REPEATABLE)
    add_option("--weights", metavar="COL", help="the column that says what each row counts for")
    add_option("--group", metavar="COL", help="rows that share its value are held out together")


def _add_preprocessing_options(parser: argparse.ArgumentParser) -> None:
    add_option = parser.add_argument_group("preprocessing").add_argument
    add_option(
        "--scale",
        choices=SCALING_METHODS,
        help="scaling of the predictors; default: unit, which is min-max to 0 to 1",
    )
    add_option(
        "--gaps",
        choices=("fill", "drop"),
        help="missing values: drop their rows; default: fill, which imputes them",
    )
    add_option("--rare", metavar="N", type=int, help="pool categories of fewer rows; 0 pools none")
    add_option(
        "--bins",
        metavar="COL=N",
        type=parse_column_bin_count,
        help="N bins of equal size",
        **_REPEATABLE,
    )
    add_option(
        "--cuts",
        metavar="COL=X,Y",
        type=parse_column_bin_edges,
        help="bins that start at X and Y",
        **_REPEATABLE,
    )
    add_option(
        "--merge",
        metavar="COL=A,B",
        type=parse_category_merge,
        help="make categories one",
        **_REPEATABLE,
    )
    add_option(
        "--select",
        metavar="N|search",
        type=make_count_parser(SEARCH_FEATURE_COUNT),
        help="feature selection: keep the N best predictors, or choose N by cross-validation",
    )
    add_option(
        "--ranking",
        choices=RANKING_METHODS,
        default=PreprocessingConfig.ranking_method,
        help="default: test",
    )
    add_option("--pin", metavar="COL", help="always include this predictor", **_REPEATABLE)


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    add_option = parser.add_argument_group("model").add_argument
    add_option("--model", choices=MODELS, metavar="NAME", help=", ".join(MODELS))
    add_option("--kernel", choices=KERNELS, help="default: try linear and rbf")
    for parameter in PARAMETERS.values():
        add_option(
            parameter.flag, dest=parameter.name, type=float, metavar="X", help=parameter.help
        )
    add_option(
        "--analytic", action="store_true", help="set a regression's C and epsilon by formula"
    )
    add_option(
        "--multiclass",
        choices=MULTICLASS_STRATEGIES,
        default=AnalysisConfig.strategy,
        help="default: one-vs-one",
    )
    add_option("--probability", action="store_true", help="predict by calibrated probabilities")


def _add_validation_options(parser: argparse.ArgumentParser) -> None:
    add_option = parser.add_argument_group("tuning and validation").add_argument
    add_option(
        "--cost",
        metavar="CLASS=X",
        type=parse_class_value,
        help="misclassification cost: the cost of missing that class",
        **_REPEATABLE,
    )
    add_option(
        "--prior",
        metavar="CLASS=P",
        type=parse_class_value,
        help="prior probability (prevalence) of that class in future use, 0 to 1",
        **_REPEATABLE,
    )
    add_option(
        "--measure",
        choices=SCORING_METRICS,
        help="scoring metric; default: balanced if a class is rare",
    )
    add_option(
        "--validation", metavar="DATA", type=Path, help="tune on this file in place of folds"
    )
    add_option("--test", metavar="DATA", type=Path, help="measure the error on this file")
    for split_name in ("validation", "test"):
        add_option(
            f"--{split_name}-sheet", metavar="NAME", help=f"if the {split_name} file is a workbook"
        )
    add_option(
        "--folds",
        metavar="K|loo",
        type=make_count_parser("loo"),
        help="cross-validation folds; loo is leave-one-out",
    )
    add_option(
        "--hold-out",
        metavar="SHARE",
        type=parse_number_or_percent,
        help="in place of folds, such as 0.25 or 25%%",
    )
    add_option(
        "--repeats", metavar="N", type=int, default=1, help="validate N times, on other splits"
    )
    add_option(
        "--time",
        metavar="COL",
        nargs="?",
        const=ROW_ORDER,
        help="learn from the past; alone, by row order",
    )
    add_option(
        "--time-gap", metavar="ROWS", type=int, default=0, help="between the past and the future"
    )
    add_option(
        "--threshold",
        metavar="X|cheapest",
        type=parse_threshold,
        help="a decision value or probability; cheapest is the minimum-cost threshold",
    )
    add_option(
        "--search-folds",
        metavar="K",
        type=int,
        default=AnalysisConfig.search_folds,
        help="and for tuning",
    )
    add_option(
        "--seed",
        metavar="N",
        type=int,
        default=AnalysisConfig.seed,
        help="fixes how rows are split",
    )
    add_option("--scheduler", metavar="ADDRESS", help="tune and validate on this Dask cluster")


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    add_option = parser.add_argument_group("more results").add_argument
    add_option(
        "--save", metavar="PROJECT.svmproj", type=Path, help="to open, predict with, or export"
    )
    add_option("--details", action="store_true", help="list every weight, training row and curve")
    add_option(
        "--compare", action="store_true", help="tune and score other kernels and methods too"
    )
    add_option("--rule", metavar="COL", help="an existing rule's predictions; implies --compare")
    add_option(
        "--importance",
        action="store_true",
        help="permutation importance of each predictor, by shuffling it in held-out rows",
    )
    add_option("--learning-curve", action="store_true", help="the error with fewer training rows")
    add_option(
        "--explain",
        metavar="ROW",
        type=int,
        help="Shapley values: each predictor's contribution for this row",
    )


def join_option_values(argv: list[str]) -> list[str]:
    """Rewrite `--cost -1=5` as `--cost=-1=5`, or argparse would read `-1=5` as an option."""
    joined_argv: list[str] = []
    for argument in argv:
        follows_option = bool(joined_argv) and joined_argv[-1] in _OPTIONS_WITH_SIGNED_VALUES
        if follows_option and not argument.startswith("--"):
            joined_argv[-1] += f"={argument}"
        else:
            joined_argv.append(argument)
    return joined_argv


def build_config_from_args(args: argparse.Namespace, target: str | None) -> AnalysisConfig:
    """Build the config from the parsed arguments of `train`.

    Parameters
    ----------
    args : argparse.Namespace
        The arguments that `add_training_options` declares.
    target : str or None
        The name of the target column. Only novelty detection allows None.

    Returns
    -------
    AnalysisConfig
        Hyperparameters that `args` specifies become its `fixed_params`.

    Raises
    ------
    InputError
        If a value is out of range, or options conflict.
    """
    values = {name: getattr(args, name) for name in PARAMETERS}
    fixed_params = tuple(
        (name, PARAMETERS[name].validate_value(value))
        for name, value in values.items()
        if value is not None
    )
    roles = ColumnRoles(
        target=target,
        positive_class=args.positive,
        ignored_columns=tuple(args.ignore),
        included_columns=tuple(args.include),
        task=args.task or _infer_task(args),
        normal_class=args.normal,
        weight=args.weights,
        group=args.group,
        rule=args.rule,
        time=args.time,
        time_gap=args.time_gap,
    )
    preprocessing = PreprocessingConfig(
        drop_missing=args.gaps == "drop",
        min_category_count=args.rare,
        bins=(*args.bins, *args.cuts),
        category_merges=tuple(args.merge),
        ranking_method=args.ranking,
        always_included=tuple(args.pin),
    )
    return AnalysisConfig(
        roles=roles,
        scale=args.scale,
        metric=args.measure,
        model=args.model,
        kernel=args.kernel,
        fixed_params=fixed_params,
        search_folds=args.search_folds,
        validation_folds=args.folds,
        seed=args.seed,
        strategy=args.multiclass,
        class_costs=tuple(args.cost),
        class_priors=tuple(args.prior),
        probability=args.probability,
        use_analytic_params=args.analytic,
        preprocessing=preprocessing,
        feature_selection=args.select,
        holdout_fraction=args.hold_out,
        repeat_count=args.repeats,
        threshold=args.threshold,
    )


def _infer_task(args: argparse.Namespace) -> str | None:
    """Return the task that the other options imply, if any.

    A classifier implies none: treating a continuous target as classes requires `--task`.
    """
    if args.model:
        task = MODELS[args.model].task
        return None if task == "classification" else task
    if args.normal:
        return "novelty"
    return "regression" if args.epsilon is not None or args.analytic else None
