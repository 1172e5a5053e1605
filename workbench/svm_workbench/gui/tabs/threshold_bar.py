"""The controls for a binary classifier's decision threshold."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from svm_engine.config.parameters import PARAMETERS
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.controls import NumberLineEdit, create_label, set_help

if TYPE_CHECKING:
    from svm_engine.pipeline.result import AnalysisResult

# The threshold is parsed like coef0, which may also be zero or negative.
_THRESHOLD_PARAMETER = replace(
    PARAMETERS["coef0"],
    symbol="The threshold",
    help="Rows from this value up are predicted as the positive class.",
)


class ThresholdBar(QWidget):
    """A line edit for the threshold, with buttons for the minimum-cost and the default value."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._document = controller.document
        self.title_label = create_label(word_wrap=False)
        self.threshold_edit = NumberLineEdit(_THRESHOLD_PARAMETER, "Threshold")
        self.min_cost_button = set_help(
            QPushButton("Minimum cost"),
            "Minimum-cost threshold",
            "The threshold with the least error on held-out rows, by your costs if you gave any.",
        )
        self.reset_button = set_help(
            QPushButton("Reset"), "Reset the threshold", "Back to the model's own."
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.title_label)
        layout.addWidget(self.threshold_edit)
        layout.addWidget(self.min_cost_button)
        layout.addWidget(self.reset_button)
        self.threshold_edit.value_entered.connect(controller.set_threshold)
        self.threshold_edit.error_reported.connect(controller.error_reported)
        self.min_cost_button.clicked.connect(controller.apply_min_cost_threshold)
        self.reset_button.clicked.connect(lambda: controller.set_threshold(None))

    def show_result(self, result: AnalysisResult) -> None:
        model = result.final_fit.model
        self.title_label.setText("Threshold (probability)" if model.calibration else "Threshold")
        # A multiclass strategy has no threshold attribute.
        self.threshold_edit.show_value(getattr(model.decision_rule, "threshold", 0.0))
        self.reset_button.setEnabled(self._document.config.threshold is not None)
