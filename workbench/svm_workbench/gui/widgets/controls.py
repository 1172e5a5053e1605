"""Basic widgets and widget factories. User-supplied text is never interpreted as markup."""

import re
from collections.abc import Collection, Iterable
from html import escape

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QSpinBox,
    QTableView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from svm_engine.config.parameters import Choice, Parameter
from svm_engine.core.text import truncate_middle
from svm_workbench.gui.widgets.locale_numbers import delocalize_number, localize_number

type ModelIndex = QModelIndex | QPersistentModelIndex
ItemDataRole = Qt.ItemDataRole


def create_label(text: str = "", style_role: str = "", *, word_wrap: bool = True) -> QLabel:
    """Create a plain-text label. `style_role` selects a rule of the window's style sheet."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=word_wrap)
    label.setProperty("role", style_role)
    if word_wrap:  # A single long word must not widen the window.
        label.setMinimumWidth(1)
    return label


def format_tooltip(text: str) -> str:
    """Return `text` as an escaped HTML paragraph, which Qt word-wraps in a tooltip."""
    return f"<p>{escape(text)}</p>"


def strip_cli_hint(message: str) -> str:
    """Remove the parenthesized command-line option from the end of `message`."""
    return re.sub(r" \(--[a-z][^()]*\)\.$", ".", message)


def set_help[WidgetT: QWidget](widget: WidgetT, name: str, help_text: str) -> WidgetT:
    """Set the accessible name and the tooltip of `widget`, and return `widget`."""
    widget.setAccessibleName(name)
    widget.setToolTip(format_tooltip(help_text))
    return widget


def create_button(text: str, help_text: str) -> QPushButton:
    """Create a non-default push button, so that Enter in a line edit does not activate it."""
    return set_help(QPushButton(text, autoDefault=False), text, help_text)


def get_digit_width(widget: QWidget, digit_count: int) -> int:
    """Return the width of `digit_count` digits in pixels, for sizes that scale with the font."""
    return widget.fontMetrics().horizontalAdvance("0" * digit_count)


def create_tool_button(text: str, help_text: str) -> QToolButton:
    """Create a flat button. If `text` is a single symbol, `help_text` is the accessible name."""
    accessible_name = text if len(text) > 1 else help_text
    button = set_help(QToolButton(autoRaise=True), accessible_name, help_text)
    button.setText(text)
    return button


def create_form_layout(parent: QWidget) -> QFormLayout:
    """Install on `parent` a form layout without margins, whose fields fill its width."""
    layout = QFormLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


def create_row_widget(*widgets: QWidget, stretch_index: int = -1, spacing: int = -1) -> QWidget:
    """Create a container that lays out `widgets` horizontally.

    Parameters
    ----------
    *widgets : QWidget
        The children, from left to right.
    stretch_index : int
        Index of the child that takes the extra width, or -1 for none.
    spacing : int
        Pixels between the children, or -1 for the style's default.
    """
    container = QWidget()
    layout = QHBoxLayout(container)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for index, widget in enumerate(widgets):
        layout.addWidget(widget, 1 if index == stretch_index else 0)
    return container


class FramelessScrollArea(QScrollArea):
    """A scroll area for content that may not fit, as with a large font. It follows the focus."""

    def __init__(self, content: QWidget | None = None) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        if content:
            self.setWidget(content)


class ChoiceComboBox(QComboBox):
    """A combo box of labeled values. Only a change by the user emits `value_selected`."""

    value_selected = Signal(object)

    def __init__(self, name: str, help_text: str) -> None:
        super().__init__()
        set_help(self, name, help_text)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._items: list[tuple[object, str]] = []
        self._selected_index = -1
        self.activated.connect(self._on_activated)

    def set_items(self, items: Iterable[tuple[object, str]], current_value: object) -> None:
        """Set the (value, label) items, and select `current_value` if it is among them."""
        items = list(items)
        if items != self._items:
            self._items = items
            self.clear()
            self.addItems([truncate_middle(label, 44) for _, label in items])
        matches = (index for index, (value, _) in enumerate(items) if value == current_value)
        self._selected_index = next(matches, -1)
        self.setCurrentIndex(self._selected_index)

    @property
    def current_value(self) -> object:
        return self._items[self.currentIndex()][0]

    def set_choices(self, choices: Collection[Choice], current_value: object) -> None:
        """Set one item per choice, with its name as the value and its help as the tooltip."""
        previous_items = self._items
        self.set_items(((choice.name, choice.label) for choice in choices), current_value)
        if self._items is not previous_items:
            for index, choice in enumerate(choices):
                self.setItemData(index, format_tooltip(choice.help), ItemDataRole.ToolTipRole)

    def _on_activated(self, index: int) -> None:
        if index != self._selected_index:
            self._selected_index = index
            self.value_selected.emit(self._items[index][0])


class NumberLineEdit(QLineEdit):
    """A line edit for a parameter's value. Invalid input is reverted and reported."""

    value_entered = Signal(float)
    error_reported = Signal(str)  # empty after valid input

    def __init__(self, parameter: Parameter, name: str) -> None:
        super().__init__()
        self._parameter = parameter
        self.value = parameter.default
        set_help(self, name, parameter.help)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setFixedWidth(get_digit_width(self, 9) + 6)
        self.editingFinished.connect(self._on_editing_finished)

    def show_value(self, value: float) -> None:
        if self.isModified() and value == self.value:  # Preserve uncommitted input.
            return
        self.value = value
        text = f"{value:.0f}" if 1e4 <= value < 1e8 else f"{value:.4g}"
        self.setText(localize_number(text))

    def _on_editing_finished(self) -> None:
        if not self.isModified():
            return
        self.setModified(False)
        try:
            self.value = self._parameter.parse_value(delocalize_number(self.text()))
        except ValueError as error:
            self.error_reported.emit(str(error))
        else:
            self.error_reported.emit("")
            self.value_entered.emit(self.value)
        self.show_value(self.value)


class CompactTableView(QTableView):
    """A table view with compact rows and single-row selection. Tab moves the focus out of it."""

    def __init__(self, name: str) -> None:
        super().__init__(wordWrap=False)
        self.setTabKeyNavigation(False)
        self.placeholder_text = ""  # displayed while the model has no rows
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setHighlightSections(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.placeholder_text and not self.model().rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                text_rect = self.viewport().rect().adjusted(24, 0, -24, 0)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(text_rect, flags, self.placeholder_text)


class WheelEventFilter(QObject):
    """Makes the mouse wheel scroll `panel` instead of changing the control under the cursor."""

    def __init__(self, panel: QWidget) -> None:
        super().__init__(panel)
        for control_type in (QComboBox, QSlider, QSpinBox):
            for control in panel.findChildren(control_type):
                control.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Wheel:
            return False
        event.ignore()
        return True


class CollapsibleSection(QWidget):
    """A toggle button that expands or collapses the content below it. It starts collapsed."""

    def __init__(self, title: str, help_text: str, content: QWidget) -> None:
        super().__init__()
        self.setObjectName(title)
        self.toggle_button = create_tool_button(title, help_text)
        self.toggle_button.setCheckable(True)
        self.toggle_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle_button.toggled.connect(self._set_expanded)
        self._content = content
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.toggle_button)
        layout.addWidget(content)
        self._set_expanded(is_expanded=False)

    def _set_expanded(self, is_expanded: bool) -> None:
        arrow_type = Qt.ArrowType.DownArrow if is_expanded else Qt.ArrowType.RightArrow
        self.toggle_button.setArrowType(arrow_type)
        self._content.setVisible(is_expanded)
