"""The `describe` and `train` subcommands."""

import json
import subprocess
import sys

import numpy as np
import pytest
import sklearn.svm

from tests.support import (
    make_gaussian_classes,
    make_sine_regression,
    require_shared_dataset,
    write_csv,
)
from tests.workbench.cli.cli_support import get_headless_environment


@pytest.fixture
def data_path(tmp_path):
    X, y = make_gaussian_classes(100)
    return write_csv(tmp_path / "data.csv", X, np.array(["well", "ill"])[y])


@pytest.fixture
def run_json(run_cli):
    """Return a function that runs the command with `--json` and returns the parsed output."""

    def run_command(*arguments):
        return json.loads(run_cli(*arguments, "--json").out)

    return run_command


def test_describe_reports_column_types_and_roles(run_json, tmp_path):
    path = tmp_path / "small.csv"
    path.write_text("age,seen,ill\n50,2024-01-02,no\n,2024-01-03,yes\n60,2024-02-01,no\n")
    assert run_json("describe", path) == {
        "rows": 3,
        "target": "ill",
        "warnings": [],
        "columns": [
            {"name": "age", "kind": "number", "role": "input", "missing": 1, "mean": 55},
            {
                "name": "seen",
                "kind": "date",
                "role": "input",
                "missing": 0,
                "range": ["2024-01-02", "2024-02-01"],
            },
            {
                "name": "ill",
                "kind": "category",
                "role": "target",
                "missing": 0,
                "levels": ["no", "yes"],
            },
        ],
    }
    assert run_json("describe", path, "--target", "AGE")["target"] == "age"


def test_train_with_fixed_params_matches_scikit_learn(run_json, data_path):
    X, y = make_gaussian_classes(100)
    arguments = ["--target", "y", "-C", 2, "--gamma", 0.5, "--scale", "none", "--ignore", "x4"]
    report = run_json("train", data_path, *arguments, "--test", data_path, "--positive", "ill")
    model = sklearn.svm.SVC(C=2, gamma=0.5).fit(X[:, :3], y)
    assert report["parameters"] == {"C": 2, "gamma": 0.5}
    assert report["positive"] == "ill"
    assert "a training error" in report["estimate"]["method"]
    assert report["support_vectors"] == model.support_.size
    assert report["estimate"]["error"] == pytest.approx(1 - model.score(X[:, :3], y))


@pytest.mark.parametrize(
    ("arguments", "expected_parameters", "expected_method"),
    [
        (["--gamma", 2], {"C", "gamma"}, "5-fold double"),
        (["--nu", 0.5, "--kernel", "rbf"], {"nu", "gamma"}, "5-fold double"),
        (["--degree", 2, "--folds", 3], {"C", "gamma", "degree", "coef0"}, "3-fold double"),
        (["--kernel", "sigmoid"], {"C", "gamma", "coef0"}, "5-fold double"),
        (["--kernel", "linear", "-C", 1], {"C"}, "10-fold cross"),
        (["--kernel", "linear", "-C", 1, "--folds", "loo"], {"C"}, "leave-one-out"),
    ],
)
@pytest.mark.slow
def test_train_searches_unspecified_params(
    run_json, data_path, arguments, expected_parameters, expected_method
):
    report = run_json("train", data_path, "--target", "y", *arguments)
    estimate = report["estimate"]
    assert set(report["parameters"]) == expected_parameters
    assert expected_method in estimate["method"]
    assert report["task"] == "classification"
    assert report["converged"] is True
    assert estimate["metric"] == "error"
    lower_bound, upper_bound = estimate["interval"]
    assert lower_bound < estimate["error"] < upper_bound < estimate["baseline"]


