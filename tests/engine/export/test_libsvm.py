"""Exported LIBSVM models, run by LIBSVM's own programs."""

import csv
import io
import shutil
import subprocess

import numpy as np
import pytest

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.core.errors import InputError
from svm_engine.export.libsvm import export_libsvm_model
from tests.engine.export.export_support import (
    DEFAULT_PARAMS,
    POLY_PARAMS,
    RBF_PARAMS,
    analyze_csv_text,
    analyze_numeric_data,
    analyze_tables,
    format_unlabeled_libsvm,
    make_mixed_type_csv,
    write_exported_files,
)
from tests.support import make_review_texts, parse_table_from_columns


def run_svm_predict(exported, X, directory, *flags):
    """Return the output of svm-scale and svm-predict for the unscaled rows `X`."""
    if not (shutil.which("svm-scale") and shutil.which("svm-predict")):
        pytest.skip("svm-scale and svm-predict are not installed (Debian: libsvm-tools)")
    write_exported_files(exported, directory)
    (directory / "raw").write_text(format_unlabeled_libsvm(X))
    scaled = subprocess.check_output(["svm-scale", "-r", "m.range", "raw"], cwd=directory)
    (directory / "scaled").write_bytes(scaled)
    subprocess.check_output(["svm-predict", *flags, "scaled", "m.model", "out"], cwd=directory)
    return np.loadtxt(directory / "out", skiprows=1 if flags else 0)


def export_model(analysis):
    return export_libsvm_model(analysis.result, "m.model")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        *(
            (2, {**DEFAULT_PARAMS, "scale": scale})
            for scale in ("unit", "symmetric", "standard", "common", "none")
        ),
        (2, {"kernel": "linear", "C": 1, "scale": "none"}),
        (2, {**POLY_PARAMS, "C": 1, "scale": "symmetric"}),
        (2, {"kernel": "sigmoid", "gamma": 0.2, "coef0": -0.5, "C": 5}),
        (2, {**RBF_PARAMS, "model": "nu-svc", "nu": 0.6}),
        (2, {**DEFAULT_PARAMS, "model": "ls-svm"}),
        ("separable", {"kernel": "linear", "model": "hard-margin"}),
        (2, {**DEFAULT_PARAMS, "feature_selection": 2}),
        (2, {**DEFAULT_PARAMS, "threshold": 0.6}),
        (2, {**DEFAULT_PARAMS, "threshold": 0.8, "probability": True}),
        ("sparse", DEFAULT_PARAMS),
        ("sparse", {**POLY_PARAMS, "C": 1, "scale": "standard", "feature_selection": 9}),
    ],
)
def test_binary_predictions_match(tmp_path, dataset, options):
    X, analysis = analyze_numeric_data(dataset, **options)
    exported = export_model(analysis)
    expected = list(map(int, analysis.predicted_labels))
    assert list(exported.files) == ["m.model", "m.range"]
    assert len(set(expected)) == 2
    assert run_svm_predict(exported, X, tmp_path).tolist() == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [DEFAULT_PARAMS, {"kernel": "linear", "model": "ls-svm", "C": 1}]
)
def test_multiclass_predictions_differ_only_on_tied_votes(tmp_path, options):
    X, analysis = analyze_numeric_data(4, **options)
    exported = export_model(analysis)
    votes = analysis.result.context.strategy.count_votes(analysis.test_predictions.decision_values)
    expected = votes.argmax(axis=1)
    assert (run_svm_predict(exported, X, tmp_path) == expected).all()
    assert np.mean(expected == np.array(analysis.predicted_labels, int)) > 0.9
    assert any("votes tie" in note for note in exported.notes)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {**DEFAULT_PARAMS, "epsilon": 0.1},
        {**DEFAULT_PARAMS, "epsilon": 50},  # Gives no support vectors.
        {**POLY_PARAMS, "model": "nu-svr", "C": 1, "nu": 0.5},
        {"kernel": "linear", "model": "ls-svr", "C": 1},
    ],
)
def test_regression_predictions_match(tmp_path, options):
    X, analysis = analyze_numeric_data("regression", **options)
    actual = run_svm_predict(export_model(analysis), X, tmp_path)
    assert actual == pytest.approx(analysis.test_predictions.y_pred, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("kernel_params", [RBF_PARAMS, {"kernel": "linear"}])
def test_outlier_predictions_match(tmp_path, kernel_params):
    roles = ColumnRoles(target="y", task="novelty")
    X, analysis = analyze_numeric_data(2, roles=roles, nu=0.2, **kernel_params)
    actual = run_svm_predict(export_model(analysis), X, tmp_path)
    assert set(actual) == {1, -1}
    assert ((actual < 0) == analysis.test_predictions.y_pred).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("class_count", "options", "tolerance"),
    [(2, {"class_priors": (("1", 0.2),), "threshold": 0.3}, 1e-4), (3, {}, 5e-3)],
)
def test_probabilities_match(tmp_path, class_count, options, tolerance):
    X, analysis = analyze_numeric_data(class_count, probability=True, **DEFAULT_PARAMS, **options)
    output = run_svm_predict(export_model(analysis), X, tmp_path, "-b", "1")
    calibration = analysis.result.final_fit.model.calibration
    expected = calibration.predict_proba(analysis.test_predictions.decision_values)
    assert output[:, 1:] == pytest.approx(expected, abs=tolerance)


