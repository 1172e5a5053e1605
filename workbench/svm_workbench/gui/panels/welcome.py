"""The welcome page, which is displayed while no data is loaded."""

from itertools import groupby
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

import svm_resources
from svm_engine.core.text import truncate_middle
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.import_controller import ImportController
from svm_workbench.gui.files.project_file_controller import ProjectFileController
from svm_workbench.gui.widgets.controls import (
    FramelessScrollArea,
    create_label,
    get_digit_width,
    set_help,
)

_MAX_RECENT_PROJECTS = 5
_INSTRUCTIONS = (
    "A spreadsheet or CSV file with one row for each case, or folders of recordings. Or paste a "
    "table. F1 opens a five-minute tutorial."
)


class TileButton(QPushButton):
    """A button with a title and a subtitle."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "tile")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAutoDefault(True)  # so that Enter activates it
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setMinimumWidth(get_digit_width(self, 22))
        self.title_label = create_label(style_role="title")
        self.subtitle_label = create_label(style_role="muted")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 6, 8, 6)
        layout.setSpacing(1)
        layout.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        layout.addWidget(self.title_label)
        layout.addWidget(self.subtitle_label)

    def set_texts(self, title: str, subtitle: str, help_text: str) -> None:
        self.title_label.setText(title)
        self.subtitle_label.setText(subtitle)
        set_help(self, title, help_text)


class WelcomePanel(FramelessScrollArea):
    """Offers to open a file, a recent project or a bundled example."""

    def __init__(
        self,
        controller: DocumentController,
        import_controller: ImportController,
        project_controller: ProjectFileController,
    ) -> None:
        super().__init__()
        self._project_controller = project_controller
        self._recent_paths: list[Path] = []
        self.open_button = set_help(
            QPushButton("Open a file…"), "Open a file", "A table, or a project."
        )
        self.open_button.setProperty("role", "primary")
        self.open_button.clicked.connect(lambda: import_controller.prompt_for_data_file())
        self._recent_title_label = create_label("Recent projects", "title")
        self.recent_buttons = [TileButton() for _ in range(_MAX_RECENT_PROJECTS)]
        self.example_buttons: dict[str, TileButton] = {}
        for index, button in enumerate(self.recent_buttons):
            button.clicked.connect(
                lambda _, index=index: project_controller.open_project(self._recent_paths[index])
            )
        page = QWidget()
        self.setWidget(page)
        layout = QHBoxLayout(page)
        layout.setContentsMargins(28, 14, 28, 8)
        layout.setSpacing(32)
        layout.addLayout(self._build_open_layout(), 3)
        layout.addLayout(self._build_example_layout(controller), 10)

    def showEvent(self, event: QShowEvent) -> None:
        self._recent_paths = self._project_controller.recent_paths[:_MAX_RECENT_PROJECTS]
        self._recent_title_label.setVisible(bool(self._recent_paths))
        for index, button in enumerate(self.recent_buttons):
            button.setVisible(index < len(self._recent_paths))
        for button, path in zip(self.recent_buttons, self._recent_paths, strict=False):
            button.set_texts(
                truncate_middle(path.stem, 30), truncate_middle(str(path.parent), 34), str(path)
            )
        super().showEvent(event)

    def _build_open_layout(self) -> QVBoxLayout:
        layout = QVBoxLayout()
        layout.setSpacing(8)
        layout.addStretch(2)
        layout.addWidget(QLabel(pixmap=QIcon(str(svm_resources.ICON_PATH)).pixmap(64, 64)))
        layout.addWidget(create_label("Drop a data file here", "banner"))
        layout.addWidget(create_label(_INSTRUCTIONS))
        layout.addSpacing(8)
        layout.addWidget(self.open_button)
        layout.addSpacing(16)
        layout.addWidget(self._recent_title_label)
        for button in self.recent_buttons:
            layout.addWidget(button)
        layout.addStretch(3)
        return layout

    def _build_example_layout(self, controller: DocumentController) -> QGridLayout:
        """Build one column per category, centered vertically between two empty rows."""
        grid = QGridLayout()
        grid.setSpacing(8)
        grid.addWidget(create_label("Or start with an example", "headline"), 1, 0, 1, -1)
        examples = svm_resources.load_example_metadata().items()
        categories = groupby(examples, key=lambda item: item[1]["category"])
        for column, (category, category_examples) in enumerate(categories):
            grid.addWidget(create_label(category, "muted"), 2, column)
            grid.setColumnStretch(column, 1)
            for row, (name, metadata) in enumerate(category_examples, start=3):
                button = TileButton()
                self.example_buttons[name] = button
                help_text = metadata["hint"].replace("**", "")
                button.set_texts(metadata["title"], metadata["summary"], help_text)
                button.clicked.connect(
                    lambda _, name=name: controller.table_loader.open_example(name)
                )
                grid.addWidget(button, row, column)
        for row in (0, grid.rowCount()):
            grid.setRowStretch(row, 1)
        return grid
