"""The text and figures of reports, in HTML and PDF."""

import re
import shutil
import subprocess
from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from PySide6.QtGui import QImage

from svm_engine.comparison.comparison_result import ComparisonEntry, ModelComparison
from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.row_edits import TableEdits
from svm_engine.data.table import DataSplits
from svm_engine.inspection.evaluation import evaluate_result
from svm_engine.metrics.formatting import format_error_estimate
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.reporting.summary_text import format_headline
from svm_workbench.document.document import Document
from svm_workbench.report.contents import build_report_contents
from svm_workbench.report.render import render_report
from svm_workbench.report.report_input import ReportInput
from tests.support import (
    make_gaussian_classes,
    make_numeric_table,
    make_review_texts,
    make_sine_regression,
    make_sparse_table,
    parse_table_from_columns,
)

pytestmark = pytest.mark.usefixtures("qapp")
FIXED_OPTIONS = {"kernel": "linear", "fixed_params": (("C", 1.0),), "validation_folds": 3}


class HtmlReport(HTMLParser):
    """The tags, text and images of a report rendered as HTML."""

    def __init__(self, contents):
        super().__init__()
        self.tags = set()
        self.text_parts = []
        self.image_titles = []
        self.image_sources = []
        self.feed(render_report(contents, ".html").decode())
        self.text = " ".join(" ".join(self.text_parts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "img":
            self.image_titles.append(dict(attrs)["alt"])
            self.image_sources.append(dict(attrs)["src"])

    def handle_data(self, data):
        self.text_parts.append(data)


def make_document(table, roles=None, **options):
    document = Document()
    pipeline = AnalysisPipeline()
    document.tables = DataSplits(table)
    document.config = AnalysisConfig(roles or ColumnRoles("y"), **options)
    context = pipeline.build_context(document.tables, document.config)
    result = pipeline.run_analysis(context, document.config, ProgressMonitor(), lambda _: None)
    document.set_result(result)
    return document


def build_contents(document, **changes):
    report_input = replace(ReportInput.from_document(document), **changes)
    return build_report_contents(report_input, ProgressMonitor())


def extract_pdf_pages(contents):
    pdf = render_report(contents, ".pdf")
    assert re.search(rb"/MediaBox \[0 0 595\S* 842", pdf)  # A4
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    process = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    return [" ".join(page.split()) for page in process.stdout.decode().split("\f")[:-1]]


@pytest.mark.slow
def test_report_of_tuned_model_has_its_metrics_and_plots():
    table = make_numeric_table(*make_gaussian_classes(cluster_std=2))
    document = make_document(table, validation_folds=2, seed=7, probability=True)
    result = document.result
    contents = build_contents(document)
    report = HtmlReport(contents)
    predictions = result.validation.predictions
    assert report.text.index(format_headline(result)) < report.text.index("Data")
    error = np.mean(predictions.y_pred != predictions.y_true)
    low, high = result.validation.estimate.interval
    assert f"Error {error:.1%} {100 * low:.1f} to {high:.1%}" in report.text
    counts = np.bincount(2 * predictions.y_true + predictions.y_pred)
    negative_class, positive_class = result.context.dataset.class_names
    matrix_cells = (negative_class, *counts[:2], positive_class, *counts[2:])
    assert " ".join(map(str, matrix_cells)) in report.text
    assert f"({result.search.best_params}) had a tuning score of" in report.text
    for phrase in ("the kernel (linear or RBF)", "2-fold nested cross-validation", "random seed 7"):
        assert phrase in contents.methods_paragraph
    assert report.image_titles == [
        "Grid-search heat map",
        "Decision boundary",
        "Histogram of projections",
        "ROC curve",
        "Precision and recall",
        "Calibration",
    ]
    assert not report.tags & {"script", "link", "a"}
    for source in report.image_sources:
        image = QImage.fromData(b64decode(source.removeprefix("data:image/png;base64,")))
        pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)
        colored_pixel_count = (np.ptp(pixels[:, :3], axis=1) > 60).sum()
        assert colored_pixel_count > 500  # An empty plot has only gray axes.
    pages = extract_pdf_pages(contents)
    assert format_headline(result) in pages[0]
    assert "random seed 7" in pages[-1]


@pytest.mark.slow
def test_names_and_notes_are_escaped():
    def assert_user_text_is_intact(text):
        for name in ("<b>x</b>", 'a"b', "<u>y</u>", "<i>no</i>", "</section><script>&amp;"):
            assert name in text
        # pdftotext also extracts a line that is clipped at a page break, so it occurs twice.
        line_numbers = re.findall(r"line (\d+)\.", text)
        assert list(dict.fromkeys(line_numbers)) == list(map(str, range(150)))

    X, y = make_gaussian_classes(60, 2)
    labels = np.array(["<i>no</i>", "温度"])[y]
    table = parse_table_from_columns(**{"<b>x</b>": X[:, 0], 'a"b': X[:, 1], "<u>y</u>": labels})
    document = make_document(table, ColumnRoles("<u>y</u>"), **FIXED_OPTIONS)
    document.notes = "</section><script>&amp;\n" + "\n".join(
        f"line {index}." for index in range(150)
    )
    contents = build_contents(document)
    report = HtmlReport(contents)
    assert not report.tags & {"b", "i", "u", "script"}
    assert "温度" in report.text
    assert_user_text_is_intact(report.text)
    assert_user_text_is_intact(" ".join(extract_pdf_pages(contents)))


@pytest.mark.slow
def test_biased_estimate_is_labeled_tuning_score():
    document = make_document(
        make_numeric_table(*make_gaussian_classes(cluster_std=2)), **FIXED_OPTIONS
    )
    assert "tuning score" not in HtmlReport(build_contents(document)).text.lower()
    document.set_threshold(0.25)
    text = HtmlReport(build_contents(document)).text
    assert "Result Tuning score:" in text
    assert "Performance metrics Tuning score" in text
    assert "Expect about" not in text
    assert "On held-out rows" not in text
    assert "decision value of 0.25, set by hand" in text
    assert "is a tuning score" in text


def test_methods_paragraph_describes_config():
    document = make_document(
        make_numeric_table(*make_gaussian_classes()),
        preprocessing=PreprocessingConfig(bins=(("x1", 3),), ranking_method="gain"),
        scale="standard",
        feature_selection=2,
        class_costs=(("1", 4.0),),
        threshold="cheapest",
        **FIXED_OPTIONS,
    )
    paragraph = build_contents(document).methods_paragraph
    for phrase in (
        "linear kernel (C = 1)",
        "'x1' was cut into 3 bins",
        "z-scores",
        "4 for '1'",
        "information gain, and the best 2 kept",
        "minimum-cost threshold on inner folds",
        "weighted error rate",
    ):
        assert phrase in paragraph
    assert not re.search("grid search|Missing|TF-IDF|Probabilities", paragraph)


def test_methods_paragraph_states_the_pooling_threshold():
    table = parse_table_from_columns(soil=["clay", "loam", "sand"] * 20, y=["a", "b"] * 30)
    preprocessing = PreprocessingConfig(min_category_count=5)
    document = make_document(table, preprocessing=preprocessing, **FIXED_OPTIONS)
    paragraph = build_contents(document).methods_paragraph
    assert "one-hot encoded, pooling those with fewer than 5 rows." in paragraph


@pytest.mark.parametrize(
    ("options", "expected_cells"),
    [
        ({}, [(), (), ()]),
        ({"class_costs": (("1", 2500.0),)}, [("Misclassification cost",), ("1",), ("2,500",)]),
        ({"class_priors": (("0", 0.995),)}, [("Prior probability",), ("99.5%",), ("0.5%",)]),
    ],
)
def test_classes_table_lists_costs_and_priors(options, expected_cells):
    document = make_document(
        make_numeric_table(*make_gaussian_classes()), **options, **FIXED_OPTIONS
    )
    table = build_contents(document).data_tables[1]
    assert [row[3:] for row in (table.headers, *table.rows)] == expected_cells


@pytest.mark.slow
def test_long_names_are_not_truncated_in_title_and_data_tables():
    X, y = make_gaussian_classes(60, 1)
    input_name, target_name, class_name = (
        f"The {letter} as the laboratory wrote it down (in its units)" for letter in "abc"
    )
    labels = np.array([class_name, "other"])[y]
    table = parse_table_from_columns(**{input_name: X[:, 0], target_name: labels})
    contents = build_contents(make_document(table, ColumnRoles(target_name), **FIXED_OPTIONS))
    data_section = extract_pdf_pages(contents)[0].partition("Files")[2]
    assert target_name in contents.title
    for name in (input_name, target_name, class_name):
        assert name in data_section


def make_three_class_data():
    return make_numeric_table(*make_gaussian_classes(class_count=3)), ColumnRoles("y")


def make_many_class_data():
    return make_numeric_table(*make_gaussian_classes(160, class_count=16)), ColumnRoles("y")


def make_text_data():
    texts, labels = make_review_texts(80)
    return parse_table_from_columns(review=texts, y=labels), ColumnRoles("y")


def make_wide_sparse_data():
    X, y = make_gaussian_classes(120, 2500)
    table = make_sparse_table(X * (X > 2), y)
    return table, ColumnRoles(table.target)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make_data", "expected_text", "expected_plot"),
    [
        (make_three_class_data, "Each class against the rest", "ROC curve"),
        (make_many_class_data, "commonest confusions", "ROC curve"),
        (make_text_data, "TF-IDF", "Histogram of projections"),
        (make_wide_sparse_data, "Only 30 of the 2,501 columns", "Decision boundary"),
    ],
)
def test_report_of_multiclass_text_and_sparse_data(make_data, expected_text, expected_plot):
    document = make_document(*make_data(), **FIXED_OPTIONS)
    report = HtmlReport(build_contents(document))
    assert format_headline(document.result) in report.text
    assert expected_text in report.text
    assert expected_plot in report.image_titles