def encode_feature(row, legend_entry):
    name = legend_entry["name"]
    encoding = legend_entry["value to write"]
    cell = row[name.split()[0]]
    if not cell:
        return float(legend_entry["for a gap"])
    if encoding.startswith("1 if at least"):
        return float(cell) >= float(encoding.split()[4])
    return repr(cell) not in encoding if "rare" in name else name == f"soil = {cell}"


@pytest.mark.slow
def test_rows_encoded_by_the_legend_get_matching_predictions(tmp_path):
    test_text = make_mixed_type_csv(1)
    analysis = analyze_csv_text(
        make_mixed_type_csv(0),
        test_text,
        roles=ColumnRoles(target="y", ignored_columns=("w", "sown")),
        preprocessing=PreprocessingConfig(min_category_count=8, bins=(("age", (50.05,)),)),
        **DEFAULT_PARAMS,
    )
    exported = export_model(analysis)
    legend = list(csv.DictReader(io.StringIO(*exported.files["m.legend.csv"])))
    features = [entry for entry in legend if entry["kind"] == "feature"]
    class_names = {
        int(entry["number"]): entry["name"] for entry in legend if entry["kind"] == "class"
    }
    assert [entry["number"] for entry in features] == list("12345")
    rows = csv.DictReader(io.StringIO(test_text))
    X = np.array([[encode_feature(row, entry) for entry in features] for row in rows], float)
    actual = [class_names[label] for label in run_svm_predict(exported, X, tmp_path)]
    assert actual == analysis.predicted_labels


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"model": "soft-nearest-neighbour"}, "SVM with C"),
        ({"strategy": "one-vs-all"}, "one-vs-one"),
        ({"strategy": "dag"}, "one-vs-one"),
        ({"probability": True, "class_costs": (("1", 5.0),)}, "probabilities off"),
    ],
)
def test_unsupported_model_is_rejected_with_a_remedy(options, remedy):
    _, analysis = analyze_numeric_data(3, **RBF_PARAMS, C=0.5, **options)
    with pytest.raises(InputError, match=f"cannot hold.*{remedy}"):
        export_model(analysis)


def test_free_text_is_rejected():
    texts, labels = make_review_texts()
    analysis = analyze_tables(
        parse_table_from_columns(review=texts, y=labels), kernel="linear", C=1
    )
    with pytest.raises(InputError, match=r"free text.*Python script"):
        export_model(analysis)
