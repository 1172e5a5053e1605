"""Data generators and shortcuts that several test packages use."""

import io
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.config.file_options import FileOptions, PastedText
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.model_specs import MODELS
from svm_engine.config.parameters import PARAMETERS
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.table import Column, DataSplits, Table
from svm_engine.io.loading import read_table
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.svm.multiclass import build_strategy
from svm_engine.svm.training import fit_svm
from svm_workbench.project_file.converters.config import decode_config, encode_config
from svm_workbench.project_file.json_text import parse_json
from svm_workbench.project_file.records import RecordReader, RecordWriter
from svm_workbench.project_file.schema import ConfigRecord

REPOSITORY_ROOT = Path(__file__).resolve().parents[1]
SHARED_DATA_DIRECTORY = REPOSITORY_ROOT.parent / "shared" / "data"


def require_shared_dataset(name):
    """Return the path of a public dataset, or skip the test if it is missing."""
    path = SHARED_DATA_DIRECTORY / name
    if not path.exists():
        pytest.skip(f"the public data set {name} is not in ../shared/data")
    return path


def load_shared_libsvm(name):
    X, y = load_svmlight_file(str(require_shared_dataset(name)))
    return X.toarray(), y


def make_gaussian_classes(row_count=120, input_count=4, class_count=2, cluster_std=1.0, seed=0):
    """Return `X, y` of overlapping Gaussian classes of equal size."""
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % class_count
    centers = rng.normal(size=(class_count, input_count))
    return centers[y] + cluster_std * rng.normal(size=(row_count, input_count)), y


def make_numeric_table(X, y, name="made"):
    """Return a table with the numeric columns x1, x2, … and y."""
    input_columns = [
        Column(f"x{number}", "number", np.array(values, float))
        for number, values in enumerate(X.T, 1)
    ]
    return Table(name, (*input_columns, Column("y", "number", np.array(y, float))))


def format_libsvm_text(X, y):
    buffer = io.BytesIO()
    dump_svmlight_file(X, y, buffer, zero_based=False)
    return buffer.getvalue().decode()


def parse_table_text(text, name="made", **options):
    return read_table(PastedText(text, name), FileOptions(**options))


def make_sparse_table(X, y, name="made"):
    return parse_table_text(format_libsvm_text(X, y), name)


def make_sine_regression(row_count=150, input_count=2, noise_std=0.2, seed=0):
    """Return `X, y` of a sine wave with a linear trend and Gaussian noise."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (row_count, input_count))
    return X, np.sin(2 * X[:, 0]) + 0.5 * X[:, -1] + noise_std * rng.normal(size=row_count)


def fit_on_arrays(
    X, y, model, kernel="rbf", weights=None, strategy="one-vs-one", tol=1e-3, **param_values
):
    """Fit the model named `model` without preprocessing."""
    multiclass_strategy = build_strategy(MODELS[model].task, int(np.max(y)) + 1, strategy)
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    params = Hyperparameters.from_values(model, kernel, param_values)
    return fit_svm(
        X, y, weights, multiclass_strategy, params, SolverOptions(tol=tol), ProgressMonitor()
    )


def write_csv(path, X, y, names=None):
    names = names or [*(f"x{index + 1}" for index in range(X.shape[1])), "y"]
    lines = [",".join(map(str, [*row, label])) for row, label in zip(X.tolist(), y, strict=True)]
    path.write_text("\n".join([",".join(names), *lines]) + "\n", "utf-8")
    return path


def run_analysis(
    tables, target="y", solver_options=None, on_partial_result=lambda _: None, **options
):
    """Analyze a `Table` or `DataSplits`.

    `target` is a column name or `ColumnRoles`. `options` holds fixed hyperparameters, such as
    `C`, and fields of `AnalysisConfig`.
    """
    splits = DataSplits(tables) if isinstance(tables, Table) else tables
    fixed_params = tuple((name, options.pop(name)) for name in PARAMETERS if name in options)
    roles = target if isinstance(target, ColumnRoles) else ColumnRoles(target)
    config = AnalysisConfig(roles=roles, fixed_params=fixed_params, **options)
    pipeline = AnalysisPipeline(solver_options)
    context = pipeline.build_context(splits, config)
    return pipeline.run_analysis(context, config, ProgressMonitor(), on_partial_result)


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            worksheet = workbook.add_worksheet(name)
            for row_index, row in enumerate(rows):
                worksheet.write_row(row_index, 0, row)
    return path


def make_review_texts(row_count=200, seed=0):
    """Return short texts and their labels. The first word predicts the label, with 5% noise."""
    rng = np.random.default_rng(seed)
    noise_words = [f"w{first}{second}" for first in "abcdef" for second in "abcdef"]
    y = np.arange(row_count) % 2
    flipped_mask = rng.random(row_count) < 0.05
    keywords = np.array(["dreadful", "Splendid"])[y ^ flipped_mask]
    texts = [" ".join([keyword, *rng.choice(noise_words, 7)]) for keyword in keywords]
    return texts, np.array(["cross", "pleased"])[y].tolist()


def parse_table_from_columns(**columns):
    """Format the columns as CSV text, and parse that with type inference."""
    rows = [columns, *zip(*columns.values(), strict=True)]
    return parse_table_text("\n".join(",".join(map(str, row)) for row in rows), "t.csv")


def round_trip_config(config):
    """Return `config` after encoding it as a project's JSON and decoding that."""
    writer = RecordWriter()
    reference = writer.add(config, encode_config)
    reader = RecordReader([parse_json(line) for line in writer.lines], arrays={})
    return reader.get(reference, ConfigRecord, decode_config)
