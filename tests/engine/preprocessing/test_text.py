"""TF-IDF encoding of text columns."""

import numpy as np
import pytest
import sklearn.svm
from scipy.sparse import issparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from svm_engine.config.view_options import ViewOptions
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.bag_of_words import tokenize_text
from svm_engine.data.splits import make_k_fold_splits
from svm_engine.data.table import DataSplits
from svm_engine.io.loading import read_table
from svm_engine.plot_data.boundary import build_boundary_plot
from svm_engine.reporting.train_summary import build_json_summary
from tests.engine.preprocessing.preprocessing_support import TIGHT_SOLVER_OPTIONS
from tests.support import (
    make_review_texts,
    parse_table_from_columns,
    require_shared_dataset,
    run_analysis,
)


def test_text_features_match_tfidf_vectorizer_fitted_per_fold():
    texts, labels = make_review_texts()
    # Each text gets a unique word, which leaks if the vocabulary is fitted on all rows.
    texts = [f"{text} once{'x' * index} {text[-3:]}" for index, text in enumerate(texts)]
    result = run_analysis(
        parse_table_from_columns(note=texts, y=labels),
        kernel="linear",
        C=1,
        solver_options=TIGHT_SOLVER_OPTIONS,
    )
    vectorizer = TfidfVectorizer(analyzer=tokenize_text, sublinear_tf=True)
    reference = make_pipeline(vectorizer, sklearn.svm.SVC(kernel="linear", tol=1e-7))
    y = result.final_fit.training_predictions.y_true
    expected = cross_val_predict(
        reference, texts, y, cv=make_k_fold_splits(y, 10, 0), method="decision_function"
    )
    predictions = result.validation.predictions
    np.testing.assert_allclose(
        predictions.decision_values[:, 0], expected[predictions.row_indices], atol=1e-4
    )
    ranked_words = list(build_json_summary(result)["words"])
    assert issparse(result.final_fit.preprocessed.X)
    assert ranked_words[0] == "splendid"
    assert ranked_words[-1] == "dreadful"


def make_mixed_text_table(seed, suffix=""):
    texts, labels = make_review_texts(seed=seed)
    texts = ["", *(text + suffix for text in texts[1:])]
    return parse_table_from_columns(
        note=texts, age=["", *np.arange(199) / 7], ward=["u", "v", "w", "u"] * 50, y=labels
    )


def test_text_combines_with_other_inputs_and_ignores_unseen_words():
    result, result_with_unseen_words = (
        run_analysis(
            DataSplits(make_mixed_text_table(0), test=make_mixed_text_table(1, suffix)),
            kernel="linear",
            C=1,
        )
        for suffix in ("", " unheard of")
    )
    assert result.final_fit.preprocessed.feature_names[:3] == ("age", "ward = u", "ward = v")
    assert result.validation.estimate.error < 0.1
    np.testing.assert_allclose(
        result.validation.predictions.decision_values,
        result_with_unseen_words.validation.predictions.decision_values,
    )
    plot_data = build_boundary_plot(
        result.context, result.final_fit, ViewOptions(is_sliced=True), ProgressMonitor()
    )
    assert plot_data.surface.class_regions.std() > 0


@pytest.mark.slow
def test_sms_spam_error_with_default_options():
    table = read_table(require_shared_dataset("messy/SMSSpamCollection"))
    estimate = run_analysis(table, "column 1").validation.estimate
    assert estimate.unweighted_error < 0.025
    assert estimate.error < 0.025
