"""The cards that plot the decision boundary of the current model and of a pinned model."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QWidget

import svm_resources
from svm_engine.config.row_selection import RowSelection
from svm_engine.config.view_options import Extent
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.controllers.row_editor import EDITING_TOOL_NAMES, PLOT_TOOLS, RowEditor
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    create_label,
    create_row_widget,
    create_tool_button,
    format_tooltip,
    set_help,
)
from svm_workbench.gui.widgets.linked_selection import link_plot_selection
from svm_workbench.gui.widgets.plot_card import PlotCard
from svm_workbench.gui.widgets.row_tooltips import format_row_tooltip
from svm_workbench.jobs.plot_data import ModelPlotData
from svm_workbench.plots import legends
from svm_workbench.plots.boundary import ARROW_KEY_DIRECTIONS, BoundaryPlot
from svm_workbench.plots.selectable_plot import StrokePoint

if TYPE_CHECKING:
    from svm_engine.pipeline.training_context import TrainingContext

_DEFAULT_TOOL = "look"
_CURSORS_BY_TOOL = {"look": Qt.CursorShape.ArrowCursor, "move": Qt.CursorShape.SizeAllCursor}
_VIEW_MODE_ITEMS = [(False, "All predictors at once"), (True, "Slice of two predictors")]
_SLACK_HELP = "Show how far each row lies inside its margin, or outside the tube."


class BaseBoundaryCard(PlotCard):
    """A boundary plot with its legend and caption."""

    def __init__(self, controller: DocumentController, name: str) -> None:
        self.plot = BoundaryPlot(name)
        super().__init__(name, "", self.plot)
        self._controller = controller
        self._document = controller.document
        self.caption_label = create_label(style_role="muted")
        self.body_layout.addWidget(self.caption_label)
        self.set_min_plot_height(12)
        self._user_extent: Extent | None = None  # from the last pan or zoom in this plot
        link_plot_selection(self.plot, controller.document)

    def show_plot_data(self, model_data: ModelPlotData | None, caption_prefix: str = "") -> None:
        """Draw `model_data`, or display a placeholder if it is None."""
        if model_data is None:
            self.plot.clear_plot_data()
            self.caption_label.clear()
            self.show_hint("The picture appears here once there is a model.")
            return
        plot_data = model_data.plot_data
        result = model_data.result
        # An extent that came from this plot is not applied again: the user may still be dragging.
        reset_view = self._user_extent is None or self._user_extent != self._document.view.extent
        class_count = len(result.context.dataset.class_names)
        self.plot.show_plot_data(plot_data, class_count, reset_view=reset_view)
        self.plot.show_slack(model_data.slack)
        self.plot.tooltip_provider = partial(format_row_tooltip, model_data)
        self.caption_label.setText(caption_prefix + plot_data.caption)
        legend_entries = list(
            legends.build_boundary_legend(plot_data, result, model_data.view.submodel_index)
        )
        if model_data.slack:
            legend_entries.append(legends.format_slack_legend_entry(model_data.slack))
        self.show_plot(legend_entries)


class BoundaryCard(BaseBoundaryCard):
    """The current model's boundary, with view controls and the tools that edit training rows."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__(controller, "Decision boundary")
        self._row_editor = RowEditor(controller, self.plot)
        self.tool = _DEFAULT_TOOL
        self._brush_context: TrainingContext | None = None  # the source of `brush_combo`'s items
        self._create_widgets()
        self._build_layout()
        self.set_tool(_DEFAULT_TOOL)
        self._connect_signals()
        self._on_plot_data_computed(None)

    def set_tool(self, tool: str) -> None:
        """Activate the tool with the key `tool` in `PLOT_TOOLS`."""
        self.tool = tool
        for name, button in self.tool_buttons.items():
            button.setChecked(name == tool)
        self.brush_combo.setVisible(tool == "paint" and self.brush_combo.count() > 0)
        if tool in EDITING_TOOL_NAMES:
            self.plot.drag_gesture = "touch"
        elif tool == "select":
            self.plot.drag_gesture = "box"
        else:
            self.plot.drag_gesture = "pan"
        self.plot.viewport().setCursor(_CURSORS_BY_TOOL.get(tool, Qt.CursorShape.CrossCursor))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Operate the paint and move tools by keyboard."""
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if self.tool == "paint" and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._paint_row_at_center()
            return True
        direction = ARROW_KEY_DIRECTIONS.get(event.key())
        if direction and self.tool in ("move", "paint"):
            return bool(self._row_editor.move_selected_row(direction))
        return False

    @property
    def _brush_value(self) -> object:
        return self.brush_combo.current_value if self.brush_combo.count() else None

    def _create_widgets(self) -> None:
        self.view_mode_combo = ChoiceComboBox(
            "View", "With many predictors, a flat picture can show one of two things."
        )
        self.view_mode_combo.setMinimumContentsLength(15)
        self.x_axis_combo = ChoiceComboBox(
            "Predictor across", "The predictor on the horizontal axis."
        )
        self.y_axis_combo = ChoiceComboBox(
            "Predictor upwards", "The predictor on the vertical axis."
        )
        self.reset_view_button = create_tool_button(
            "Reset view", "Show all the rows, and slice at the medians."
        )
        self.tool_buttons = {
            name: create_tool_button(tool.label, tool.help) for name, tool in PLOT_TOOLS.items()
        }
        for button in self.tool_buttons.values():
            button.setCheckable(True)
            button.setProperty("role", "tool")
        self.brush_combo = ChoiceComboBox("Paint with", "The target value that painted rows have.")
        self.slack_checkbox = set_help(QCheckBox("Slack"), "Slack", _SLACK_HELP)
        self.pin_button = create_tool_button(
            "Pin", "Keep this model in view, beside those that you try next."
        )
        self.refining_label = create_label("Sharpening…", "muted", word_wrap=False)

    def _build_layout(self) -> None:
        self._axes_row = create_row_widget(
            create_label("Across", word_wrap=False),
            self.x_axis_combo,
            create_label("Up", word_wrap=False),
            self.y_axis_combo,
        )
        self._tools_row = create_row_widget(
            create_row_widget(*self.tool_buttons.values(), spacing=0),
            self.brush_combo,
            QWidget(),
            self.slack_checkbox,
            self.pin_button,
            stretch_index=2,
        )
        self.header_layout.addWidget(self.refining_label)
        self.header_layout.addWidget(self.reset_view_button)
        self.header_layout.addWidget(self.view_mode_combo)
        # A constant header height keeps the plot from shifting during a drag.
        self.header_layout.addStrut(self.view_mode_combo.sizeHint().height())
        self.body_layout.insertWidget(1, self._tools_row)
        self.body_layout.insertWidget(2, self._axes_row)

    def _connect_signals(self) -> None:
        controller = self._controller
        for name, button in self.tool_buttons.items():
            button.clicked.connect(lambda _, name=name: self.set_tool(name))
        self.view_mode_combo.value_selected.connect(
            lambda is_sliced: controller.set_view(is_sliced=is_sliced)
        )
        self.x_axis_combo.value_selected.connect(
            lambda name: self._set_axes(name, self.y_axis_combo.current_value)
        )
        self.y_axis_combo.value_selected.connect(
            lambda name: self._set_axes(self.x_axis_combo.current_value, name)
        )
        self.reset_view_button.clicked.connect(lambda: controller.set_view(anchor_row_index=None))
        self.slack_checkbox.clicked.connect(
            lambda is_checked: self._set_view_keeping_extent(show_slack=is_checked)
        )
        self.plot.extent_changed.connect(self._on_extent_changed)
        self.plot.stroke_point_added.connect(self._apply_tool)
        self.plot.installEventFilter(self)
        self._document.add_listener(self._on_selection_changed, "selection")
        self._document.add_listener(self._on_document_opened, "opened")
        controller.plot_scheduler.plot_data_computed.connect(self._on_plot_data_computed)

    def _on_extent_changed(self, extent: Extent) -> None:
        self._user_extent = extent
        self._controller.set_view(extent=extent)

    def _apply_tool(self, point: StrokePoint) -> None:
        self._row_editor.apply_tool(self.tool, point, self._brush_value)

    def _paint_row_at_center(self) -> None:
        """Add a row at the center of the view, and select it so that the arrow keys move it."""
        left, right, bottom, top = self.plot.view_extent
        self._apply_tool(
            StrokePoint(x=(left + right) / 2, y=(bottom + top) / 2, row_index=None, is_first=True)
        )
        if table := self._document.training_table:
            self._document.select_rows(RowSelection.from_indices("training", [table.row_count - 1]))

    def _on_document_opened(self) -> None:
        metadata = svm_resources.load_example_metadata().get(self._document.example_name, {})
        self.set_tool(metadata.get("tool", _DEFAULT_TOOL))

    def _on_selection_changed(self) -> None:
        """Anchor a slice at the selected row, if exactly one training row is selected."""
        row_index = self._document.selection.training_row_index
        plot_data = self.plot.plot_data
        if plot_data and plot_data.plot_type == "slice" and row_index is not None:
            self._set_view_keeping_extent(anchor_row_index=row_index)

    def _set_view_keeping_extent(self, **changes: object) -> None:
        self._controller.set_view(extent=self._document.view.extent, **changes)

    def _set_axes(self, x_column: object, y_column: object) -> None:
        plot_data = self.plot.plot_data
        if x_column == y_column and plot_data:  # Choosing the other axis's column swaps the axes.
            x_column = plot_data.y_axis.label
            y_column = plot_data.x_axis.label
        self._controller.set_view(x_column=x_column, y_column=y_column)

    def _on_plot_data_computed(self, model_data: ModelPlotData | None) -> None:
        plot_type = model_data.plot_data.plot_type if model_data else None
        view = self._document.view
        self.set_title(*legends.BOUNDARY_TEXTS_BY_TASK[self._document.config.model_spec.task])
        self.view_mode_combo.setVisible(plot_type in ("slice", "projection"))
        self._axes_row.setVisible(plot_type == "slice")
        self._tools_row.setVisible(plot_type is not None)
        is_view_modified = view.extent is not None or view.anchor_row_index is not None
        self.reset_view_button.setVisible(plot_type is not None and is_view_modified)
        self.refining_label.setVisible(model_data is not None and not model_data.is_full_resolution)
        caption_prefix = ""
        if model_data and model_data.is_preview:
            row_count = len(model_data.result.context.training_data.samples)
            caption_prefix = f"A preview, fitted to {row_count:,} of the rows. "
        self.show_plot_data(model_data, caption_prefix)
        if model_data is None:
            return
        self.view_mode_combo.set_items(_VIEW_MODE_ITEMS, plot_type == "slice")
        if plot_type == "slice":
            plot_data = model_data.plot_data
            axis_items = [(name, name) for name in plot_data.slice_input_names]
            self.x_axis_combo.set_items(axis_items, plot_data.x_axis.label)
            self.y_axis_combo.set_items(axis_items, plot_data.y_axis.label)
        self._update_tools(model_data)

    def _update_tools(self, model_data: ModelPlotData) -> None:
        for name in EDITING_TOOL_NAMES:
            disabled_reason = self._row_editor.get_disabled_reason(name)
            button = self.tool_buttons[name]
            button.setEnabled(not disabled_reason)
            button.setToolTip(format_tooltip(disabled_reason or PLOT_TOOLS[name].help))
        context = model_data.result.context
        if self.tool_buttons["paint"].isEnabled() and context is not self._brush_context:
            self._update_brush_combo(context)
        self.set_tool(self.tool if self.tool_buttons[self.tool].isEnabled() else _DEFAULT_TOOL)
        self.slack_checkbox.setChecked(model_data.view.show_slack)
        has_slack = model_data.submodel_details.row_table.find_column("slack") is not None
        self.slack_checkbox.setEnabled(has_slack and not model_data.plot_data.density)
        self.pin_button.setEnabled(not model_data.is_preview)

    def _update_brush_combo(self, context: TrainingContext) -> None:
        brush_items = self._row_editor.get_brush_choices(context)
        self._brush_context = context
        labels_by_value = dict(brush_items)
        brush_value = self._brush_value
        if brush_value not in labels_by_value:
            brush_value = next(iter(labels_by_value), None)
        self.brush_combo.set_items(brush_items, brush_value)


class PinnedModelCard(BaseBoundaryCard):
    """The boundary and score of a pinned model, for comparison with the current one."""

    pin_toggled = Signal(bool)  # whether a model is pinned

    def __init__(self, controller: DocumentController) -> None:
        super().__init__(controller, "Pinned model")
        self.set_title("Pinned model", "It stays as it was. Its view follows the one beside it.")
        self.unpin_button = create_tool_button(
            "Unpin", "Let this model go. It stays in the History tab."
        )
        self.score_label = create_label(style_role="title")
        self.facts_label = create_label(style_role="muted")
        self.plot.disable_navigation()
        self.header_layout.addWidget(self.unpin_button)
        self.body_layout.insertWidget(1, self.score_label)
        self.body_layout.insertWidget(2, self.facts_label)
        self.unpin_button.clicked.connect(self.unpin_model)
        controller.plot_scheduler.pinned_plot_data_computed.connect(self.show_plot_data)
        self._document.add_listener(self.unpin_model, "opened")
        self.hide()

    def pin_model(self) -> None:
        """Pin the current model, replacing any pinned one."""
        result = self._document.result
        if result is None:
            return
        # Imported lazily for a fast startup; a background job has already loaded it.
        from svm_engine.reporting import summary_text

        headline = ""
        if result.validation:
            headline = summary_text.format_headline(result, is_unbiased=self._document.is_unbiased)
        self.score_label.setText(headline)
        self.score_label.setVisible(result.validation is not None)
        first_line, _, _ = summary_text.format_model_summary(result).partition("\n")
        self.facts_label.setText(first_line)
        self._controller.plot_scheduler.set_pinned_result(result)
        self.pin_toggled.emit(True)

    def unpin_model(self) -> None:
        self._controller.plot_scheduler.set_pinned_result(None)
        self.show_plot_data(None)
        self.pin_toggled.emit(False)
