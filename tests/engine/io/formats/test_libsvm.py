"""Reading of LIBSVM files."""

import gzip

import numpy as np

from svm_engine.io.loading import read_table
from tests.engine.io.io_support import get_column_names, read_file_content
from tests.support import load_shared_libsvm, require_shared_dataset


def test_format_is_detected_by_content(tmp_path):
    content = gzip.compress(b"# note\n-1\n+1 1:0.5 3:-2e1 # why\r\n-1 qid:3 2:7\n")
    table = read_file_content(tmp_path, content)
    assert table.target == "label"
    assert get_column_names(table) == ["label", "x1", "x2", "x3"]
    expected = [[-1, 1, -1], [0, 0.5, 0], [0, 0, 7], [0, -20, 0]]
    np.testing.assert_array_equal([column.values for column in table.columns], expected)


def test_svmguide3_matches_the_reference_loader():
    X, y = load_shared_libsvm("guide/svmguide3")
    table = read_table(require_shared_dataset("guide/svmguide3"))
    actual = np.column_stack([column.values for column in table.columns])
    np.testing.assert_array_equal(actual, np.column_stack((y, X)))
