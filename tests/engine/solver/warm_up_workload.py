"""Program that runs every type of model, and fails if any needs a signature that warm-up lacks."""

import sys
from contextlib import suppress

from numba.core.dispatcher import Dispatcher

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.config.model_specs import MODELS, get_applicable_parameters
from svm_engine.config.view_options import ViewOptions
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.plot_data.boundary import build_boundary_plot
from svm_engine.solver.warm_up import warm_up
from tests.support import make_gaussian_classes, make_numeric_table, make_sparse_table, run_analysis

SLICED_VIEW = ViewOptions(is_sliced=True)


def get_compiled_signatures():
    return {
        (function.__name__, signature)
        for module_name, module in sys.modules.items()
        if module_name.startswith("svm_engine.solver.")
        for function in vars(module).values()
        if isinstance(function, Dispatcher)
        for signature in function.signatures
    }


def run_every_data_shape():
    for shape in ((60, 1), (90, 2, 3), (150, 120), (2100, 5)):
        table = make_numeric_table(*make_gaussian_classes(*shape))
        for options in ({"model": "nu-svc", "nu": 0.6}, {"kernel": "poly", "degree": 2, "C": 1e3}):
            result = run_analysis(table, gamma=1, **options)
            build_boundary_plot(result.context, result.final_fit, SLICED_VIEW, ProgressMonitor())
    run_analysis(make_numeric_table(*make_gaussian_classes(80, 40)))


def run_every_model():
    X, y = make_gaussian_classes(900, 30, cluster_std=0.2)
    for table in (make_numeric_table(X[:60], y[:60]), make_sparse_table(X * (X > 1.5), y)):
        target = "y" if table.target is None else table.target
        for model_spec in MODELS.values():
            roles = ColumnRoles(target, task=model_spec.task)
            is_expensive = table.row_count > 100 and not model_spec.has_sparse_solution
            kernels = ("rbf",) if is_expensive else ("linear", "rbf")
            for kernel in kernels:
                parameters = get_applicable_parameters(model_spec.name, kernel)
                defaults = {parameter.name: parameter.default for parameter in parameters}
                with suppress(InputError):
                    result = run_analysis(
                        table,
                        roles,
                        model=model_spec.name,
                        kernel=kernel,
                        validation_folds=2,
                        **defaults,
                    )
                    build_boundary_plot(
                        result.context, result.final_fit, SLICED_VIEW, ProgressMonitor(), 0
                    )


def main():
    warm_up()
    expected = get_compiled_signatures()
    assert expected
    run_every_data_shape()
    run_every_model()
    actual = get_compiled_signatures()
    assert actual == expected, actual - expected


if __name__ == "__main__":
    main()
