"""Baselines predict under the same metric as the SVM."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from svm_engine.comparison.baseline_tuning import train_baseline
from svm_engine.comparison.baselines import build_baselines
from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.table import DataSplits
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from tests.support import make_gaussian_classes, parse_table_from_columns


@pytest.mark.parametrize(("metric", "prior"), [("error", 0.9), ("balanced-error", 0.5)])
def test_baseline_without_sample_weights_applies_them_as_class_weights(metric, prior):
    X, y = make_gaussian_classes(600, 2)
    tables = DataSplits(parse_table_from_columns(a=X[:, 0], b=X[:, 1], count=1 + 8 * y, y=y))
    config = AnalysisConfig(
        roles=ColumnRoles("y", weight="count", positive_class="1"), metric=metric
    )
    context = AnalysisPipeline().build_context(tables, config)
    lda = next(
        baseline for baseline in build_baselines("classification", 0) if baseline.name == "LDA"
    )
    fitted = train_baseline(context, lda, context.training_data, config, ProgressMonitor())
    y_pred = fitted.predict(context.training_data.samples.X_raw)
    probabilities = LinearDiscriminantAnalysis().fit(X, y).predict_proba(X)[:, 1]
    assert np.mean(y_pred == (probabilities > 1 - prior)) > 0.99
