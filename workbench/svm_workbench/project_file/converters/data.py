"""Converters for tables, their sources and their rows."""

from pathlib import Path

from svm_engine.config.file_options import (
    FileOptions,
    MissingCodeCandidate,
    PastedText,
    SourceInfo,
    TableSource,
)
from svm_engine.config.parameters import TASKS
from svm_engine.config.signal_config import SignalSettings
from svm_engine.data.gaussian_mixture import BinaryGaussianMixture
from svm_engine.data.row_edits import TableEdits
from svm_engine.data.samples import Samples
from svm_engine.data.table import Column, DataSplits, SparseColumn, Table
from svm_engine.data.targets import Target
from svm_workbench.project_file import schema
from svm_workbench.project_file.components import require_known
from svm_workbench.project_file.records import RecordReader, RecordWriter
from svm_workbench.project_file.schema import Reference


def encode_data_splits(writer: RecordWriter, splits: DataSplits) -> schema.DataSplitsRecord:
    """Return the record of the training, validation and test tables."""
    return schema.DataSplitsRecord(
        training=writer.add(splits.training, encode_table),
        validation=writer.add(splits.validation, encode_table),
        test=writer.add(splits.test, encode_table),
    )


def decode_data_splits(reader: RecordReader, record: schema.DataSplitsRecord) -> DataSplits:
    """Return the training, validation and test tables from the record."""
    return DataSplits(
        training=reader.get(record.training, schema.TableRecord, decode_table),
        validation=reader.get(record.validation, schema.TableRecord, decode_table),
        test=reader.get(record.test, schema.TableRecord, decode_table),
    )


def encode_table(writer: RecordWriter, table: Table) -> schema.TableRecord:
    """Return the record of a table."""
    return schema.TableRecord(
        name=table.name,
        columns=tuple(writer.add(column, _encode_column) for column in table.columns),
        target_column=table.target,
        warnings=table.warnings,
        omits_zeros=table.omits_zeros,
        group_column=table.group_column,
        weight_column=table.weight_column,
        unused_columns=table.ignored_column_names,
        source_info=writer.add(table.source_info, _encode_source_info),
        line_numbers=writer.add_array(table.line_numbers),
        generating_mixture=writer.add(table.generating_mixture, _encode_mixture),
        signal_settings=_encode_signal_settings(table.signal_settings)
        if table.signal_settings
        else None,
        edits=writer.add(table.edits, _encode_edits),
    )


def decode_table(reader: RecordReader, record: schema.TableRecord) -> Table:
    """Return a table from its record."""
    return Table(
        name=record.name,
        columns=tuple(_get_column(reader, reference) for reference in record.columns),
        target=record.target_column,
        warnings=record.warnings,
        omits_zeros=record.omits_zeros,
        group_column=record.group_column,
        weight_column=record.weight_column,
        ignored_column_names=record.unused_columns,
        source_info=reader.get(record.source_info, schema.SourceInfoRecord, _decode_source_info),
        line_numbers=reader.get_array(record.line_numbers),
        generating_mixture=reader.get(
            record.generating_mixture, schema.GaussianMixtureRecord, _decode_mixture
        ),
        signal_settings=_decode_signal_settings(record.signal_settings)
        if record.signal_settings
        else None,
        edits=reader.get(record.edits, schema.TableEditsRecord, _decode_edits),
    )


def encode_samples(writer: RecordWriter, samples: Samples) -> schema.SamplesFields:
    """Return the fields of rows before preprocessing."""
    return schema.SamplesFields(
        X=writer.add_matrix(samples.X_raw),
        y=writer.add_array(samples.y),
        sample_weight=writer.add_array(samples.weights),
        row_indices=writer.add_array(samples.row_indices),
        groups=writer.add_array(samples.groups),
        time_ranks=writer.add_array(samples.time_ranks),
        rule_predictions=writer.add_array(samples.rule_predictions),
        time_gap=samples.time_gap,
    )


def decode_samples(reader: RecordReader, fields: schema.SamplesFields) -> Samples:
    """Return rows before preprocessing from the fields."""
    return Samples(
        X_raw=reader.get_matrix(fields.X),
        y=reader.get_array(fields.y),
        weights=reader.get_array(fields.sample_weight),
        row_indices=reader.get_array(fields.row_indices),
        groups=reader.get_array(fields.groups),
        time_ranks=reader.get_array(fields.time_ranks),
        rule_predictions=reader.get_array(fields.rule_predictions),
        time_gap=fields.time_gap,
    )


