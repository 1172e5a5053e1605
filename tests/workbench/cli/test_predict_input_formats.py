"""`predict` on files whose format or notation differs from that of the training file."""

import csv
import zipfile

import pytest

from tests.support import write_workbook
from tests.workbench.cli.cli_support import parse_csv_rows

PERCENTAGES = ["5%", "25%", "45%", "65%"]
FRACTIONS = [0.05, 0.25, 0.45, 0.65]


def write_rows(path, rows, separator=","):
    if path.suffix == ".xlsx":
        return write_workbook(path, Sheet=rows)
    with path.open("w", newline="") as output_file:
        csv.writer(output_file, delimiter=separator).writerows(rows)
    return path


@pytest.fixture
def train_and_predict(tmp_path, run_cli):
    """Return a function that fits y = 10 * (index in `training_cells`) and predicts `new_cells`.

    The function returns the output rows and the text on stderr.
    """

    def run_commands(
        training_cells,
        new_cells,
        file_names=("a.csv", "b.csv"),
        *,
        train_options=(),
        separator=",",
        predict_options=(),
    ):
        training_name, new_name = file_names
        training_rows = [
            [cell, 10 * index + repeat / 10]
            for repeat in range(8)
            for index, cell in enumerate(training_cells)
        ]
        training_path = write_rows(tmp_path / training_name, [["x", "y"], *training_rows])
        project_path = tmp_path / "p.svmproj"
        task_options = ["--target", "y", "--task", "regression"]
        model_options = ["--kernel", "linear", "-C", "1000", "--epsilon", "0.1"]
        run_cli(
            "train",
            training_path,
            *task_options,
            *model_options,
            *train_options,
            "--save",
            project_path,
        )
        new_rows = [[cell, 100234] for cell in new_cells]
        new_path = write_rows(tmp_path / new_name, [["x", "id"], *new_rows], separator)
        output = run_cli("predict", project_path, new_path, *predict_options)
        return parse_csv_rows(output.out), output.err

    return run_commands


def get_predicted_indices(rows):
    """Return the index in `training_cells` that each row matched. No row may be flagged."""
    assert not any(row["flags"] for row in rows)
    return [round(float(row["prediction"]) / 10) for row in rows]


@pytest.mark.parametrize(
    ("training_cells", "new_cells", "file_names", "expected_message"),
    [
        (PERCENTAGES, [0.45, 0.05], ("a.csv", "b.xlsx"), "0.05 is read as 5%"),
        (PERCENTAGES, [45, 5], ("a.csv", "b.xlsx"), "0.05 is read as 0.05%"),
        (FRACTIONS, ["45%", "5%"], ("a.xlsx", "b.csv"), "5% is read as 0.05"),
        ([5, 25, 45, 65], ["45%", "5%"], ("a.xlsx", "b.csv"), "5% is read as 5."),
        (["0.1%", "0.2%", "0.3%"], ["0.3%", "0.1%"], ("a.csv", "b.csv"), ""),
        (["0.1%", "0.2%", "0.3%"], [0.003, 0.001], ("a.csv", "b.xlsx"), "is read as 5%"),
    ],
)
def test_percentages_match_between_workbooks_and_csv(
    train_and_predict, training_cells, new_cells, file_names, expected_message
):
    rows, messages = train_and_predict(training_cells, new_cells, file_names)
    assert get_predicted_indices(rows) == [2, 0]
    assert expected_message in messages
    assert ("percent" in messages) == bool(expected_message)


@pytest.mark.parametrize(
    ("training_cells", "new_cells", "new_name"),
    [
        (["01", "02", "10"], ["10", "02", "1"], "b.csv"),
        (["1.50", "2.50", "3.25"], ["3.25", "2.50", "1.5"], "b.csv"),
        (["01", "02", "A"], ["a", 2, 1], "b.xlsx"),
    ],
)
def test_numeric_categories_match_regardless_of_zero_padding(
    train_and_predict, training_cells, new_cells, new_name
):
    rows, _ = train_and_predict(
        training_cells, new_cells, ("a.csv", new_name), train_options=("--kind", "x=category")
    )
    assert get_predicted_indices(rows) == [2, 1, 0]
    assert rows[0]["id"] == "100234"


@pytest.mark.parametrize("training_cells", [[1.25, 2.125, 3.0], [1250, 2125, 3000]])
@pytest.mark.parametrize("separator", [";", ",", "\t"])
@pytest.mark.parametrize("mark", [".", ","])
def test_training_range_disambiguates_thousands_and_decimal_marks(
    train_and_predict, training_cells, separator, mark
):
    rows, _ = train_and_predict(training_cells, [f"2{mark}125", f"1{mark}250"], separator=separator)
    assert get_predicted_indices(rows) == [1, 0]


def test_dates_accept_serial_numbers_and_report_an_inferred_order(train_and_predict):
    training_cells = ["05/01/2024", "15/05/2024", "23/09/2024"]
    rows, _ = train_and_predict(training_cells, ["2024-05-15", "45427", "45296"])
    assert get_predicted_indices(rows) == [1, 1, 0]
    rows, messages = train_and_predict(training_cells, ["05/01/2024"])
    assert get_predicted_indices(rows) == [0]
    assert "05/01/2024 is read as 2024-01-05" in messages


def test_workbook_output_keeps_trailing_zeros(train_and_predict, tmp_path):
    output_path = tmp_path / "out.xlsx"
    train_and_predict([1, 2, 3], ["1.10"], predict_options=("--out", output_path))
    with zipfile.ZipFile(output_path) as workbook:
        assert b'formatCode="0.00"' in workbook.read("xl/styles.xml")


def test_labels_that_match_no_class_are_not_scored(tmp_path, run_cli):
    training_path = tmp_path / "a.csv"
    training_path.write_text("x,y\n" + "".join(f"{x},{'b' if x > 9 else 'a'}\n" for x in range(20)))
    new_path = tmp_path / "b.csv"
    new_path.write_text("x,y\n1,0\n15,1\n")
    project_path = tmp_path / "a.svmproj"
    run_cli("train", training_path, "--target", "y", "-C", "1", "--save", project_path)
    assert "There is no score" in run_cli("predict", project_path, new_path).err
    assert "(a training error" in run_cli("predict", project_path, training_path).err
