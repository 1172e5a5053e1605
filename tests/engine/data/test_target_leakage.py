"""Inputs that encode the target are excluded from the dataset."""

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.data.dataset import build_dataset
from svm_engine.data.table import DataSplits
from svm_engine.io.loading import read_table
from tests.support import parse_table_from_columns, require_shared_dataset


def test_book_club_indicator_columns_of_the_target_are_excluded():
    table = read_table(require_shared_dataset("seeds/charles_book_club.csv"))
    dataset = build_dataset(DataSplits(table), ColumnRoles("Florence"))
    assert "in another form: 'Yes_Florence', 'No_Florence'" in " ".join(dataset.warnings)


def test_only_remaining_input_is_kept_even_if_it_encodes_the_target():
    table = parse_table_from_columns(id=range(1, 31), flag="uv" * 15, y="ab" * 15)
    dataset = build_dataset(DataSplits(table), ColumnRoles("y"))
    assert [column.name for column in dataset.input_columns] == ["flag"]
