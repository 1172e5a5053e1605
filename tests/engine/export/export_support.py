"""Datasets and helpers for the tests of exports."""

from typing import NamedTuple

import numpy as np

from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.config.parameters import PARAMETERS
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.table import DataSplits
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.pipeline.threshold import apply_threshold
from tests.engine.io.io_support import format_csv_text
from tests.support import (
    format_libsvm_text,
    make_gaussian_classes,
    make_numeric_table,
    make_sine_regression,
    make_sparse_table,
    parse_table_text,
)

RBF_PARAMS = {"kernel": "rbf", "gamma": 0.7}
POLY_PARAMS = {"kernel": "poly", "gamma": 0.5, "degree": 2, "coef0": 1}
DEFAULT_PARAMS = {**RBF_PARAMS, "C": 2}


class Analysis(NamedTuple):
    """The leading arguments of `export_python_script`."""

    tables: DataSplits
    config: AnalysisConfig
    result: AnalysisResult

    @property
    def test_predictions(self):
        return self.result.validation.predictions

    @property
    def predicted_labels(self):
        class_names = self.result.context.dataset.class_names
        return [class_names[index] for index in self.test_predictions.y_pred]


def analyze_tables(training, test=None, roles="y", **options):
    """Run an analysis. `options` holds hyperparameters and fields of AnalysisConfig."""
    fixed_params = tuple((name, options.pop(name)) for name in PARAMETERS if name in options)
    if not isinstance(roles, ColumnRoles):
        roles = ColumnRoles(target=roles)
    config = AnalysisConfig(roles=roles, fixed_params=fixed_params, **options)
    tables = DataSplits(training, test=test)
    pipeline = AnalysisPipeline()
    context = pipeline.build_context(tables, config)
    result = pipeline.run_analysis(context, config, ProgressMonitor(), lambda partial_result: None)
    if isinstance(config.threshold, float):
        result = apply_threshold(result, config.threshold)
    return Analysis(tables, config, result)


def analyze_numeric_data(dataset, **options):
    """Return X_test and the analysis of a class count, "regression", "separable" or "sparse"."""
    if dataset == "regression":
        X, y = make_sine_regression(240)
    else:
        class_count = dataset if isinstance(dataset, int) else 2
        X, y = make_gaussian_classes(240, class_count=class_count, cluster_std=1.3)
    if dataset == "separable":
        X = X + 5 * y[:, None]
    if dataset == "sparse":
        rng = np.random.default_rng(0)
        X = rng.normal(y[:, None], size=(240, 30)) * (rng.random((240, 30)) < 0.15)
        X[:, 3] = 0
        X[:, 7] = np.abs(X[:, 7]) + 2
        make_table = make_sparse_table
        options.setdefault("roles", "label")
    else:
        X = X * np.arange(1, X.shape[1] + 1) + 3
        make_table = make_numeric_table
    training = make_table(X[:120], y[:120])
    test = make_table(X[120:], y[120:])
    return X[120:], analyze_tables(training, test, **options)


def format_unlabeled_libsvm(X):
    return format_libsvm_text(np.ascontiguousarray(X), np.zeros(len(X), int))


def make_mixed_type_csv(seed, names=("age", "soil", "sown", "w", "y"), labels=("poor", "rich")):
    """Return CSV whose missing values, rare levels, dates and weights all affect predictions."""
    rng = np.random.default_rng(seed)
    rows = [names]
    for index in range(160):
        age = rng.normal(50, 10)
        soil_code = rng.integers(3)
        hours = rng.integers(30000)
        score = (age - 50) / 10 + soil_code - 1 + (hours - 15000) / 9000 + rng.normal(0, 0.5)
        soil = f"odd{seed}{index % 3}" if index % 16 == 0 else ("clay", "=loam", "sand")[soil_code]
        timestamp = str(np.datetime64("2019-01-01T00:00") + 60 * hours).replace("T", " ")
        cells = ["" if rng.random() < 0.05 else cell for cell in (round(age, 1), soil, timestamp)]
        weight = 1 + index % 3
        rows.append([*cells, weight, labels[1] if score > 0.4 else labels[0]])
    return format_csv_text(rows)


def analyze_csv_text(training_text, test_text, **options):
    training = parse_table_text(training_text, "a.csv")
    test = parse_table_text(test_text, "b.csv")
    return analyze_tables(training, test, **options)


def write_exported_files(exported, output_directory):
    """Write all files, and return the path of the main one."""
    for name, chunks in exported.files.items():
        (output_directory / name).write_text("".join(chunks), "utf-8", newline="")
    return output_directory / next(iter(exported.files))