@pytest.mark.slow
def test_seed_determines_the_result(run_json, data_path):
    report = run_json("train", data_path, "--target", "y", "--seed", 1)
    assert run_json("train", data_path, "--target", "y", "--seed", 1) == report
    assert run_json("train", data_path, "--target", "y", "--seed", 2) != report


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "--target 'y'"),
        (["--target", "x1", "--model", "c-svc"], "--task classification"),
        (["--target", "x1", "--cost", "ill=2"], "--cost is for classification"),
        (["--target", "x1", "--analytic", "-C", "1"], "--analytic sets C"),
        (["--target", "y", "--epsilon", "1"], "must hold numbers"),
        (["--target", "y", "--cost", "sick=2"], "no class 'sick'"),
        (["--target", "y", "--cost", "ill=0"], "must be above zero"),
        (["--target", "y", "--cost", "ill=2", "--cost", "ILL=3"], "'ill' is given two costs"),
        (["--target", "y", "--prior", "ill=5"], "between 0 and 1"),
        (["--target", "y", "--prior", "ill=.2", "--prior", "well=.2"], "add up to 40%"),
        (["--target", "y", "--cost", "ill=2", "--measure", "error"], "their own scoring metric"),
        (["--target", "y", "--model", "ls-svm", "--kernel", "sigmoid"], "measures distances"),
        (["--target", "y", "--model", "hard-margin", "--kernel", "linear"], "cannot be separated"),
        (["--target", "y", "--ignore", "x9"], "no column 'x9'"),
        (["--target", "y", "-C", "-1"], "C must be"),
        (["--target", "y", "-C", "1", "--model", "nu-svc"], "-C does not apply"),
        (["--target", "y", "--test", "absent.csv"], "cannot be opened"),
    ],
)
def test_invalid_input_exits_with_code_2_and_a_message(
    data_path, run_cli, arguments, expected_message
):
    output = run_cli("train", data_path, *arguments, expected_exit_code=2)
    assert expected_message in output.err
    assert not output.out


@pytest.mark.slow
def test_train_needs_no_display_or_unicode_console(data_path):
    environment = get_headless_environment() | {"PYTHONIOENCODING": "ascii"}
    arguments = ["train", data_path, "--target", "y", "--gamma", "1"]
    process = subprocess.run(
        [sys.executable, "-m", "svm_workbench", *arguments], env=environment, capture_output=True
    )
    assert process.returncode == 0
    assert process.stdout.startswith(b"Expect about")
    assert not process.stderr


def test_svmguide1_reaches_the_published_accuracy(run_json):
    training_path = require_shared_dataset("guide/svmguide1")
    test_path = require_shared_dataset("guide/svmguide1.t")
    report = run_json(
        "train", training_path, "--test", test_path, "--scale", "symmetric", "-C", 2, "--gamma", 2
    )
    assert report["estimate"]["error"] == pytest.approx(1 - 0.96875)


@pytest.mark.slow
def test_regression_options_select_model_and_params(run_json, tmp_path):
    X, y = make_sine_regression()
    path = write_csv(tmp_path / "sine.csv", X, 100 * y)
    report = run_json("train", path, "--target", "y", "--epsilon", "10")
    assert report["task"] == "regression"
    assert report["estimate"]["metric"] == "rmse"
    assert report["parameters"]["epsilon"] == 10
    assert 17 < report["estimate"]["error"] < 27
    assert run_json("train", path, "--target", "y", "--nu", "0.5", "-C", "99")["model"] == "nu-svr"
    analytic_params = run_json("train", path, "--target", "y", "--analytic")["parameters"]
    assert analytic_params["C"] == pytest.approx(100 * (abs(y.mean()) + 3 * y.std()))


@pytest.mark.slow
def test_novelty_needs_no_target(run_json, data_path):
    report = run_json(
        "train", data_path, "--model", "one-class", "--ignore", "y", "--nu", "0.1", "--details"
    )
    rows = report["machines"][0]["rows"]
    assert report["task"] == "novelty"
    assert report["target"] is None
    assert report["flagged"] <= 10
    assert [row["row"] for row in rows[:10]] == report["most_unusual"]
    assert run_json("train", data_path, "--target", "y", "--normal", "ILL")["normal"] == "ill"
    report = run_json("train", data_path, "--target", "y", "--ignore", "Y", "--task", "novelty")
    assert report["normal"] is None


def test_costs_and_priors_set_metric_and_threshold(run_json, data_path):
    arguments = ("--cost", "ill=200", "--cost", "well=10", "--prior", "ill=0.5%", "--probability")
    report = run_json(
        "train", data_path, "--target", "y", "--positive", "ill", "-C", 1, "--gamma", 1, *arguments
    )
    assert report["estimate"]["metric"] == "weighted-error"
    assert report["estimate"]["baseline"] == pytest.approx(1 / 10.95)
    assert report["threshold"] == pytest.approx(10 / 210)