@pytest.mark.slow
def test_regression_report_has_residuals_and_comparison_without_auc():
    fixed_params = (("C", 1.0), ("epsilon", 0.1), ("gamma", 4.0))
    table = make_numeric_table(*make_sine_regression())
    document = make_document(table, fixed_params=fixed_params, validation_folds=3)
    validation = document.result.validation
    entries = (
        ComparisonEntry("RBF SVM", validation=validation, note="C = 1"),
        ComparisonEntry("QDA", note="Too many inputs."),
    )
    comparison = ModelComparison(
        entries=entries,
        method_description="by 3-fold CV",
        metric_name="rmse",
        class_count=0,
        is_finished=True,
    )
    report = HtmlReport(build_contents(document, comparison=comparison))
    assert report.image_titles == ["Fitted model", *["Predictions and residuals"] * 2]
    assert f"RBF SVM {format_error_estimate(validation.estimate)} Lowest error C = 1" in report.text
    assert "QDA Not tried" in report.text
    assert not re.search("AUC|Confusion", report.text)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "row_count", "has_roc"), [(None, 120, False), ("y", 60, True)])
def test_outlier_detection_report_has_roc_only_with_labels(target, row_count, has_roc):
    document = make_document(
        make_numeric_table(*make_gaussian_classes()),
        ColumnRoles(target, task="novelty"),
        fixed_params=(("nu", 0.1), ("gamma", 1.0)),
        validation_folds=3,
    )
    report = HtmlReport(build_contents(document))
    assert format_headline(document.result) in report.text
    assert f"fitted on {row_count} rows" in report.text
    assert "Contour" in report.image_titles
    assert ("ROC curve" in report.image_titles) == has_roc


def test_report_input_requires_validated_model():
    with pytest.raises(InputError, match="no validated model"):
        ReportInput.from_document(Document())


@pytest.mark.slow
def test_report_includes_row_edits_and_comparison_roc():
    edits = TableEdits.from_table(make_numeric_table(*make_gaussian_classes()))
    document = make_document(edits.exclude_rows(np.array([1, 2])).build_table(), **FIXED_OPTIONS)
    roc = evaluate_result(document.result).roc
    entry = ComparisonEntry("Baseline", validation=document.result.validation, roc=roc)
    comparison = ModelComparison(
        entries=(entry,),
        method_description="by 3-fold CV",
        metric_name="error",
        class_count=2,
        is_finished=True,
    )
    report = HtmlReport(build_contents(document, comparison=comparison))
    assert "On edited rows:" in report.text
    assert "edited by hand: 2 excluded" in report.text
    assert "Expect about" not in report.text
    assert "ROC curves of all the methods" in report.image_titles
