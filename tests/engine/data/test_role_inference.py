"""Inference of the target column."""

import pytest

from svm_engine.data.role_inference import suggest_target
from svm_engine.io.loading import read_table
from tests.support import require_shared_dataset


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("wdbc.csv", "diagnosis"),
        ("../bench/letter.csv", "lettr"),
        ("heart.csv", "AHD"),
        ("default.csv", "default"),
        ("esl_mixture.csv", "y"),
    ],
)
def test_suggest_target_on_public_datasets(file_name, expected):
    assert suggest_target(read_table(require_shared_dataset(f"seeds/{file_name}"))) == expected
