"""Converters for the root of a file, its states and its history."""

from svm_engine.config.view_options import ViewOptions
from svm_workbench.document.history import HistoryEntry, ModelHistory
from svm_workbench.document.project import Project
from svm_workbench.document.state import DocumentState, StoredFit
from svm_workbench.project_file import schema
from svm_workbench.project_file.converters.comparison import decode_comparison, encode_comparison
from svm_workbench.project_file.converters.config import (
    decode_config,
    decode_hyperparameters,
    encode_config,
    encode_hyperparameters,
)
from svm_workbench.project_file.converters.data import decode_data_splits, encode_data_splits
from svm_workbench.project_file.converters.models import (
    decode_pipeline,
    decode_predictor,
    encode_pipeline,
    encode_predictor,
)
from svm_workbench.project_file.converters.search import decode_search, encode_search
from svm_workbench.project_file.converters.validation import (
    decode_estimate,
    decode_predictions,
    decode_validation,
    encode_estimate,
    encode_predictions,
    encode_validation,
)
from svm_workbench.project_file.records import RecordReader, RecordWriter


def encode_project(writer: RecordWriter, project: Project) -> schema.ProjectRecord:
    """Return the record of a project."""
    return schema.ProjectRecord(
        state=writer.add(project.state, _encode_state),
        fit=_encode_stored_fit(writer, project.stored_fit) if project.stored_fit else None,
        predictor=encode_predictor(writer, project.predictor) if project.predictor else None,
        history=_encode_history(writer, project.history),
        notes=project.notes,
        view=_encode_view(project.view),
        selected_tab=project.selected_tab,
        original_path=project.original_path,
    )


def decode_project(reader: RecordReader, record: schema.ProjectRecord) -> Project:
    """Return a project from its record."""
    return Project(
        state=reader.get(record.state, schema.StateRecord, _decode_state),
        stored_fit=_decode_stored_fit(reader, record.fit) if record.fit else None,
        predictor=decode_predictor(reader, record.predictor) if record.predictor else None,
        history=_decode_history(reader, record.history),
        notes=record.notes,
        view=_decode_view(record.view),
        selected_tab=record.selected_tab,
        original_path=record.original_path,
    )


def _encode_state(writer: RecordWriter, state: DocumentState) -> schema.StateRecord:
    return schema.StateRecord(
        data_splits=writer.add(state.tables, encode_data_splits),
        config=writer.add(state.config, encode_config),
        hyperparameters=writer.add(state.params, encode_hyperparameters),
        validation=writer.add(state.validation, encode_validation),
        search=writer.add(state.search, encode_search),
        is_tuned=state.is_tuned,
        params_chosen_after_search=state.has_params_after_search,
        ranges_chosen_after_search=state.has_ranges_after_search,
        comparison=writer.add(state.comparison, encode_comparison),
    )


def _decode_state(reader: RecordReader, record: schema.StateRecord) -> DocumentState:
    return DocumentState(
        tables=reader.get(record.data_splits, schema.DataSplitsRecord, decode_data_splits),
        config=reader.get(record.config, schema.ConfigRecord, decode_config),
        params=reader.get(
            record.hyperparameters, schema.HyperparametersRecord, decode_hyperparameters
        ),
        validation=reader.get(record.validation, schema.ValidationResultRecord, decode_validation),
        search=reader.get(record.search, schema.SearchResultRecord, decode_search),
        is_tuned=record.is_tuned,
        has_params_after_search=record.params_chosen_after_search,
        has_ranges_after_search=record.ranges_chosen_after_search,
        comparison=reader.get(record.comparison, schema.ComparisonRecord, decode_comparison),
    )


def _encode_stored_fit(writer: RecordWriter, fit: StoredFit) -> schema.StoredFitFields:
    return schema.StoredFitFields(
        pipeline=writer.add(fit.model, encode_pipeline),
        training_predictions=writer.add(fit.training_predictions, encode_predictions),
        validation_predictions=writer.add(fit.validation_predictions, encode_predictions),
        cross_validation=writer.add(fit.cv_validation, encode_validation),
    )


def _decode_stored_fit(reader: RecordReader, fields: schema.StoredFitFields) -> StoredFit:
    return StoredFit(
        model=reader.get(fields.pipeline, schema.PipelineRecord, decode_pipeline),
        training_predictions=reader.get(
            fields.training_predictions, schema.PredictionSetRecord, decode_predictions
        ),
        validation_predictions=reader.get(
            fields.validation_predictions, schema.PredictionSetRecord, decode_predictions
        ),
        cv_validation=reader.get(
            fields.cross_validation, schema.ValidationResultRecord, decode_validation
        ),
    )


def _encode_history(writer: RecordWriter, history: ModelHistory) -> schema.HistoryFields:
    return schema.HistoryFields(
        entries=tuple(writer.add(entry, _encode_history_entry) for entry in history.entries),
        added_count=history.added_count,
    )


def _decode_history(reader: RecordReader, fields: schema.HistoryFields) -> ModelHistory:
    return ModelHistory(
        entries=[
            reader.get(reference, schema.HistoryEntryRecord, _decode_history_entry)
            for reference in fields.entries
        ],
        added_count=fields.added_count,
    )


def _encode_history_entry(writer: RecordWriter, entry: HistoryEntry) -> schema.HistoryEntryRecord:
    return schema.HistoryEntryRecord(
        name=entry.name,
        state=writer.add(entry.state, _encode_state),
        estimate=writer.add(entry.estimate, encode_estimate),
        note=entry.note,
        is_unbiased=entry.is_unbiased,
    )


def _decode_history_entry(reader: RecordReader, record: schema.HistoryEntryRecord) -> HistoryEntry:
    return HistoryEntry(
        name=record.name,
        state=reader.get(record.state, schema.StateRecord, _decode_state),
        estimate=reader.get(record.estimate, schema.ErrorEstimateRecord, decode_estimate),
        note=record.note,
        is_unbiased=record.is_unbiased,
    )


def _encode_view(view: ViewOptions) -> schema.ViewFields:
    return schema.ViewFields(
        show_slice=view.is_sliced,
        x_column=view.x_column,
        y_column=view.y_column,
        anchor_row_index=view.anchor_row_index,
        submodel_index=view.submodel_index,
        extent=view.extent,
        show_slack=view.show_slack,
    )


def _decode_view(fields: schema.ViewFields) -> ViewOptions:
    return ViewOptions(
        is_sliced=fields.show_slice,
        x_column=fields.x_column,
        y_column=fields.y_column,
        anchor_row_index=fields.anchor_row_index,
        submodel_index=fields.submodel_index,
        extent=fields.extent,
        show_slack=fields.show_slack,
    )
