"""Converters for the results of a grid search."""

from svm_engine.config.model_specs import get_applicable_parameters
from svm_engine.search.parameter_grid import SearchAxis, SearchGrid
from svm_engine.search.search_result import CandidateScore, SearchResult
from svm_workbench.project_file import schema
from svm_workbench.project_file.components import require_known
from svm_workbench.project_file.converters.config import (
    decode_hyperparameters,
    encode_hyperparameters,
)
from svm_workbench.project_file.records import RecordReader, RecordWriter


def encode_search(writer: RecordWriter, search: SearchResult) -> schema.SearchResultRecord:
    """Return the record of a search result."""
    return schema.SearchResultRecord(
        coarse_grids=tuple(_encode_grid(writer, grid) for grid in search.coarse_grids),
        fine_grid=_encode_grid(writer, search.fine_grid) if search.fine_grid else None,
        candidates=tuple(
            (writer.add(params, encode_hyperparameters), _encode_candidate_score(score))
            for params, score in search.candidate_scores.items()
        ),
        tube_grid=_encode_grid(writer, search.tube_grid) if search.tube_grid else None,
        is_subsampled=search.is_subsampled,
        feature_count_scores=search.scores_by_feature_count,
        round_row_counts=search.round_row_counts,
    )


def decode_search(reader: RecordReader, record: schema.SearchResultRecord) -> SearchResult:
    """Return a search result from its record."""
    return SearchResult(
        coarse_grids=tuple(_decode_grid(reader, grid) for grid in record.coarse_grids),
        fine_grid=_decode_grid(reader, record.fine_grid) if record.fine_grid else None,
        candidate_scores={
            reader.get(
                reference, schema.HyperparametersRecord, decode_hyperparameters
            ): _decode_candidate_score(score)
            for reference, score in record.candidates
        },
        tube_grid=_decode_grid(reader, record.tube_grid) if record.tube_grid else None,
        is_subsampled=record.is_subsampled,
        scores_by_feature_count=record.feature_count_scores,
        round_row_counts=record.round_row_counts,
    )


def _encode_grid(writer: RecordWriter, grid: SearchGrid) -> schema.GridFields:
    axes = tuple(
        schema.GridAxisFields(
            parameter=axis.parameter.name,
            positions=axis.positions,
            step=axis.step,
            is_extendable=axis.is_extendable,
        )
        for axis in grid.axes
    )
    return schema.GridFields(
        base_hyperparameters=writer.add(grid.base_params, encode_hyperparameters), axes=axes
    )


def _decode_grid(reader: RecordReader, fields: schema.GridFields) -> SearchGrid:
    base = reader.get(
        fields.base_hyperparameters, schema.HyperparametersRecord, decode_hyperparameters
    )
    # No part of a parameter's declaration depends on the data, so its name identifies it.
    parameters = {
        parameter.name: parameter
        for parameter in get_applicable_parameters(base.model, base.kernel)
    }
    axes = tuple(
        SearchAxis(
            parameter=parameters[require_known("parameter", axis.parameter, parameters)],
            positions=axis.positions,
            step=axis.step,
            is_extendable=axis.is_extendable,
        )
        for axis in fields.axes
    )
    return SearchGrid(base_params=base, axes=axes)


def _encode_candidate_score(candidate: CandidateScore) -> schema.CandidateScoreFields:
    return schema.CandidateScoreFields(
        score=candidate.score,
        hinge_loss=candidate.hinge_loss,
        failure_reason=candidate.failure_reason,
        round_index=candidate.round_index,
    )


def _decode_candidate_score(fields: schema.CandidateScoreFields) -> CandidateScore:
    return CandidateScore(
        score=fields.score,
        hinge_loss=fields.hinge_loss,
        failure_reason=fields.failure_reason,
        round_index=fields.round_index,
    )
