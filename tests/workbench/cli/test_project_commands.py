"""The `predict` and `export` subcommands, which read a saved project."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import python_calamine

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.data.table import DataSplits
from svm_engine.io.loading import read_table
from tests.support import (
    format_libsvm_text,
    make_gaussian_classes,
    make_sine_regression,
    run_analysis,
    write_csv,
    write_workbook,
)
from tests.workbench.cli.cli_support import get_headless_environment, parse_csv_rows
from tests.workbench.projects.generate import make_visits_csv


@pytest.fixture
def project_path(run_cli, tmp_path):
    """Return a project with a fitted classifier, whose source file has been deleted."""
    data_path = tmp_path / "visits.csv"
    data_path.write_text(make_visits_csv(60, 0), "utf-8")
    path = tmp_path / "a.svmproj"
    model_options = ["--kernel", "linear", "-C", 1, "--probability"]
    run_cli(
        "train", data_path, "--target", "mood", "--ignore", "note", *model_options, "--save", path
    )
    data_path.unlink()
    return path


def to_cli_arguments(options):
    """Convert keyword arguments of `run_analysis` to arguments of `train`."""
    flags = {"C": "-C", "strategy": "--multiclass"}
    arguments = []
    for name, value in options.items():
        arguments.append(flags.get(name, f"--{name}"))
        if value is not True:
            arguments.append(value)
    return arguments


@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        (make_gaussian_classes(90, class_count=3), {"C": 2.0, "gamma": 1.0, "strategy": "dag"}),
        (
            make_gaussian_classes(90, class_count=3),
            {"C": 2.0, "degree": 2, "gamma": 1.0, "probability": True},
        ),
        (make_gaussian_classes(60), {"C": 0.5, "gamma": 1.0, "model": "nearest-convex-hull"}),
        (make_gaussian_classes(60), {"nu": 0.2, "gamma": 1.0, "model": "one-class"}),
        (make_sine_regression(60), {"C": 2.0, "gamma": 1.0, "epsilon": 0.1}),
    ],
)
@pytest.mark.parametrize("is_sparse", [False, True])
def test_saved_model_predicts_like_the_fitted_model(run_cli, tmp_path, dataset, options, is_sparse):
    X, y = dataset
    data_path = tmp_path / "a.txt"
    if is_sparse:
        X = np.hstack((X, np.eye(len(X), 30)))
        data_path.write_text(format_libsvm_text(X, y))
    else:
        feature_names = [f"x{index + 1}" for index in range(X.shape[1])]
        write_csv(data_path, X, y, [*feature_names, "label"])
    project_path = tmp_path / "a.svmproj"
    run_cli(
        "train", data_path, "--target", "label", *to_cli_arguments(options), "--save", project_path
    )
    task = "novelty" if options.get("model") == "one-class" else None
    result = run_analysis(
        DataSplits(read_table(data_path)), ColumnRoles("label", task=task), **options
    )
    model = result.final_fit.model
    decision_values = model.decision_function(result.context.training_data.samples.X_raw)
    y_pred = model.decision_rule.predict(decision_values).tolist()
    class_names = result.context.dataset.class_names
    expected = [class_names[value] if class_names else str(value) for value in y_pred]

    output = run_cli("predict", project_path, data_path)

    assert [row["prediction"] for row in parse_csv_rows(output.out)] == expected
    assert "training error" in output.err


def test_predict_matches_copies_and_flags_columns(run_cli, project_path, tmp_path):
    new_path = tmp_path / "new.csv"
    new_path.write_text(
        "Visits\n\n"
        "WARD;code;温度;Age;seen;prediction\n"
        "c;007;-0,5;40;03.05.2024;=1+1\n\n"
        "z;-1;0,25;400;04.05.2024;@x\n"
        'c;010;warm;40;03.05.2024;a"b\n',
        "utf-8",
    )
    output = run_cli("predict", project_path, new_path)
    first_row, second_row, third_row = parse_csv_rows(output.out)
    assert list(first_row)[5:] == [
        "prediction (given)",
        "prediction",
        "decision value",
        "probability of pleased",
        "flags",
    ]
    assert first_row["code"] == "007"
    assert first_row["温度"] == "-0,5"
    assert first_row["prediction (given)"] == "'=1+1"
    assert first_row["flags"] == ""
    assert second_row["code"] == "-1"
    assert "new category 'z'" in second_row["flags"]
    assert "age is above" in second_row["flags"]
    assert third_row["prediction (given)"] == 'a"b'
    assert third_row["flags"] == "温度 is missing ('warm')"
    assert "extreme value: 2" in output.err

    single_row_path = tmp_path / "one.csv"
    single_row_path.write_text("age,温度,ward,seen\n40,-0.5,C,2024-05-03\n", "utf-8")
    rows = parse_csv_rows(run_cli("predict", project_path, single_row_path).out)
    assert rows[0]["decision value"] == first_row["decision value"]

    output_path = tmp_path / "out.xlsx"
    run_cli("predict", project_path, new_path, "--out", output_path)
    workbook = python_calamine.load_workbook(output_path)
    cells = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert cells[1][1] == "007"
    assert cells[1][3] == 40
    assert cells[1][5] == "=1+1"
    assert cells[2][1] == -1

    workbook_path = write_workbook(tmp_path / "b.xlsx", S=[row[:5] for row in cells])
    rows = parse_csv_rows(run_cli("predict", project_path, workbook_path).out)
    assert rows[0]["decision value"] == first_row["decision value"]


def test_predict_rejects_missing_columns_and_overwriting_inputs(run_cli, project_path, tmp_path):
    new_path = tmp_path / "new.csv"
    new_path.write_text("age,ward\n40,c\n")
    output = run_cli(
        "predict", project_path, new_path, "--out", tmp_path / "o.csv", expected_exit_code=2
    )
    assert "no column '温度', 'seen'" in output.err
    csv_text = make_visits_csv(5, 1)
    new_path.write_text(csv_text, "utf-8")
    link_path = tmp_path / "link.csv"
    link_path.symlink_to(new_path)
    for output_path in (new_path, link_path, project_path):
        output = run_cli(
            "predict", project_path, new_path, "--out", output_path, expected_exit_code=2
        )
        assert "files that are read" in output.err
    assert new_path.read_text("utf-8") == csv_text
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.svmproj", "link.csv", "new.csv"]


def test_predict_accepts_a_headerless_file_without_the_target(run_cli, tmp_path):
    data_path = tmp_path / "a.txt"
    data_path.write_text(
        "".join(f"{'uv'[index % 2]},{index % 2 + index / 99},{index % 7}\n" for index in range(30))
    )
    project_path = tmp_path / "a.svmproj"
    model_options = ["-C", 9, "--kernel", "linear"]
    run_cli("train", data_path, "--target", "column 1", *model_options, "--save", project_path)
    data_path.write_text("1.2,3\n")
    rows = parse_csv_rows(run_cli("predict", project_path, data_path).out)
    assert rows[0]["prediction"] == "v"


@pytest.mark.slow
def test_predict_memory_is_independent_of_the_row_count(
    run_cli, project_path, tmp_path, monkeypatch
):
    monkeypatch.setattr("svm_engine.io.batch_reading._BATCH_CELLS", 4000)

    def get_peak_memory(row_count):
        new_path = tmp_path / "new.csv"
        line = f"40,0.5,c,2024-05-03,{'x' * 200}\n"
        new_path.write_text("age,温度,ward,seen,pad\n" + line * row_count, "utf-8")
        tracemalloc.start()
        run_cli("predict", project_path, new_path, "--out", tmp_path / "out.csv")
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak_bytes

    get_peak_memory(10_000)  # The first run also allocates for lazy imports.
    baseline_bytes = get_peak_memory(10_000)
    assert get_peak_memory(60_000) < 1.3 * baseline_bytes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("output_name", "expected_bytes"),
    [
        ("a.html", "温度".encode()),
        ("a.PDF", b"%PDF"),
        ("a.py", b"import"),
        ("a.model", b"svm_type"),
    ],
)
def test_export_needs_no_display(project_path, output_name, expected_bytes):
    command = [sys.executable, "-m", "svm_workbench", "export", project_path, output_name]
    process = subprocess.run(
        command,
        cwd=project_path.parent,
        env=get_headless_environment(),
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    assert f"Written: {output_name}" in process.stdout
    assert expected_bytes in project_path.with_name(output_name).read_bytes()


def test_export_does_not_overwrite_the_data_file(run_cli, tmp_path):
    data_path = write_csv(tmp_path / "a.rows.csv", *make_gaussian_classes(40, 2))
    original_bytes = data_path.read_bytes()
    project_path = tmp_path / "a.svmproj"
    script_path = tmp_path / "a.py"
    run_cli("train", data_path, "--target", "y", "-C", 1, "--save", project_path)
    output = run_cli("export", project_path, script_path, expected_exit_code=2)
    assert "would be replaced" in output.err
    script_path.touch()
    output = run_cli("export", project_path, script_path, expected_exit_code=2)
    assert "is one of the files" in output.err
    assert data_path.read_bytes() == original_bytes
    assert not script_path.read_text()
