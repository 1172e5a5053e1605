"""The window and the report use the standard terms, which users can look up and cite."""

import html
import re

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QTabBar, QTableView, QWidget

from svm_workbench.gui.widgets.controls import CollapsibleSection
from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import assert_unbiased_estimate
from tests.workbench.gui.window_driver import wait_until

COMMON_TERMS = (
    "nested cross-validation", "positive class", "missing values", "predictor", "target",
    "metric", "tuning score", "biased", "95% confidence interval", "false discovery rate",
    "false omission rate", "grid-search heat map", "min-max", "numeric",
)  # fmt: skip
WINDOW_TERMS = (
    "classification", "outlier detection", "validation options", "validation method",
    "leave-one-out", "scoring metric", "misclassification cost", "prior probability",
    "minimum-cost threshold", "Shapley values", "permutation importance", "one-vs-one", "impute",
    "dataset shift", "demonstrations", "feature map", "standardize", "always include",
    "Histogram of projections",
)  # fmt: skip
REPORT_TERMS = ("performance metrics", "preprocessing", "baseline", "parameter combinations")
RETIRED_TERMS = re.compile(
    r"\b(double resampling|class of interest|look for|gaps|inputs?|search score|flatter\w*|fair\w*"
    r"|figures?|check(ed|ing| options| by)|cheapest|push(es|ed)?|machines?|one against|knockout"
    r"|future share|share in use|[PN] error rate|95% interval|unusual rows|ideas|lifting|said"
    r"|one row at a time|most telling|search map)\b",
    re.IGNORECASE,
)


def get_widget_labels(widget):
    """Tooltips are excluded: they hold the plain-language explanations."""
    labels = [widget.accessibleName()]
    match widget:
        case QLabel() | QAbstractButton():
            labels.append(widget.text())
        case QComboBox():
            labels.extend(map(widget.itemText, range(widget.count())))
        case QTabBar():
            labels.extend(map(widget.tabText, range(widget.count())))
        case QTableView():
            model = widget.model()
            for column in range(model.columnCount()):
                labels.append(model.headerData(column, Qt.Orientation.Horizontal) or "")
            for row in range(model.rowCount()):
                labels.append(model.index(row, 0).data() or "")
    return labels


def find_absent_terms(terms, text):
    normalized_text = " ".join(text.lower().split())
    return [term for term in terms if term.lower() not in normalized_text]


def test_window_and_report_use_standard_terms_after_a_search(driver, tmp_path, set_save_path):
    window = driver.window
    X, y = make_gaussian_classes(60)
    driver.drop_files(write_csv(tmp_path / "patients.csv", X, np.array(["well", "ill"])[y]))
    driver.run_search()
    for section in window.findChildren(CollapsibleSection):
        driver.click_widget(section.toggle_button)
    labels = []
    for page in filter(window.tab_widget.is_page_visible, window.tab_widget.pages):
        window.tab_widget.show_page(page)
        driver.wait_until_idle()
        for widget in window.findChildren(QWidget):
            labels.extend(get_widget_labels(widget))
    window_text = html.unescape(" | ".join(labels))
    assert not find_absent_terms(COMMON_TERMS + WINDOW_TERMS, window_text)
    assert not [label for label in labels if RETIRED_TERMS.search(label)]
    assert_unbiased_estimate(driver)
    assert "class you are looking for" in window.sidebar.data_panel.positive_class_combo.toolTip()

    report_path = set_save_path(tmp_path / "report.html")
    driver.trigger_menu_action("Report…")
    wait_until(report_path.exists)
    report_text = html.unescape(re.sub(r"<[^>]*>", " ", report_path.read_text("utf-8")))
    assert not find_absent_terms(COMMON_TERMS + REPORT_TERMS, report_text)
    assert not RETIRED_TERMS.findall(report_text.replace("support vector machine", ""))
