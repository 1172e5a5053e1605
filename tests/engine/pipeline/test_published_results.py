"""Results from the literature, reproduced on public datasets."""

import numpy as np
import pytest

from svm_engine.data.table import DataSplits
from svm_engine.inspection.evaluation import evaluate_result
from svm_engine.io.loading import read_table
from tests.support import make_numeric_table, require_shared_dataset, run_analysis


def load_train_test_tables(stem):
    directory_name, file_stem = stem.split("/")
    directory = require_shared_dataset(directory_name)
    training_path = next(directory.glob(f"{file_stem}_train.csv*"))
    test_path = next(directory.glob(f"{file_stem}_test.csv*"))
    return DataSplits(read_table(training_path), test=read_table(test_path))


@pytest.mark.parametrize(("C", "expected"), [(10_000, 0.62), (0.01, 0.85)])
def test_esl_mixture_support_vector_fraction(C, expected):
    table = read_table(require_shared_dataset("seeds/esl_mixture.csv"))
    result = run_analysis(table, kernel="linear", C=C, scale="none")
    assert result.final_fit.model.svm.support_indices.size / 200 == pytest.approx(
        expected, abs=0.011
    )


def test_satimage_accuracy():
    tables = load_train_test_tables("bench/satimage")
    result = run_analysis(tables, "classes", C=16, gamma=1, scale="symmetric", metric="error")
    assert 1 - result.validation.estimate.error == pytest.approx(0.913, abs=0.002)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"kernel": "linear", "C": 10, "scale": "none"}])
def test_khan_linear_model_makes_two_errors_in_twenty(options):
    result = run_analysis(load_train_test_tables("seeds/khan"), "tumour", **options)
    assert result.final_fit.model.params.kernel == "linear"
    assert result.validation.estimate.unweighted_error == 2 / 20
    predictions = result.final_fit.training_predictions
    np.testing.assert_array_equal(predictions.y_pred, predictions.y_true)


def test_ketchup_majority_class_rates():
    training = read_table(require_shared_dataset("seeds/ketchup_train.csv"))
    test = read_table(require_shared_dataset("seeds/ketchup_test.csv"))
    rates = []
    for tables in (DataSplits(training), DataSplits(training, test=test)):
        result = run_analysis(tables, "brand", kernel="linear", C=1, metric="error")
        rates.append(1 - result.validation.estimate.baseline_error)
    assert np.round(rates, 4).tolist() == [0.8911, 0.8833]


@pytest.mark.slow
def test_class_costs_lower_the_mean_cost_on_german_credit():
    table = read_table(require_shared_dataset("seeds/german_credit.csv"))

    def compute_mean_cost(**options):
        counts = evaluate_result(run_analysis(table, "class", **options)).confusion_matrix
        return (5 * counts[1, 0] + counts[0, 1]) / 1000

    assert compute_mean_cost(class_costs=(("bad", 5),)) < 0.6
    assert compute_mean_cost() > 0.8


def load_mnist_arrays(split_name):
    table = read_table(require_shared_dataset(f"seeds/mnist58_{split_name}.csv.gz"))
    X = np.column_stack([column.values for column in table.columns if column.name != "digit"])
    return X, table.get_column("digit").values


@pytest.mark.slow
def test_twenty_mnist_digits_give_cherkassky_error():
    X, y = load_mnist_arrays("all")
    test_table = make_numeric_table(*load_mnist_arrays("test"))
    errors = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        row_indices = np.concatenate(
            [rng.choice(np.flatnonzero(y == digit), 10, replace=False) for digit in (5, 8)]
        )
        training_table = make_numeric_table(X[row_indices], y[row_indices])
        result = run_analysis(DataSplits(training_table, test=test_table))
        assert result.search is None
        assert result.context.scaling_method == "common"
        errors.append(result.validation.estimate.error)
    assert 0.12 < np.mean(errors) < 0.18
