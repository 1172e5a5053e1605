"""Exported Python scripts, run and compared with the workbench's predictions."""

import csv
import io
import runpy
import subprocess
import sys

import numpy as np
import pytest

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.core.errors import InputError
from svm_engine.export.script import export_python_script
from tests.engine.export.export_support import (
    DEFAULT_PARAMS,
    POLY_PARAMS,
    RBF_PARAMS,
    analyze_csv_text,
    analyze_numeric_data,
    format_unlabeled_libsvm,
    make_mixed_type_csv,
    write_exported_files,
)
from tests.engine.io.io_support import format_csv_text
from tests.support import make_review_texts


@pytest.fixture
def run_script(tmp_path, monkeypatch, capsys):
    """Return a function that exports an analysis, runs the script and returns its output."""

    def export_and_run(analysis, input_text=None):
        script_path = write_exported_files(export_python_script(*analysis, "m.py"), tmp_path)
        argv = [str(script_path)]
        if input_text:
            input_path = tmp_path / "new"
            input_path.write_text(input_text, "utf-8")
            argv.append(str(input_path))
        monkeypatch.setattr(sys, "argv", argv)
        runpy.run_path(str(script_path), run_name="__main__")
        return capsys.readouterr().out

    return export_and_run


def parse_predictions(output):
    return [row["prediction"] for row in csv.DictReader(io.StringIO(output))]


def get_expected_labels(analysis):
    labels = analysis.predicted_labels
    assert len(set(labels)) > 1
    return labels


def format_prediction_input(dataset, X):
    if dataset == "sparse":
        return format_unlabeled_libsvm(X)
    header = [f"x{index + 1}" for index in range(X.shape[1])]
    return format_csv_text([header, *X.tolist()])


@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        *(
            (2, {**POLY_PARAMS, "C": 1, "scale": scale})
            for scale in ("unit", "symmetric", "standard", "none")
        ),
        (2, {**DEFAULT_PARAMS, "scale": "common", "feature_selection": 2}),
        (2, {**RBF_PARAMS, "model": "nu-svc", "nu": 0.6}),
        (2, {**DEFAULT_PARAMS, "model": "ls-svm"}),
        ("separable", {"kernel": "linear", "model": "hard-margin"}),
        (2, {**DEFAULT_PARAMS, "threshold": 0.6, "class_costs": (("1", 3.0),)}),
        (2, {**DEFAULT_PARAMS, "threshold": 0.8, "probability": True}),
        (2, {**RBF_PARAMS, "roles": ColumnRoles(target="y", task="novelty"), "nu": 0.2}),
        *(
            (4, {**DEFAULT_PARAMS, "strategy": strategy})
            for strategy in ("one-vs-one", "one-vs-all", "dag")
        ),
        (4, {**DEFAULT_PARAMS, "probability": True, "class_costs": (("1", 3.0),)}),
        (3, {**DEFAULT_PARAMS, "probability": True, "strategy": "one-vs-all", "model": "ls-svm"}),
        *(
            ("sparse", {**DEFAULT_PARAMS, "scale": scale})
            for scale in ("unit", "symmetric", "common", "none")
        ),
        ("sparse", {"kernel": "linear", "C": 1, "scale": "standard"}),
        ("sparse", {**POLY_PARAMS, "C": 1, "feature_selection": 9}),
    ],
)
def test_class_predictions_match(run_script, dataset, options):
    X, analysis = analyze_numeric_data(dataset, **options)
    output = run_script(analysis, format_prediction_input(dataset, X))
    assert parse_predictions(output) == get_expected_labels(analysis)


@pytest.mark.parametrize(
    "options",
    [
        {**DEFAULT_PARAMS, "epsilon": 0.1},
        {**POLY_PARAMS, "model": "nu-svr", "C": 1, "nu": 0.43},
        {**DEFAULT_PARAMS, "model": "ls-svr"},
    ],
)
def test_regression_predictions_match(run_script, options):
    X, analysis = analyze_numeric_data("regression", **options)
    output = run_script(analysis, format_prediction_input("regression", X))
    actual = np.array(parse_predictions(output), float)
    assert actual == pytest.approx(analysis.test_predictions.y_pred, abs=5e-3)


@pytest.mark.parametrize(
    ("preprocessing", "options"),
    [
        (PreprocessingConfig(min_category_count=8), {}),
        (
            PreprocessingConfig(bins=(("age", 4),), category_merges=(("soil", ("clay", "sand")),)),
            {},
        ),
        (PreprocessingConfig(min_category_count=8), {"feature_selection": 2, "scale": "standard"}),
    ],
)
def test_preprocessing_of_mixed_types_matches(run_script, preprocessing, options):
    test_text = make_mixed_type_csv(1)
    analysis = analyze_csv_text(
        make_mixed_type_csv(0),
        test_text,
        roles=ColumnRoles(target="y", weight="w"),
        preprocessing=preprocessing,
        **DEFAULT_PARAMS,
        **options,
    )
    expected = get_expected_labels(analysis)
    assert parse_predictions(run_script(analysis, test_text)) == expected
    assert parse_predictions(run_script(analysis, test_text.replace(",,", ",NA,"))) == expected


