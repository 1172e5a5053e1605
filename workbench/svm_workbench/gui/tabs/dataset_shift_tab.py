"""The Dataset shift tab: predictors whose distribution differs from that in the training data."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from svm_engine.core.text import truncate_middle
from svm_workbench.document.document import Document
from svm_workbench.gui.widgets.plot_card import PlotCard
from svm_workbench.gui.widgets.text_table import ALIGN_RIGHT, TextCell, TextTable
from svm_workbench.plots.distribution_overlay import DISTRIBUTION_COLORS, DistributionOverlayPlot
from svm_workbench.plots.style import format_legend_entry

if TYPE_CHECKING:
    from svm_engine.data.dataset_shift import DistributionShift

_HEADERS = ("Predictor", "File", "Distance", "Outside")
_DISTANCE_HELP = "From 0, for the same distribution, to 1, for no overlap at all."
_OUT_OF_RANGE_HELP = (
    "The proportion of its rows beyond the training range, or in categories that training lacks."
)
_MIN_MISSING_FRACTION = 0.005  # Smaller fractions would be displayed as 0%.


class DatasetShiftPanel(QWidget):
    """Lists the shifted predictors of the validation, test and prediction files, and plots one."""

    availability_changed = Signal(bool)  # whether there is any shift

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        # Each item is (file name, shift).
        self._shifts: list[tuple[str, DistributionShift]] = []
        self._prediction_shifts: list[tuple[str, DistributionShift]] = []
        self.shift_table = TextTable("Shifted predictors", (18, 14, 10, 9))
        self.plot = DistributionOverlayPlot()
        self.card = PlotCard(
            "Distributions", "Select a predictor to see how it differs.", self.plot
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(self.shift_table, 2)
        layout.addWidget(self.card, 3)
        self.shift_table.selectionModel().currentRowChanged.connect(self._show_selected_shift)
        document.add_listener(self._update_widgets, "config")

    def show_prediction_shifts(self, file_name: str, shifts: list[DistributionShift]) -> None:
        """Replace the shifts of the file that is loaded in the Predict tab."""
        self._prediction_shifts = [(file_name, shift) for shift in shifts]
        self._update_widgets()

    def _update_widgets(self) -> None:
        context = self._document.context
        shifts_by_file = context.dataset.distribution_shifts if context else {}
        shifts = [
            (file_name, shift)
            for file_name, file_shifts in shifts_by_file.items()
            for shift in file_shifts
        ]
        shifts += self._prediction_shifts
        self.availability_changed.emit(bool(shifts))
        if shifts == self._shifts:
            return
        self._shifts = shifts
        rows = [_build_table_row(file_name, shift) for file_name, shift in shifts]
        self.shift_table.show_rows(_HEADERS, rows)
        self.shift_table.selectRow(0)
        self._show_selected_shift()

    def _show_selected_shift(self) -> None:
        if not self._shifts:
            return
        file_name, shift = self._shifts[max(self.shift_table.currentIndex().row(), 0)]
        self.plot.show_shift(shift)
        names = ("training rows", truncate_middle(file_name))
        missing_fractions = 1 - shift.bin_fractions.sum(axis=1)
        legend_entries = []
        for name, color, fraction in zip(
            names, DISTRIBUTION_COLORS, missing_fractions, strict=True
        ):
            suffix = f", {fraction:.0%} missing" if fraction > _MIN_MISSING_FRACTION else ""
            legend_entries.append(format_legend_entry("■", color, name + suffix))
        self.card.show_plot(legend_entries)


def _build_table_row(file_name: str, shift: DistributionShift) -> list[TextCell]:
    return [
        TextCell(text=shift.column.name),
        TextCell(text=file_name),
        TextCell(text=f"{shift.distance:.2f}", tooltip=_DISTANCE_HELP, alignment=ALIGN_RIGHT),
        TextCell(
            text=f"{shift.out_of_range_fraction:.0%}",
            tooltip=_OUT_OF_RANGE_HELP,
            alignment=ALIGN_RIGHT,
        ),
    ]
