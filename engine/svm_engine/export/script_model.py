"""An exported script's `fit` and `predict` functions."""

from svm_engine.core.errors import InputError
from svm_engine.export.decision_rules import USE_C_SVC_MESSAGE, get_sign_and_threshold
from svm_engine.export.script_builder import ScriptBuilder
from svm_engine.pipeline.fitted_pipeline import FittedPipeline
from svm_engine.pipeline.result import FinalFit
from svm_engine.svm.multiclass import DecisionDAG, OneVsRest
from svm_engine.svm.probability import Calibration
from svm_engine.svm.svr import compute_robust_std

# The scikit-learn class and `tol` by model. The ν formulations' scale needs a smaller `tol`.
_SKLEARN_ESTIMATORS = {
    "c-svc": ("SVC", 1e-4),
    "hard-margin": ("SVC", 1e-4),
    "nu-svc": ("NuSVC", 1e-6),
    "epsilon-svr": ("SVR", 1e-4),
    "nu-svr": ("NuSVR", 1e-4),
    "one-class": ("OneClassSVM", 1e-7),
}
_HARD_MARGIN_C = 1e10
_LEAST_SQUARES_CODE = '''
    """A least-squares SVM, which is one linear system. The fitted function is returned."""
    H = pairwise_kernels(X, **KERNEL) + np.diag(1 / (C * weights))
    ones, fitted = np.linalg.solve(H, np.column_stack([np.ones(len(y)), y])).T
    bias = fitted.sum() / ones.sum()
    return lambda new: pairwise_kernels(new, X, **KERNEL) @ (fitted - bias * ones) + bias'''
_DECISION_DAG_CODE = """
    pair = np.zeros((len(CLASSES), len(CLASSES)), int)
    pair[np.triu_indices(len(CLASSES), 1)] = range(values.shape[1])
    first, last = np.zeros(len(values), int), np.full(len(values), len(CLASSES) - 1)
    for _ in CLASSES[1:]:  # the first class left plays the last, and the loser leaves
        last_wins = values[range(len(values)), pair[first, last]] >= 0
        first, last = first + last_wins, last - ~last_wins
    return first"""
_PAIRWISE_COUPLING_CODE = """
    k = len(CLASSES)  # the pairs' probabilities are coupled as by Wu, Lin and Weng
    beats, (i, j) = np.zeros((len(values), k, k)), np.triu_indices(k, 1)
    beats[:, j, i], beats[:, i, j] = chances, 1 - chances
    Q = np.eye(k) * (beats**2).sum(axis=1)[:, None] - beats * beats.transpose(0, 2, 1)
    chances = np.linalg.solve(Q + 1, np.ones((len(values), k, 1)))[:, :, 0]"""
_NORMAL_ROWS_CODE = (
    "known, y, weights = known[y == 0], y[y == 0], weights[y == 0]  # the normal rows"
)


def check_script_exportable(model: FittedPipeline) -> None:
    """Raise InputError if a scikit-learn script cannot reproduce the model.

    Parameters
    ----------
    model : FittedPipeline
    """
    strategy = model.svm.strategy
    model_spec = model.params.model_spec
    if model_spec.is_instance_based:
        raise InputError(
            f"scikit-learn has no '{model_spec.label}' for a script to use. {USE_C_SVC_MESSAGE}"
        )
    if (
        model_spec.name == "ls-svm"
        and strategy.class_count > 2
        and not isinstance(strategy, OneVsRest)
    ):
        raise InputError(
            f"scikit-learn has no '{model_spec.label}' for pairs of classes. Choose one-vs-rest, "
            "or export a LIBSVM model."
        )


def add_prediction_code(builder: ScriptBuilder, fit: FinalFit) -> None:
    """Add the script's `fit` and `predict` functions.

    Parameters
    ----------
    builder : ScriptBuilder
    fit : FinalFit
    """
    if fit.model.params.model in _SKLEARN_ESTIMATORS:
        _add_estimator_code(builder, fit)
    else:
        _add_least_squares_code(builder, fit)
    builder.add_block(
        "def predict(known, y, weights, rows):",
        '"""Learn from the known rows, and answer for the others."""',
        _NORMAL_ROWS_CODE if fit.preprocessed.dataset.task == "novelty" else "",
        "X, new = prepare(known, known), prepare(rows, known)",
        *_build_prediction_lines(builder, fit.model),
    )