def make_review_csv(seed):
    texts, labels = make_review_texts(seed=seed)
    texts = [
        f"{text} {100 + index} 温度!" if index % 3 else text for index, text in enumerate(texts)
    ]
    rows = zip(np.arange(200) % 7, texts, labels, strict=True)
    return format_csv_text([("n", "review", "y"), *rows])


@pytest.mark.parametrize("feature_selection", [None, 12])
def test_tfidf_weighting_matches(run_script, feature_selection):
    test_text = make_review_csv(1)
    analysis = analyze_csv_text(
        make_review_csv(0),
        test_text,
        roles=ColumnRoles(target="n", task="regression"),
        **DEFAULT_PARAMS,
        epsilon=0.1,
        feature_selection=feature_selection,
    )
    actual = np.array(parse_predictions(run_script(analysis, test_text)), float)
    assert actual == pytest.approx(analysis.test_predictions.y_pred, abs=5e-3)


def test_printed_error_is_cross_validated(run_script):
    _, analysis = analyze_numeric_data(2, kernel="rbf", gamma=200, C=100)  # Overfits.
    training_predictions = analysis.result.final_fit.training_predictions
    np.testing.assert_array_equal(training_predictions.y_pred, training_predictions.y_true)
    error_line, warning_line = run_script(analysis).splitlines()
    assert 0.2 < float(error_line.removeprefix("Cross-validated error: ")) < 0.6
    assert "search score" not in warning_line


def test_tuned_model_prints_a_bias_warning(run_script):
    _, analysis = analyze_numeric_data("sparse", kernel="linear")
    assert "search score" in run_script(analysis)


@pytest.mark.parametrize(
    "roles", [ColumnRoles(target="y", time="age"), ColumnRoles(target=None, task="novelty")]
)
def test_cross_validation_supports_time_order_and_unlabeled_data(run_script, roles):
    analysis = analyze_csv_text(
        make_mixed_type_csv(0),
        make_mixed_type_csv(1),
        roles=roles,
        preprocessing=PreprocessingConfig(drop_missing=True),
        nu=0.2,
        **RBF_PARAMS,
    )
    metric_line = run_script(analysis).splitlines()[0]
    assert 0.05 < float(metric_line.rpartition(" ")[2]) < 0.5


@pytest.mark.slow
def test_special_characters_are_escaped_and_the_script_runs_in_isolation(tmp_path):
    names = ("<b>x</b>", "a\"b'''\\", "温度", "@w", '=y"""')
    labels = ("=1+1", "'-温\\n\"")
    training_text = make_mixed_type_csv(0, names, labels)
    test_text = make_mixed_type_csv(1, names, labels)
    roles = ColumnRoles(target=names[4], weight="@w")
    analysis = analyze_csv_text(training_text, test_text, roles=roles, **DEFAULT_PARAMS)
    script, data_text = map("".join, export_python_script(*analysis, "it's 温.py").files.values())
    assert "svm_engine" not in script
    assert "'<b>x</b>'" in script
    assert "'温度'" in script
    cells = {cell for row in csv.reader(io.StringIO(data_text)) for cell in row}
    assert {"'=loam", "'=1+1", "'@w"} <= cells
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)

    script_path = write_exported_files(export_python_script(*analysis, "it's 温.py"), tmp_path)
    input_path = tmp_path / "new.csv"
    input_path.write_text(test_text, "utf-8")
    command = [sys.executable, "-I", script_path, input_path]
    process = subprocess.run(command, capture_output=True, check=True)
    expected = [f"'{label}" for label in get_expected_labels(analysis)]
    assert parse_predictions(process.stdout.decode()) == expected
    assert b"odd10" in process.stderr


def test_unused_preprocessing_steps_are_omitted():
    _, analysis = analyze_numeric_data(2, **DEFAULT_PARAMS)
    (script,) = export_python_script(*analysis, "m.py").files["m.py"]
    assert len(script.splitlines()) < 100
    assert not any(step in script for step in ("CATEGORIES", "BINS", "DATES", "Tfidf", "WEIGHT"))


@pytest.mark.parametrize(
    ("model", "remedy"), [("soft-nearest-neighbour", "SVM with C"), ("ls-svm", "LIBSVM model")]
)
def test_unsupported_model_is_rejected_with_a_remedy(model, remedy):
    _, analysis = analyze_numeric_data(3, model=model, **RBF_PARAMS, C=0.5)
    with pytest.raises(InputError, match=remedy):
        export_python_script(*analysis, "m.py")
