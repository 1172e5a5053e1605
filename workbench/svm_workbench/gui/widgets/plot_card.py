"""The frame that contains a plot with its title and legend."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy, QStackedLayout, QVBoxLayout, QWidget

from svm_workbench.gui.widgets.controls import create_label, format_tooltip, get_digit_width


class PlotCard(QFrame):
    """A titled plot with a legend below it, or a placeholder while there is nothing to draw."""

    def __init__(self, title: str, help_text: str, plot: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.title_label = create_label(style_role="title")
        self.set_title(title, help_text)
        self.header_layout = QHBoxLayout()
        self.header_layout.addWidget(self.title_label, 1)

        self.hint_label = create_label(style_role="muted")
        self.legend_label = create_label(style_role="muted")
        self.hint_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        # Rich text is safe here because `format_legend_entry` escapes its text.
        self.legend_label.setTextFormat(Qt.TextFormat.RichText)

        self.stacked_layout = QStackedLayout()
        self.stacked_layout.addWidget(self.hint_label)
        self.stacked_layout.addWidget(plot)
        self._plot = plot
        self.set_min_plot_height(7)
        plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

        self.body_layout = QVBoxLayout(self)
        self.body_layout.setContentsMargins(10, 8, 10, 8)
        self.body_layout.setSpacing(4)
        self.body_layout.addLayout(self.header_layout)
        self.body_layout.addLayout(self.stacked_layout, 1)
        self.body_layout.addWidget(self.legend_label)

    def set_min_plot_height(self, line_count: int) -> None:
        """Set the plot's minimum height in lines of text. Below it, the page scrolls."""
        min_height = line_count * self.fontMetrics().height()
        self._plot.setMinimumSize(get_digit_width(self, 14), min_height)

    def event(self, event: QEvent) -> bool:
        """Update the minimum height, since a splitter ignores the height of wrapped lines."""
        is_handled = super().event(event)
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            width = max(self.width(), self.body_layout.totalMinimumSize().width())
            self.setMinimumHeight(max(self.body_layout.totalMinimumHeightForWidth(width), 0))
        return is_handled

    def set_title(self, title: str, help_text: str) -> None:
        self.title_label.setText(title)
        self.title_label.setToolTip(format_tooltip(help_text))

    def show_hint(self, text: str) -> None:
        """Display `text` instead of the plot."""
        self.hint_label.setText(text)
        self.legend_label.clear()
        self.stacked_layout.setCurrentIndex(0)

    def show_plot(self, legend_entries: Iterable[str]) -> None:
        """Display the plot. `legend_entries` are HTML fragments, already escaped."""
        self.legend_label.setText(" &nbsp; ".join(legend_entries))
        self.stacked_layout.setCurrentIndex(1)
