"""Converters for a comparison of models and its thumbnails."""

from svm_engine.comparison.comparison_result import ComparisonEntry, ModelComparison
from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.metrics.curves import RocCurve
from svm_engine.plot_data.boundary_types import (
    BoundaryPlotData,
    DecisionSurface,
    PlotAxis,
    ScatterData,
)
from svm_engine.search.search_result import SearchResult
from svm_workbench.project_file import schema
from svm_workbench.project_file.converters.config import (
    decode_choice,
    decode_config,
    decode_hyperparameters,
    encode_config,
    encode_hyperparameters,
)
from svm_workbench.project_file.converters.metrics import METRIC_TYPES
from svm_workbench.project_file.converters.search import decode_search, encode_search
from svm_workbench.project_file.converters.validation import decode_validation, encode_validation
from svm_workbench.project_file.records import RecordReader, RecordWriter
from svm_workbench.project_file.schema import Component, Reference

type _SVMEntry = tuple[AnalysisConfig, Hyperparameters, SearchResult | None]
type _SVMReferences = tuple[Reference, Reference, Reference | None]


def encode_comparison(writer: RecordWriter, comparison: ModelComparison) -> schema.ComparisonRecord:
    """Return the record of a comparison of models."""
    return schema.ComparisonRecord(
        entries=tuple(writer.add(entry, _encode_comparison_entry) for entry in comparison.entries),
        method_description=comparison.method_description,
        metric=Component(type=comparison.metric_name),
        class_count=comparison.class_count,
        is_finished=comparison.is_finished,
    )


def decode_comparison(reader: RecordReader, record: schema.ComparisonRecord) -> ModelComparison:
    """Return a comparison of models from its record."""
    return ModelComparison(
        entries=tuple(
            reader.get(reference, schema.ComparisonEntryRecord, _decode_comparison_entry)
            for reference in record.entries
        ),
        method_description=record.method_description,
        metric_name=decode_choice(record.metric, "metric", METRIC_TYPES),
        class_count=record.class_count,
        is_finished=record.is_finished,
    )


def _encode_comparison_entry(
    writer: RecordWriter, entry: ComparisonEntry
) -> schema.ComparisonEntryRecord:
    return schema.ComparisonEntryRecord(
        name=entry.name,
        validation=writer.add(entry.validation, encode_validation),
        note=entry.note,
        boundary_plot=writer.add(entry.plot_data, _encode_boundary_plot),
        roc_curve=writer.add(entry.roc, _encode_roc_curve),
        svm=_encode_svm_entry(writer, entry.svm_selection) if entry.svm_selection else None,
        p_value=entry.p_value,
    )


def _decode_comparison_entry(
    reader: RecordReader, record: schema.ComparisonEntryRecord
) -> ComparisonEntry:
    return ComparisonEntry(
        name=record.name,
        validation=reader.get(record.validation, schema.ValidationResultRecord, decode_validation),
        note=record.note,
        plot_data=reader.get(
            record.boundary_plot, schema.BoundaryPlotRecord, _decode_boundary_plot
        ),
        roc=reader.get(record.roc_curve, schema.RocCurveRecord, _decode_roc_curve),
        svm_selection=_decode_svm_entry(reader, record.svm) if record.svm else None,
        p_value=record.p_value,
    )


def _encode_svm_entry(writer: RecordWriter, svm: _SVMEntry) -> _SVMReferences:
    config, params, search = svm
    return (
        writer.add(config, encode_config),
        writer.add(params, encode_hyperparameters),
        writer.add(search, encode_search),
    )


def _decode_svm_entry(reader: RecordReader, references: _SVMReferences) -> _SVMEntry:
    config, params, search = references
    return (
        reader.get(config, schema.ConfigRecord, decode_config),
        reader.get(params, schema.HyperparametersRecord, decode_hyperparameters),
        reader.get(search, schema.SearchResultRecord, decode_search),
    )


def _encode_roc_curve(writer: RecordWriter, curve: RocCurve) -> schema.RocCurveRecord:
    return schema.RocCurveRecord(
        distinct_scores=writer.add_array(curve.unique_scores),
        score_indices=writer.add_array(curve.score_indices),
        true_positives=writer.add_array(curve.true_positives),
        false_positives=writer.add_array(curve.false_positives),
    )