def encode_target(target: Target) -> schema.TargetFields:
    """Return the fields of the description of the target column."""
    return schema.TargetFields(
        task=target.task,
        name=target.name,
        classes=target.class_names,
        class_sizes=tuple(target.class_counts.items()),
    )


def decode_target(fields: schema.TargetFields) -> Target:
    """Return the description of the target column from its fields."""
    return Target(
        task=require_known("task", fields.task, TASKS),
        name=fields.name,
        class_names=fields.classes,
        class_counts=dict(fields.class_sizes),
    )


def _encode_column(
    writer: RecordWriter, column: Column
) -> schema.ColumnRecord | schema.SparseColumnRecord:
    if type(column) is SparseColumn:
        return schema.SparseColumnRecord(
            name=column.name,
            matrix=writer.add_matrix(column.matrix),
            index=column.column_index,
            distinct_count=column.distinct_count,
            is_integer=column.is_integer,
            zero_count=column.zero_count,
            missing_count=column.missing_count,
        )
    if type(column) is Column:
        return schema.ColumnRecord(
            name=column.name,
            column_type=column.column_type,
            values=writer.add_array(column.values),
            levels=column.levels,
            unparsed_cells=tuple(column.unparsed_cells.items()),
        )
    raise TypeError(f"There is no converter for the column class {type(column)}.")


def _get_column(reader: RecordReader, reference: Reference) -> Column:
    if reader.get_tag(reference) == "sparse_column":
        return reader.get(reference, schema.SparseColumnRecord, _decode_sparse_column)
    return reader.get(reference, schema.ColumnRecord, _decode_column)


def _decode_sparse_column(reader: RecordReader, record: schema.SparseColumnRecord) -> SparseColumn:
    return SparseColumn(
        name=record.name,
        matrix=reader.get_matrix(record.matrix),
        column_index=record.index,
        distinct_count=record.distinct_count,
        is_integer=record.is_integer,
        zero_count=record.zero_count,
        missing_count=record.missing_count,
    )


def _decode_column(reader: RecordReader, record: schema.ColumnRecord) -> Column:
    return Column(
        name=record.name,
        column_type=record.column_type,
        values=reader.get_array(record.values),
        levels=record.levels,
        unparsed_cells=dict(record.unparsed_cells),
    )


def _encode_edits(writer: RecordWriter, edits: TableEdits) -> schema.TableEditsRecord:
    return schema.TableEditsRecord(
        original_table=writer.add(edits.original_table, encode_table),
        added_rows=tuple(tuple(cells.items()) for cells in edits.added_rows),
        changed_rows=tuple((row, tuple(cells.items())) for row, cells in edits.moved_rows.items()),
        excluded_row_indices=writer.add_array(edits.excluded_indices),
    )


def _decode_edits(reader: RecordReader, record: schema.TableEditsRecord) -> TableEdits:
    return TableEdits(
        original_table=reader.get(record.original_table, schema.TableRecord, decode_table),
        added_rows=tuple(dict(cells) for cells in record.added_rows),
        moved_rows={row: dict(cells) for row, cells in record.changed_rows},
        excluded_indices=reader.get_array(record.excluded_row_indices),
    )


def _encode_source_info(writer: RecordWriter, source_info: SourceInfo) -> schema.SourceInfoRecord:
    return schema.SourceInfoRecord(
        source=_encode_source(writer, source_info.source),
        requested_options=_encode_read_options(source_info.requested_options),
        detected_options=_encode_read_options(source_info.detected_options),
        sheet_names=source_info.sheet_names,
        ambiguities=source_info.ambiguities,
        missing_code_candidates=tuple(
            _encode_missing_code_candidate(candidate)
            for candidate in source_info.missing_code_candidates
        ),
        file_signature=source_info.file_signature,
    )