def test_details_text_lists_every_predictor_and_row(data_path, run_cli):
    output = run_cli("train", data_path, "--target", "y", "--kernel", "linear", "--details")
    lines = output.out.splitlines()
    # Each of the 4 predictors appears in the ranking and in the weights.
    assert sum(line.startswith("x") for line in lines) == 2 * 4
    assert sum(line.endswith(("the margin", "wrong side")) for line in lines[-100:]) == 100


def test_cost_accepts_a_negative_class_label(run_json, tmp_path):
    X, y = make_gaussian_classes(100)
    path = write_csv(tmp_path / "signs.csv", X, 2 * y - 1)
    report = run_json("train", path, "--target", "y", "--cost", "-1=4", "-C", "1", "--gamma", "1")
    assert report["estimate"]["baseline"] == pytest.approx(1 / 5)


def test_file_and_preprocessing_options_are_applied(run_json, tmp_path):
    lines = [
        f"{index};{-9 if index == 3 else index % 13 + 20};"
        f"{'uvw'[index % 3]};{index // 4};{index % 2}"
        for index in range(60)
    ]
    path = tmp_path / "a.csv"
    path.write_text("\n".join(lines))
    report = run_json(
        "describe", path, "--header", "none", "--missing", "-9", "--kind", "column 4=category"
    )
    assert report["columns"][1]["missing"] == 1
    assert report["columns"][3]["kind"] == "category"
    report = run_json(
        "train",
        path,
        *("--target", "column 5", "--group", "column 4"),
        *("--kernel", "linear", "-C", 1),
        *("--gaps", "drop", "--missing", "column 2=-9"),
        *("--cuts", "column 2=25", "--merge", "column 3=u,w"),
        *("--select", 1, "--pin", "column 3", "--ranking", "gain"),
    )
    feature_names = {weight["input"] for weight in report["machines"][0]["weights"]}
    assert report["rows"] == 59
    assert report["group"] == "column 4"
    assert feature_names == {"column 2 ≥ 25", "column 3 = v"}


@pytest.mark.slow
def test_optional_result_sections_are_consistent(run_json, data_path, run_cli):
    arguments = ["--target", "y", "--hold-out", "40%"]
    arguments += ["--importance", "--learning-curve", "--explain", 3]
    report = run_json(
        "train", data_path, *arguments, "--compare", "--threshold", "cheapest", "--details"
    )
    evaluation = report["evaluation"]
    confusion_matrix = evaluation["confusion"]
    (_, false_positives), (false_negatives, _) = confusion_matrix
    error = report["estimate"]["error"]
    assert sum(map(sum, confusion_matrix)) == 40
    assert (false_positives + false_negatives) / 40 == pytest.approx(error)
    assert evaluation["roc"]["auc"] == pytest.approx(evaluation["figures"]["auc"]["value"])
    assert report["learning_curve"][-1] | {"training": 0} == {
        "rows": 60,
        "training": 0,
        "held_out": pytest.approx(error),
    }
    assert len(report["importance"]) == 4
    assert len(report["comparison"]) == 11
    decision_value = report["machines"][0]["rows"][2]["decision"]
    assert report["explanation"]["value"] == pytest.approx(decision_value, abs=1e-3)
    output = run_cli("train", data_path, *arguments, "--threshold", "-9")
    assert "Sensitivity 100.0%" in " ".join(output.out.split())


def test_text_says_nested_cross_validation_and_json_keeps_double_resampling(
    run_json, data_path, run_cli
):
    arguments = ["train", data_path, "--target", "y", "--kernel", "linear", "--folds", "2"]
    expected = "by 2-fold {}, which repeats the search without each fold"
    assert run_json(*arguments)["estimate"]["method"] == expected.format("double resampling")
    text = run_cli(*arguments).out
    assert expected.format("nested cross-validation") in text
    assert "double resampling" not in text


def test_text_names_target_leakage_and_json_keeps_its_reason(run_json, tmp_path, run_cli):
    path = tmp_path / "leak.csv"
    rows = [f"{index * 7 % 11},{'ab'[index % 2]},{('no', 'yes')[index % 2]}" for index in range(60)]
    path.write_text("\n".join(["age,code,outcome", *rows]))
    assert run_json("describe", path)["columns"][1]["reason"] == "is the target in another form"
    assert "it risks target leakage" in run_cli("describe", path).out
