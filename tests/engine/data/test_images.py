"""Detection and rendering of image rows."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from svm_engine.config.file_options import FileOptions
from svm_engine.data.images import detect_image_layout
from svm_engine.io.loading import read_table
from tests.support import make_numeric_table, parse_table_text, require_shared_dataset


@pytest.mark.parametrize("target_name", ["column 1", "column 65"])
def test_digits_are_detected_in_file_without_header(target_name):
    digits = load_digits()
    X = digits.data[:300]
    y = digits.target[:300]
    rows = np.column_stack((y, X) if target_name == "column 1" else (X, y)).astype(int)
    table = parse_table_text("\n".join(",".join(map(str, row)) for row in rows))
    image = detect_image_layout(table, target_name).render_row(table, 5)
    np.testing.assert_allclose(image, 255 * (1 - digits.images[5] / 16), atol=0.5)


def test_noise_spectra_and_shuffled_pixels_are_not_images():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(100, 64))
    shuffled_pixels = rng.permutation(load_digits().data[:100], axis=1)
    for X in (noise, noise.cumsum(axis=1), shuffled_pixels):
        assert detect_image_layout(make_numeric_table(X, np.arange(100) % 2), "y") is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file_name", "side_length"),
    [("seeds/mnist58_train.csv.gz", 28), ("bench/usps_test.csv.gz", 16), ("bench/dna_test.csv", 0)],
)
def test_image_size_of_public_datasets(file_name, side_length):
    layout = detect_image_layout(read_table(require_shared_dataset(file_name), FileOptions()), None)
    pixel_count = len(layout.pixel_column_names) if layout else 0
    assert pixel_count == side_length**2