def _decode_source_info(reader: RecordReader, record: schema.SourceInfoRecord) -> SourceInfo:
    return SourceInfo(
        source=_decode_source(reader, record.source),
        requested_options=_decode_read_options(record.requested_options),
        detected_options=_decode_read_options(record.detected_options),
        sheet_names=record.sheet_names,
        ambiguities=record.ambiguities,
        missing_code_candidates=tuple(
            _decode_missing_code_candidate(candidate)
            for candidate in record.missing_code_candidates
        ),
        file_signature=record.file_signature,
    )


def _encode_source(writer: RecordWriter, source: TableSource) -> str | Reference:
    if isinstance(source, Path):
        return str(source.absolute())
    return writer.add(source, _encode_pasted_text)


def _decode_source(reader: RecordReader, source: str | Reference) -> TableSource:
    if isinstance(source, str):
        return Path(source)
    return reader.get(source, schema.PastedTextRecord, _decode_pasted_text)


def _encode_pasted_text(writer: RecordWriter, pasted_text: PastedText) -> schema.PastedTextRecord:
    return schema.PastedTextRecord(text=pasted_text.text, name=pasted_text.name)


def _decode_pasted_text(reader: RecordReader, record: schema.PastedTextRecord) -> PastedText:
    return PastedText(text=record.text, name=record.name)


def _encode_read_options(options: FileOptions) -> schema.ReadOptionsFields:
    return schema.ReadOptionsFields(
        sheet=options.sheet,
        encoding=options.encoding,
        separator=options.separator,
        quote=options.quote,
        header_row=options.header_row,
        decimal_mark=options.decimal,
        date_order=options.date_order,
        missing_codes=options.missing_codes,
        column_types=options.column_types,
        percent_columns=options.percent_columns,
    )


def _decode_read_options(fields: schema.ReadOptionsFields) -> FileOptions:
    return FileOptions(
        sheet=fields.sheet,
        encoding=fields.encoding,
        separator=fields.separator,
        quote=fields.quote,
        header_row=fields.header_row,
        decimal=fields.decimal_mark,
        date_order=fields.date_order,
        missing_codes=fields.missing_codes,
        column_types=fields.column_types,
        percent_columns=fields.percent_columns,
    )


def _encode_missing_code_candidate(
    candidate: MissingCodeCandidate,
) -> schema.MissingCodeCandidateFields:
    return schema.MissingCodeCandidateFields(
        code=candidate.code, columns=candidate.column_names, message=candidate.note
    )


def _decode_missing_code_candidate(
    fields: schema.MissingCodeCandidateFields,
) -> MissingCodeCandidate:
    return MissingCodeCandidate(code=fields.code, column_names=fields.columns, note=fields.message)


def _encode_mixture(
    writer: RecordWriter, mixture: BinaryGaussianMixture
) -> schema.GaussianMixtureRecord:
    return schema.GaussianMixtureRecord(
        centers=writer.add_array(mixture.centers), standard_deviation=mixture.standard_deviation
    )


def _decode_mixture(
    reader: RecordReader, record: schema.GaussianMixtureRecord
) -> BinaryGaussianMixture:
    return BinaryGaussianMixture(
        centers=reader.get_array(record.centers), standard_deviation=record.standard_deviation
    )


def _encode_signal_settings(settings: SignalSettings) -> schema.SignalSettingsFields:
    return schema.SignalSettingsFields(
        window_seconds=settings.window,
        overlap_percent=settings.overlap,
        sampling_rate=settings.rate,
        bands=settings.bands,
        power_scale=settings.power_scale,
        label_source=settings.labeling_method,
        intervals_path=str(settings.intervals_path.absolute()) if settings.intervals_path else None,
        event_label=settings.event_label,
        predict_onset=settings.use_warning_labels,
        horizon_minutes=settings.warning_minutes,
        min_event_distance_minutes=settings.event_distance_minutes,
    )


def _decode_signal_settings(fields: schema.SignalSettingsFields) -> SignalSettings:
    return SignalSettings(
        window=fields.window_seconds,
        overlap=fields.overlap_percent,
        rate=fields.sampling_rate,
        bands=fields.bands,
        power_scale=fields.power_scale,
        labeling_method=fields.label_source,
        intervals_path=Path(fields.intervals_path) if fields.intervals_path else None,
        event_label=fields.event_label,
        use_warning_labels=fields.predict_onset,
        warning_minutes=fields.horizon_minutes,
        event_distance_minutes=fields.min_event_distance_minutes,
    )
