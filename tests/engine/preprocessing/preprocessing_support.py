"""Helpers for tests of preprocessing and feature selection."""

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.data.dataset import build_dataset
from svm_engine.data.table import DataSplits
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.pipeline.fitted_pipeline import PreprocessedData

TIGHT_SOLVER_OPTIONS = SolverOptions(tol=1e-7)


def preprocess_table(table, test=None, target="y", **options):
    """Preprocess the training rows without scaling, with `options` for `PreprocessingConfig`."""
    dataset = build_dataset(
        DataSplits(table, test=test), ColumnRoles(target), PreprocessingConfig(**options)
    )
    return PreprocessedData.from_samples(dataset, dataset.training, "none")