def _decode_roc_curve(reader: RecordReader, record: schema.RocCurveRecord) -> RocCurve:
    return RocCurve(
        unique_scores=reader.get_array(record.distinct_scores),
        score_indices=reader.get_array(record.score_indices),
        true_positives=reader.get_array(record.true_positives),
        false_positives=reader.get_array(record.false_positives),
    )


def _encode_boundary_plot(
    writer: RecordWriter, plot: BoundaryPlotData
) -> schema.BoundaryPlotRecord:
    if plot.density is not None:
        raise ValueError("plot.density must be None: only thumbnails are stored.")
    return schema.BoundaryPlotRecord(
        plot_type=plot.plot_type,
        caption=plot.caption,
        x_axis=_encode_plot_axis(plot.x_axis),
        y_axis=_encode_plot_axis(plot.y_axis),
        points=writer.add(plot.points, _encode_scatter),
        surface=writer.add(plot.surface, _encode_surface),
        axis_choices=plot.slice_input_names,
        all_points=writer.add(plot.all_points, _encode_scatter),
    )


def _decode_boundary_plot(
    reader: RecordReader, record: schema.BoundaryPlotRecord
) -> BoundaryPlotData:
    return BoundaryPlotData(
        plot_type=record.plot_type,
        caption=record.caption,
        x_axis=_decode_plot_axis(record.x_axis),
        y_axis=_decode_plot_axis(record.y_axis),
        points=reader.get(record.points, schema.ScatterRecord, _decode_scatter),
        surface=reader.get(record.surface, schema.DecisionSurfaceRecord, _decode_surface),
        slice_input_names=record.axis_choices,
        all_points=reader.get(record.all_points, schema.ScatterRecord, _decode_scatter),
    )


def _encode_plot_axis(axis: PlotAxis) -> schema.PlotAxisFields:
    return schema.PlotAxisFields(title=axis.label, levels=axis.levels, value_type=axis.axis_type)


def _decode_plot_axis(fields: schema.PlotAxisFields) -> PlotAxis:
    return PlotAxis(label=fields.title, levels=fields.levels, axis_type=fields.value_type)


def _encode_scatter(writer: RecordWriter, points: ScatterData) -> schema.ScatterRecord:
    return schema.ScatterRecord(
        coordinates=writer.add_array(points.xy),
        targets=writer.add_array(points.labels),
        support_mask=writer.add_array(points.support_mask),
        error_mask=writer.add_array(points.error_mask),
        row_indices=writer.add_array(points.row_indices),
    )


def _decode_scatter(reader: RecordReader, record: schema.ScatterRecord) -> ScatterData:
    return ScatterData(
        xy=reader.get_array(record.coordinates),
        labels=reader.get_array(record.targets),
        support_mask=reader.get_array(record.support_mask),
        error_mask=reader.get_array(record.error_mask),
        row_indices=reader.get_array(record.row_indices),
    )


def _encode_surface(writer: RecordWriter, surface: DecisionSurface) -> schema.DecisionSurfaceRecord:
    return schema.DecisionSurfaceRecord(
        extent=surface.extent,
        predicted_classes=writer.add_array(surface.class_regions),
        boundary=writer.add_array(surface.boundary_line),
        margins=writer.add_array(surface.margin_lines),
        tube=writer.add_array(surface.tube_outline),
        curve=writer.add_array(surface.curve),
        predicted_values=writer.add_array(surface.color_values),
        value_range=surface.value_range,
        bayes_boundary=writer.add_array(surface.bayes_boundary),
    )


def _decode_surface(reader: RecordReader, record: schema.DecisionSurfaceRecord) -> DecisionSurface:
    return DecisionSurface(
        extent=record.extent,
        class_regions=reader.get_array(record.predicted_classes),
        boundary_line=reader.get_array(record.boundary),
        margin_lines=reader.get_array(record.margins),
        tube_outline=reader.get_array(record.tube),
        curve=reader.get_array(record.curve),
        color_values=reader.get_array(record.predicted_values),
        value_range=record.value_range,
        bayes_boundary=reader.get_array(record.bayes_boundary),
    )
