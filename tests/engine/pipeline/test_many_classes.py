"""An analysis with hundreds of classes."""

import pytest

from svm_engine.config.analysis_config import ColumnRoles
from tests.support import make_gaussian_classes, make_numeric_table, run_analysis


@pytest.mark.slow
def test_hundreds_of_classes_use_one_submodel_per_class():
    X, y = make_gaussian_classes(750, 12, class_count=250, cluster_std=0.1)
    result = run_analysis(
        make_numeric_table(X, y),
        ColumnRoles("y", task="classification"),
        C=100,
        gamma=2,
        validation_folds=3,
    )
    assert result.context.strategy.submodel_count == 250
    assert result.validation.estimate.error < 0.02
