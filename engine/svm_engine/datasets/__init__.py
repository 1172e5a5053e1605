"""The example datasets, generated or bundled with scikit-learn."""

from collections.abc import Callable
from functools import partial

from svm_engine.data.table import DataSplits
from svm_engine.datasets import simulated_studies, sklearn_datasets, synthetic

EXAMPLE_FACTORIES: dict[str, Callable[[], DataSplits]] = {
    "canvas": synthetic.make_canvas_example,
    "outlier": synthetic.make_outlier_example,
    "role-of-c": synthetic.make_overlap_example,
    "line-hard": partial(synthetic.make_line_example, "Hard", inner_magnitudes=(0, 1)),
    "line-harder": partial(synthetic.make_line_example, "Harder", inner_magnitudes=(2, 3)),
    "xor": synthetic.make_xor_example,
    "mixture": synthetic.make_mixture_example,
    "hyperbolas": synthetic.make_hyperbolas_example,
    "iris": sklearn_datasets.load_iris_example,
    "hulls": synthetic.make_convex_hulls_example,
    "sinc-50": partial(synthetic.make_sinc_example, 50),
    "sinc-200": partial(synthetic.make_sinc_example, 200),
    "digits": partial(sklearn_datasets.load_digits_example, 250),
    "digits-20": partial(sklearn_datasets.load_digits_example, 20),
    "breast-cancer": sklearn_datasets.load_breast_cancer_example,
    "marketing": simulated_studies.make_marketing_example,
    "clinics": simulated_studies.make_clinics_example,
    "seizure": simulated_studies.make_seizure_example,
    "fraud": simulated_studies.make_fraud_example,
    "novelty": simulated_studies.make_pump_example,
    "text": simulated_studies.make_spam_example,
}
