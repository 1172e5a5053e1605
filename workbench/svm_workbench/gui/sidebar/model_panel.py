"""The sidebar panel for the model type, the kernel and the hyperparameters.

Its controls are generated from the declarations in `svm_engine.config`.
"""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QSlider, QWidget

from svm_engine.config.analysis_config import ANALYTIC_PARAMETERS
from svm_engine.config.model_specs import get_applicable_parameters, get_models_for_task
from svm_engine.config.parameters import (
    KERNELS,
    MULTICLASS_STRATEGIES,
    PARAMETERS,
    Choice,
    Parameter,
)
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    NumberLineEdit,
    create_button,
    create_form_layout,
    format_tooltip,
    set_help,
)

_AUTOMATIC_KERNEL = "automatic"
_ZERO_LIMIT_SUBSTITUTE = 1e-30  # A limit of zero has no position on a logarithmic axis.


class ParameterSlider(QWidget):
    """A slider on the parameter's linear or logarithmic axis, and a line edit for exact values."""

    value_changed = Signal(float)

    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self._parameter = parameter
        self._ticks_per_unit = 1 if parameter.is_integer else 20
        self.slider = set_help(QSlider(Qt.Orientation.Horizontal), parameter.symbol, parameter.help)
        self.slider.setRange(*map(self._to_tick, parameter.slider_range))
        self.slider.setSingleStep(max(self._ticks_per_unit // 4, 1))
        self.slider.setPageStep(self._ticks_per_unit)
        self.value_edit = NumberLineEdit(parameter, f"{parameter.symbol} as a number")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.slider, 1)
        layout.addWidget(self.value_edit)
        self.slider.valueChanged.connect(self._on_slider_moved)
        self.value_edit.value_entered.connect(self.value_changed)

    def show_value(self, parameter: Parameter, value: float) -> None:
        """Display `value` without emitting `value_changed`.

        Parameters
        ----------
        parameter : Parameter
            The declaration, as adapted to the current model and data.
        value : float
            If it is outside the slider's range, as with unscaled data, the range is extended.
        """
        self._parameter = parameter
        for control in (self.slider, self.value_edit):
            control.setToolTip(format_tooltip(parameter.help))
        tick = self._to_tick(value)
        with QSignalBlocker(self.slider):
            if not self.slider.isSliderDown():
                self.slider.setRange(*self._compute_slider_range(tick))
            self.slider.setValue(tick)
        self.value_edit.show_value(value)

    def _compute_slider_range(self, tick: int) -> tuple[int, int]:
        min_tick, max_tick = map(self._to_tick, self._parameter.slider_range)
        lower_limit, upper_limit = (
            self._to_tick(limit or _ZERO_LIMIT_SUBSTITUTE) for limit in self._parameter.limits
        )
        padding = 4 * self._ticks_per_unit
        if tick < min_tick:
            min_tick = max(tick - padding, lower_limit + 1)
        if tick > max_tick:
            max_tick = min(tick + padding, upper_limit - 1)
        return min_tick, max_tick

    def _to_tick(self, value: float) -> int:
        return round(self._parameter.to_axis_position(value) * self._ticks_per_unit)

    def _on_slider_moved(self, tick: int) -> None:
        self.value_changed.emit(self._parameter.from_axis_position(tick / self._ticks_per_unit))


class ModelPanel(QWidget):
    """Edits the model type, kernel, hyperparameters, multiclass strategy and calibration."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._document = controller.document
        self._layout = create_form_layout(self)
        self.model_type_combo = ChoiceComboBox(
            "Type of model", "Point at an entry to read what it does."
        )
        self.kernel_combo = ChoiceComboBox(
            "Kernel", "The kind of boundary or curve that the model may draw."
        )
        self.parameter_sliders = {
            name: ParameterSlider(parameter) for name, parameter in PARAMETERS.items()
        }
        self.analytic_button = create_button(
            "Set C and ε from the data",
            "By Cherkassky and Ma's formulas, from the target's range and its noise.",
        )
        self.strategy_combo = ChoiceComboBox(
            "Multiclass strategy",
            "How binary classifiers, which have two sides, decide among several classes.",
        )
        self.probability_checkbox = set_help(
            QCheckBox("Give probabilities"),
            "Give probabilities",
            "Calibrate them on rows held out of the fit. The predictions then follow from them.",
        )
        self._build_layout()
        self._connect_signals(controller)

    def _build_layout(self) -> None:
        self._layout.addRow("Type", self.model_type_combo)
        self._layout.addRow("Kernel", self.kernel_combo)
        for name, slider in self.parameter_sliders.items():
            self._layout.addRow(PARAMETERS[name].symbol, slider)
        self._layout.addRow(self.analytic_button)
        self._layout.addRow("Multiclass", self.strategy_combo)
        self._layout.addRow(self.probability_checkbox)

    def _connect_signals(self, controller: DocumentController) -> None:
        self.model_type_combo.value_selected.connect(
            lambda name: controller.edit_config(model=name)
        )
        self.kernel_combo.value_selected.connect(
            lambda name: controller.edit_config(kernel=None if name == _AUTOMATIC_KERNEL else name)
        )
        for name, slider in self.parameter_sliders.items():
            slider.value_changed.connect(partial(controller.set_parameter, name))
            slider.value_edit.error_reported.connect(controller.error_reported)
        self.analytic_button.clicked.connect(
            lambda: controller.edit_config(use_analytic_params=True)
        )
        self.strategy_combo.value_selected.connect(
            lambda name: controller.edit_config(strategy=name)
        )
        self.probability_checkbox.clicked.connect(
            lambda is_checked: controller.edit_config(probability=is_checked)
        )
        self._document.add_listener(self._update_widgets, "params")

    def _update_widgets(self) -> None:
        config = self._document.config
        model_spec = config.model_spec
        self.model_type_combo.set_choices(get_models_for_task(model_spec.task), model_spec.name)
        self._update_kernel_combo()
        self._update_parameter_sliders()
        self._layout.setRowVisible(
            self.analytic_button, model_spec.parameter_names == ANALYTIC_PARAMETERS
        )
        self.analytic_button.setEnabled(not config.use_analytic_params)
        self._update_classification_widgets()

    def _update_kernel_combo(self) -> None:
        kernel = self._document.config.kernel
        params = self._document.params
        label = "Automatic"
        if params and not kernel:
            label += f" (now {KERNELS[params.kernel].label})"
        automatic_choice = Choice(_AUTOMATIC_KERNEL, label, "The search tries those that suit.")
        self.kernel_combo.set_choices(
            [automatic_choice, *KERNELS.values()], kernel or _AUTOMATIC_KERNEL
        )

    def _update_parameter_sliders(self) -> None:
        params = self._document.params
        parameters = get_applicable_parameters(params.model, params.kernel) if params else ()
        parameters_by_name = {parameter.name: parameter for parameter in parameters}
        for name, slider in self.parameter_sliders.items():
            self._layout.setRowVisible(slider, name in parameters_by_name)
            if params and name in parameters_by_name:
                scale = self._document.parameter_scales.get(name, 1)
                parameter = parameters_by_name[name].scale_by_unit(scale)
                slider.show_value(parameter, params.values_by_name[name])

    def _update_classification_widgets(self) -> None:
        config = self._document.config
        context = self._document.context
        is_classification = config.model_spec.task == "classification"
        self._layout.setRowVisible(self.probability_checkbox, is_classification)
        is_calibrated = context is not None and context.calibrates_probabilities
        self.probability_checkbox.setChecked(config.probability or is_calibrated)
        # Class costs can require calibration, in which case the user cannot turn it off.
        self.probability_checkbox.setEnabled(config.probability or not is_calibrated)
        if context or not is_classification:
            is_multiclass = context is not None and context.strategy.class_count > 2
            self._layout.setRowVisible(self.strategy_combo, is_multiclass)
        self.strategy_combo.set_choices(MULTICLASS_STRATEGIES.values(), config.strategy)
