"""The mutable state of reading one file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from svm_engine.config.file_options import FileOptions, SourceInfo, TableSource, get_file_signature
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.labels import normalize_label
from svm_engine.data.table import Column, Table
from svm_engine.io.parsing.missing_codes import find_missing_code_candidates


class ReadContext:
    """The requested and detected options of one read, and its messages for the user.

    Attributes
    ----------
    requested_options, detected_options : FileOptions
    reference_table : Table or None
        The training table, which resolves ambiguities.
    reference_options : FileOptions
        The options detected for `reference_table`, or declared by the file.
    warnings : list of str
    ambiguities : list of str
        Warnings about guesses that the file could not confirm.
    unit_factors : dict of str to float
        By column name, the factor that converts to the reference table's unit.
    """

    def __init__(
        self,
        source: TableSource,
        requested_options: FileOptions,
        monitor: ProgressMonitor,
        reference_table: Table | None = None,
    ) -> None:
        self.source = source
        self.name = source.name
        self.monitor = monitor
        self.requested_options = requested_options
        self.detected_options = FileOptions()
        self.reference_table = reference_table
        self._file_signature = get_file_signature(source)
        self.sheet_names: tuple[str, ...] = ()
        self.warnings: list[str] = []
        self.ambiguities: list[str] = []
        self.unit_factors: dict[str, float] = {}
        self.reference_options = FileOptions()
        inherited_options = FileOptions()
        if reference_table and reference_table.source_info:
            self.reference_options = reference_table.source_info.detected_options
            inherited_options = reference_table.source_info.requested_options
        self._missing_codes: dict[str, list[str]] = {}
        self._column_types: dict[str, str] = {}
        for options in (inherited_options, requested_options):
            for column_name, code in options.missing_codes:
                self._missing_codes.setdefault(normalize_label(column_name), []).append(code)
            for column_name, column_type in options.column_types:
                self._column_types[normalize_label(column_name)] = column_type

    def get_missing_codes(self, column_name: str) -> list[str]:
        """Return the user's missing-value codes for all columns and for this one."""
        if not self._missing_codes:
            return []
        keys = ("", normalize_label(column_name))
        return [code for key in keys for code in self._missing_codes.get(key, ())]

    def get_forced_column_type(self, column_name: str) -> str | None:
        """Return the type that overrides inference for a column, or None."""
        if self._column_types:
            column_type = self._column_types.get(normalize_label(column_name))
            if column_type:
                return column_type
        # A few rows may not reveal that a column is categorical or text.
        column = self.find_reference_column(column_name)
        return column.column_type if column and column.column_type in ("category", "text") else None

    def find_reference_column(self, column_name: str) -> Column | None:
        return self.reference_table.find_column(column_name) if self.reference_table else None

    def update_detected_options(self, **changes: Any) -> None:
        self.detected_options = replace(self.detected_options, **changes)

    def build_table(self, columns: Sequence[Column], **table_fields: Any) -> Table:
        """Build a table with this read's source information and warnings."""
        candidates = find_missing_code_candidates(columns)
        options = self.requested_options
        source_info = SourceInfo(
            source=self.source,
            requested_options=options,
            detected_options=self.detected_options,
            sheet_names=self.sheet_names,
            ambiguities=tuple(self.ambiguities),
            missing_code_candidates=candidates,
            file_signature=self._file_signature,
        )
        warnings = (
            *self.ambiguities,
            *(candidate.note for candidate in candidates),
            *self.warnings,
        )
        table = Table(
            name=self.name,
            columns=tuple(columns),
            warnings=warnings,
            source_info=source_info,
            **table_fields,
        )
        for column_name, _ in (*options.column_types, *options.missing_codes):
            if column_name:
                table.get_column(column_name)  # Raises for a mistyped name.
        return table