def _add_estimator_code(builder: ScriptBuilder, fit: FinalFit) -> None:
    params = fit.model.params
    strategy = fit.model.svm.strategy
    samples = fit.preprocessed.samples
    class_name, tol = _SKLEARN_ESTIMATORS[params.model]
    arguments = {"kernel": params.kernel, **_convert_to_builtins(params.values_by_name), "tol": tol}
    comment = "The chosen parameters."
    method_name = "decision_function"
    if params.model_spec.task == "regression":  # `tol` is in the target's units.
        arguments["tol"] = float(f"{tol * compute_robust_std(samples.y, samples.weights):.0e}")
        method_name = "predict"
    if params.model == "hard-margin":
        arguments["C"] = _HARD_MARGIN_C
        comment = "The chosen parameters. So large a C makes the margin hard."
    if strategy.class_count > 2 and (fit.model.calibration or isinstance(strategy, DecisionDAG)):
        arguments["decision_function_shape"] = "ovo"
    builder.imports.add(f"from sklearn.svm import {class_name}")
    builder.add_constant("PARAMETERS", arguments, comment)
    fit_code = f"{class_name}(**PARAMETERS).fit(X, y, sample_weight=weights)"
    builder.add_block("def fit(X, y, weights):", f"return {fit_code}.{method_name}")


def _add_least_squares_code(builder: ScriptBuilder, fit: FinalFit) -> None:
    params = fit.model.params
    builder.imports.add("from sklearn.metrics.pairwise import pairwise_kernels")
    builder.add_constant("C", float(params.regularization), "The cost of a squared error.")
    kernel_arguments = {"metric": params.kernel, **_convert_to_builtins(dict(params.kernel_values))}
    builder.add_constant("KERNEL", kernel_arguments, "The chosen kernel.")
    builder.add_block("def fit(X, y, weights):", _LEAST_SQUARES_CODE)


def _convert_to_builtins(values: dict[str, float]) -> dict[str, object]:
    return {
        name: int(value) if name == "degree" else float(value) for name, value in values.items()
    }


def _build_prediction_lines(builder: ScriptBuilder, model: FittedPipeline) -> list[str]:
    strategy = model.svm.strategy
    task = model.params.model_spec.task
    if task == "regression":
        return ["return fit(X, y, weights)(new)"]
    if task == "novelty":
        return ["return (fit(X, y, weights)(new) < -1e-5).astype(int)  # the contour is normal"]
    if strategy.class_count == 2:
        sign, threshold = get_sign_and_threshold(model)
        builder.add_constant(
            "THRESHOLD", float(threshold), "The decision value at which the answer changes."
        )
        operator = ">=" if sign > 0 else "<="
        return [f"return (fit(X, 2 * y - 1, weights)(new) {operator} THRESHOLD).astype(int)"]
    if isinstance(strategy, OneVsRest):
        columns_code = (
            "[fit(X, np.where(y == k, 1, -1), weights)(new) for k in range(len(CLASSES))]"
        )
        decision_code = f"values = np.column_stack({columns_code})"
        return_code = "return values.argmax(axis=1)"
    elif model.calibration or isinstance(strategy, DecisionDAG):
        decision_code = (
            "values = -fit(X, y, weights)(new)  # positive for the second class of each pair"
        )
        return_code = _DECISION_DAG_CODE
    else:
        return ["return np.unique(y)[fit(X, y, weights)(new).argmax(axis=1)]  # by votes of pairs"]
    if model.calibration:
        return [decision_code, *_build_calibrated_prediction_lines(builder, model.calibration)]
    return [decision_code, return_code]


def _build_calibrated_prediction_lines(
    builder: ScriptBuilder, calibration: Calibration
) -> list[str]:
    class_weights = calibration.prior_ratios * calibration.class_costs
    builder.add_constant(
        "SLOPES", calibration.slopes.tolist(), "Each machine's sigmoid: its slope,"
    )
    builder.add_constant("OFFSETS", calibration.offsets.tolist(), "and its offset.")
    builder.add_constant("STAKES", class_weights.tolist(), "What each class counts for.")
    return [
        "chances = 1 / (1 + np.exp(np.clip(values * SLOPES + OFFSETS, -16.118, 16.118)))",
        "" if isinstance(calibration.strategy, OneVsRest) else _PAIRWISE_COUPLING_CODE,
        "return (chances * STAKES).argmax(axis=1)",
    ]
