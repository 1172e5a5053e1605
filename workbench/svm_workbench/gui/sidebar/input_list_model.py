"""The item model of the sidebar's checkable list of predictors."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt
from PySide6.QtWidgets import QWidget

from svm_engine.data.role_inference import ExclusionReason, format_reason
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.controls import ItemDataRole, ModelIndex, format_tooltip


class InputListModel(QAbstractListModel):
    """The columns without a special role, such as the target. The inputs are checked."""

    def __init__(self, controller: DocumentController, parent: QWidget) -> None:
        super().__init__(parent)
        self._controller = controller
        self._document = controller.document
        self.column_names: list[str] = []
        self.input_names: set[str] = set()

    def sync_with_document(self) -> None:
        document = self._document
        roles = document.config.roles
        columns = document.tables.training.columns if document.tables else ()
        assigned_names = roles.assigned_columns
        column_names = [column.name for column in columns if column.name not in assigned_names]
        excluded_names = {
            name
            for name in document.exclusion_reasons or {}
            if document.get_column_role(name) == "ignored"
        }
        self.input_names = set(column_names) - set(roles.ignored_columns) - excluded_names
        if column_names != self.column_names:
            self.beginResetModel()
            self.column_names = column_names
            self.endResetModel()
        elif column_names:
            self.dataChanged.emit(self.index(0), self.index(len(column_names) - 1))

    def set_selected_inputs(self, input_names: set[str]) -> None:
        """Use `input_names` as the inputs, storing only the deviations from the default."""
        reasons = self._document.exclusion_reasons or {}
        ignored_columns = tuple(
            name for name in self.column_names if name not in input_names and name not in reasons
        )
        included_columns = tuple(
            name for name in self.column_names if name in input_names and name in reasons
        )
        self._controller.edit_roles(
            ignored_columns=ignored_columns, included_columns=included_columns
        )

    def select_default_inputs(self) -> None:
        self._controller.edit_roles(ignored_columns=(), included_columns=())

    def rowCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.column_names)

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        reason = self._get_exclusion_reason(self.column_names[index.row()])
        if reason and reason.is_mandatory:
            return Qt.ItemFlag.NoItemFlags
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        name = self.column_names[index.row()]
        reason = self._get_exclusion_reason(name)
        text = f"{name} ({format_reason(reason.description)})" if reason else name
        if role == ItemDataRole.CheckStateRole:
            return Qt.CheckState.Checked if name in self.input_names else Qt.CheckState.Unchecked
        if role == ItemDataRole.ToolTipRole:
            return format_tooltip(text)
        return text if role == ItemDataRole.DisplayRole else None

    def setData(self, index: ModelIndex, value: Any, role: int = ItemDataRole.EditRole) -> bool:
        self.set_selected_inputs(self.input_names ^ {self.column_names[index.row()]})
        return True

    def _get_exclusion_reason(self, column_name: str) -> ExclusionReason | None:
        reasons = self._document.exclusion_reasons
        return reasons.get(column_name) if reasons else None
