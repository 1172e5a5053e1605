"""The form that edits `SignalSettings`."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QPushButton, QWidget

from svm_engine.config.parameters import Choice
from svm_engine.config.signal_config import (
    BAND_PRESETS,
    BANDS_BY_PRESET,
    EVENT_HELP,
    LABELING_METHODS,
    POWER_SCALES,
    SIGNAL_PARAMETERS,
    TIMED_LABELING_METHODS,
    WARNING_LABELS_HELP,
    SignalSettings,
    format_band,
    parse_bands,
)
from svm_engine.core.text import truncate_middle
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    create_form_layout,
    create_label,
    create_row_widget,
    get_digit_width,
    set_help,
)
from svm_workbench.gui.widgets.locale_numbers import (
    delocalize_number,
    localize_number,
    localize_number_list,
)
from svm_workbench.jobs.signal_import import RecordingsScanned

_CUSTOM_BANDS = Choice("own", "My own bands", "Type the ranges of frequencies yourself.")
_UNIT_LABELS = {
    "rate": "Hz (empty if there is a time column)",
    "window": "seconds",
    "overlap": "% of a window",
    "warning_minutes": "minutes before each onset",
    "event_distance_minutes": "minutes or more from any event",
}


class SignalSettingsForm(QWidget):
    """Controls for the windows, bands and labels. Each is visible only while it applies."""

    settings_changed = Signal()
    intervals_file_selected = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._scan_result = RecordingsScanned()
        self._is_labeling_inferred = True
        self.intervals_path: Path | None = None
        self.number_edits = {name: self._create_number_edit(name) for name in SIGNAL_PARAMETERS}
        self.bands_combo = ChoiceComboBox(
            "Bands", "The ranges of frequencies whose power becomes the predictors."
        )
        self.bands_combo.set_choices([*BAND_PRESETS.values(), _CUSTOM_BANDS], "eeg50")
        self.custom_bands_edit = set_help(
            QLineEdit(), _CUSTOM_BANDS.label, "In Hz, such as 0.5-4, 4-8, 8-13."
        )
        self.custom_bands_edit.setText(
            localize_number_list(map(format_band, BANDS_BY_PRESET["eeg50"]))
        )
        self.power_scale_combo = ChoiceComboBox(
            "Values", "How the power in a band is written down."
        )
        self.power_scale_combo.set_choices(POWER_SCALES.values(), SignalSettings.power_scale)
        self.labeling_combo = ChoiceComboBox(
            "Label by", "Where the label for each window comes from."
        )
        self.intervals_button = QPushButton("Choose…", autoDefault=False)
        set_help(
            self.intervals_button,
            "Choose the table of intervals",
            LABELING_METHODS["intervals"].help,
        )
        self.warn_checkbox = set_help(
            QCheckBox("Warn ahead of an event"), "Warn ahead", WARNING_LABELS_HELP
        )
        self.event_combo = ChoiceComboBox("Event", EVENT_HELP)
        self.event_combo.set_items([(None, "")], None)
        self._build_layout()
        self.labeling_combo.value_selected.connect(self._on_labeling_selected)
        for combo in (
            self.bands_combo,
            self.power_scale_combo,
            self.labeling_combo,
            self.event_combo,
        ):
            combo.value_selected.connect(self._on_control_changed)
        for line_edit in (*self.number_edits.values(), self.custom_bands_edit):
            line_edit.textEdited.connect(self._on_control_changed)
        self.warn_checkbox.toggled.connect(self._on_control_changed)
        self.intervals_button.clicked.connect(self._prompt_for_intervals_file)
        self.apply_scan_result(self._scan_result)

    def apply_scan_result(self, scan_result: RecordingsScanned) -> None:
        """Adapt the controls to the scanned files, keeping the user's labeling method."""
        self._scan_result = scan_result
        labeling_method = (
            scan_result.labeling_method
            if self._is_labeling_inferred
            else self.labeling_combo.current_value
        )
        self.labeling_combo.set_choices(LABELING_METHODS.values(), labeling_method)
        self._update_widgets()

    def build_settings(self) -> SignalSettings:
        """Build the settings from the visible controls.

        Raises
        ------
        InputError
            If a number or a band is invalid.
        """
        numeric_values: dict[str, Any] = {
            name: SIGNAL_PARAMETERS[name].parse_value(delocalize_number(line_edit.text()))
            for name, line_edit in self.number_edits.items()
            if line_edit.isVisibleTo(self) and (name != "rate" or line_edit.text().strip())
        }
        bands_text = str(self.bands_combo.current_value)
        if bands_text == _CUSTOM_BANDS.name:
            bands_text = self.custom_bands_edit.text()
        labeling_method = str(self.labeling_combo.current_value)
        event_label = self.event_combo.current_value
        return SignalSettings(
            bands=parse_bands(bands_text),
            power_scale=str(self.power_scale_combo.current_value),
            labeling_method=labeling_method,
            intervals_path=self.intervals_path if labeling_method == "intervals" else None,
            event_label=event_label if isinstance(event_label, str) else None,
            use_warning_labels=self._uses_warning_labels,
            **numeric_values,
        )

    @property
    def _uses_warning_labels(self) -> bool:
        return (
            self.labeling_combo.current_value in TIMED_LABELING_METHODS
            and self.warn_checkbox.isChecked()
        )

    def _create_number_edit(self, name: str) -> QLineEdit:
        default = getattr(SignalSettings, name)
        line_edit = QLineEdit(
            localize_number(f"{default:g}") if default else "",
            alignment=Qt.AlignmentFlag.AlignRight,
        )
        line_edit.setFixedWidth(get_digit_width(self, 8) + 6)
        return set_help(line_edit, SIGNAL_PARAMETERS[name].symbol, SIGNAL_PARAMETERS[name].help)

    def _build_layout(self) -> None:
        self._layout = create_form_layout(self)
        self._number_rows = {
            name: create_row_widget(
                line_edit,
                create_label(_UNIT_LABELS[name], "muted", word_wrap=False),
                stretch_index=1,
            )
            for name, line_edit in self.number_edits.items()
        }
        for title, widget in (
            ("Sampling rate", self._number_rows["rate"]),
            ("Window", self._number_rows["window"]),
            ("Overlap", self._number_rows["overlap"]),
            ("Bands", self.bands_combo),
            ("", self.custom_bands_edit),
            ("Values", self.power_scale_combo),
            ("Label by", self.labeling_combo),
            ("Intervals", self.intervals_button),
            ("", self.warn_checkbox),
            ("Event", self.event_combo),
            ("Warn", self._number_rows["warning_minutes"]),
            ("Do not warn", self._number_rows["event_distance_minutes"]),
        ):
            self._layout.addRow(title, widget)

    def _update_widgets(self) -> None:
        scan_result = self._scan_result
        labeling_method = str(self.labeling_combo.current_value)
        labels_by_method = {
            "annotation": scan_result.annotations,
            "intervals": scan_result.interval_labels,
        }
        event_labels = labels_by_method.get(labeling_method, ())
        event_items: list[tuple[object, str]] = [(label, label) for label in event_labels]
        if not (self._uses_warning_labels and event_labels):
            event_items.insert(0, (None, "Every label"))
        selected_event = self.event_combo.current_value
        default_event, _ = event_items[0]
        self.event_combo.set_items(
            event_items, selected_event if selected_event in event_labels else default_event
        )
        for widget, is_visible in (
            (self._number_rows["rate"], scan_result.has_non_edf_files),
            (self.custom_bands_edit, self.bands_combo.current_value == _CUSTOM_BANDS.name),
            (self.intervals_button, labeling_method == "intervals"),
            (self.warn_checkbox, labeling_method in TIMED_LABELING_METHODS),
            (self.event_combo, len(event_labels) > 1),
            (self._number_rows["warning_minutes"], self._uses_warning_labels),
            (self._number_rows["event_distance_minutes"], self._uses_warning_labels),
        ):
            self._layout.setRowVisible(widget, is_visible)

    def _on_labeling_selected(self) -> None:
        self._is_labeling_inferred = False

    def _on_control_changed(self) -> None:
        self._update_widgets()
        self.settings_changed.emit()

    def _prompt_for_intervals_file(self) -> None:
        file_name, _ = QFileDialog.getOpenFileName(self, "Open a table of intervals")
        if file_name:
            self.intervals_path = Path(file_name)
            self.intervals_button.setText(
                truncate_middle(self.intervals_path.name, 32).replace("&", "&&")
            )
            self.intervals_file_selected.emit()
