"""The one-vs-rest and DAGSVM strategies, compared with reference implementations."""

import numpy as np
import pytest
import sklearn.svm
from sklearn.multiclass import OneVsRestClassifier

from svm_engine.svm.multiclass import DecisionDAG, OneVsOne
from tests.support import fit_on_arrays, make_gaussian_classes


@pytest.mark.parametrize(("kernel", "row_count"), [("rbf", 200), ("rbf", 900), ("linear", 900)])
def test_one_vs_rest_matches_scikit_learn(kernel, row_count):
    X, y = make_gaussian_classes(row_count, 4, 4)
    reference = OneVsRestClassifier(sklearn.svm.SVC(kernel=kernel, gamma=0.3, tol=1e-7)).fit(X, y)
    model = fit_on_arrays(X, y, "c-svc", kernel, strategy="one-vs-all", gamma=0.3, tol=1e-7)
    decision_values = model.decision_function(X)
    np.testing.assert_allclose(decision_values, reference.decision_function(X), atol=1e-3)
    np.testing.assert_array_equal(model.strategy.predict(decision_values), reference.predict(X))


@pytest.mark.parametrize("class_count", [3, 4, 7])
def test_dag_compares_the_first_and_last_remaining_classes(class_count):
    class_pairs = [tuple(pair) for pair in OneVsOne(class_count).class_pairs]
    decision_values = np.random.default_rng(0).normal(size=(300, len(class_pairs)))

    def predict_row(row_values):
        remaining = list(range(class_count))
        while len(remaining) > 1:
            submodel_index = class_pairs.index((remaining[0], remaining[-1]))
            remaining.pop(0 if row_values[submodel_index] >= 0 else -1)
        return remaining[0]

    expected = [predict_row(row_values) for row_values in decision_values]
    assert DecisionDAG(class_count).predict(decision_values).tolist() == expected
