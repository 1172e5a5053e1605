"""Load or generate the data of a benchmark problem."""

from dataclasses import KW_ONLY, dataclass, field
from pathlib import PurePosixPath

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.preprocessing import minmax_scale, scale

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.data.dataset import build_dataset
from svm_engine.data.table import DataSplits
from svm_engine.datasets.synthetic import make_sinc_example
from svm_engine.io.loading import read_table
from svm_engine.preprocessing import fit_preprocessor
from tests.support import SHARED_DATA_DIRECTORY, make_gaussian_classes

REGRESSION_MODELS = ("SVR", "NuSVR", "least squares")


@dataclass(frozen=True)
class Problem:
    """A data set, and the model to fit to it."""

    source: str  # A key of GENERATORS, or a path relative to SHARED_DATA_DIRECTORY.
    target: str = "label"
    params: dict = field(default_factory=dict)
    _: KW_ONLY
    model: str = "SVC"
    is_sparse: bool = False
    variant: str = ""  # Appended to the label. A key of TRANSFORMS also transforms the data.
    cache_size: int = 2000  # In MB.
    is_held_out: bool = False  # Not used to tune the solver; labelled with an asterisk.

    @property
    def dataset_name(self):
        return PurePosixPath(self.source).name.split(".")[0]

    @property
    def kernel(self):
        return self.params.get("kernel", "rbf")

    @property
    def is_regression(self):
        return self.model in REGRESSION_MODELS

    @property
    def label(self):
        label = self.dataset_name
        if self.is_sparse:
            label += " sparse"
        if self.model != "SVC":
            label += f" {self.model}"
        if "kernel" in self.params:
            label += f" {self.kernel}"
        if "probability" in self.params:
            label += " probabilities"
        if self.variant:
            label += f", {self.variant}"
        if self.is_held_out:
            label += " *"
        return label

    def load_data(self):
        """Return X and y."""
        X, y = GENERATORS[self.source]() if self.source in GENERATORS else self._read_file()
        if self.variant in TRANSFORMS:
            return TRANSFORMS[self.variant](X, y)
        return X, y

    def _read_file(self):
        """Min-max scale a dense X, leave a sparse X unscaled, and standardize a regression's y."""
        task = "regression" if self.is_regression else "classification"
        tables = DataSplits(read_table(SHARED_DATA_DIRECTORY / self.source))
        dataset = build_dataset(tables, ColumnRoles(self.target, task=task))
        _, X = fit_preprocessor(dataset.training.X_raw, dataset.input_columns, "none")
        y = dataset.training.y
        if self.is_regression:
            y = (y - y.mean()) / y.std()
        if self.is_sparse:
            X = csr_matrix(X)
            return csr_matrix((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32))), y
        if dataset.training.is_sparse:
            X = X.toarray()
        return np.ascontiguousarray(minmax_scale(X)), y


def make_linear_boundary(row_count=1_000_000, feature_count=50):
    """Return uniform features, labelled by a noisy linear function."""
    rng = np.random.default_rng(1)
    X = rng.random((row_count, feature_count))
    scores = (X - 0.5) @ rng.normal(size=feature_count)
    noise = 0.5 * scores.std() * rng.normal(size=row_count)
    return X, (scores + noise > 0.3).astype(int)


def make_quadratic_boundary(row_count=100_000, feature_count=50):
    """Return uniform features, labelled by a noisy quadratic in four latent directions."""
    rng = np.random.default_rng(0)
    X = rng.random((row_count, feature_count))
    z1, z2, z3, z4 = scale((X - 0.5) @ rng.normal(size=(feature_count, 4))).T
    scores = z1 + z2 * z3 + (z4**2 - 1) / 2
    return X, (scores + rng.normal(0, 0.25, row_count) > 0).astype(int)


def make_sinc():
    x, y = (column.values for column in make_sinc_example(200).training.columns)
    return minmax_scale(x)[:, None], y


def make_many_classes(class_count=150):
    X, y = make_gaussian_classes(10 * class_count, 10, class_count)
    return minmax_scale(X), y


def sample_rows(X, y, row_count):
    row_indices = np.random.default_rng(0).permutation(len(y))[:row_count]
    return X[row_indices], y[row_indices]


GENERATORS = {
    "150_classes": make_many_classes,
    "million": make_linear_boundary,
    "sinc": make_sinc,
    "curved": make_quadratic_boundary,
}
TRANSFORMS = {
    "rows repeated 8 times": lambda X, y: (np.tile(X, (8, 1)), np.tile(y, 8)),
    "offset by a million": lambda X, y: (X + 1e6, y),
    "feature scales from 1 to 1,000": lambda X, y: (X * np.geomspace(1, 1000, X.shape[1]), y),
    "1,000 rows": lambda X, y: sample_rows(X, y, 1000),
}
