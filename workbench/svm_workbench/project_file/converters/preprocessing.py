"""Converters for the fitted preprocessor and its transformers."""

from msgspec.structs import asdict

from svm_engine.core.array_types import Array
from svm_engine.preprocessing.base import FeatureTransformer
from svm_engine.preprocessing.dense import DenseTransformer
from svm_engine.preprocessing.preprocessor import Preprocessor
from svm_engine.preprocessing.sparse import SparseTransformer, WordTfidfTransformer
from svm_workbench.project_file import schema
from svm_workbench.project_file.components import parse_fields
from svm_workbench.project_file.converters.config import decode_choice
from svm_workbench.project_file.records import RecordReader, RecordWriter
from svm_workbench.project_file.schema import Component, Reference

_TRANSFORMER_TYPES: dict[str, type[FeatureTransformer]] = {
    "dense": DenseTransformer,
    "sparse": SparseTransformer,
    "tf-idf": WordTfidfTransformer,
}
_TRANSFORMER_KEYS = {
    transformer_class: key for key, transformer_class in _TRANSFORMER_TYPES.items()
}


def encode_preprocessor(
    writer: RecordWriter, preprocessor: Preprocessor
) -> schema.PreprocessorRecord:
    """Return the record of a fitted preprocessor."""
    return schema.PreprocessorRecord(
        transformers=tuple(
            _encode_transformer(writer, transformer) for transformer in preprocessor.transformers
        )
    )


def decode_preprocessor(reader: RecordReader, record: schema.PreprocessorRecord) -> Preprocessor:
    """Return a fitted preprocessor from its record."""
    return Preprocessor(
        transformers=tuple(
            _decode_transformer(reader, component) for component in record.transformers
        )
    )


def _encode_transformer(writer: RecordWriter, transformer: FeatureTransformer) -> Component:
    state = schema.TransformerState(
        first_input_index=transformer.first_input_index,
        impute_values=writer.add_array(transformer.impute_values),
        input_indices=writer.add_array(transformer.input_indices),
        levels=writer.add_array(transformer.level_codes),
        offset=writer.add_array(transformer.offset),
        scale=writer.add_array(transformer.scale),
    )
    if isinstance(transformer, DenseTransformer):
        state = schema.DenseTransformerState(
            **asdict(state),
            bin_edges=_encode_arrays(writer, transformer.bin_edges),
            rare_category_maps=_encode_arrays(writer, transformer.rare_category_maps),
        )
    elif isinstance(transformer, WordTfidfTransformer):
        state = schema.TfidfTransformerState(**asdict(state), idf=writer.add_array(transformer.idf))
    return Component(type=_TRANSFORMER_KEYS[type(transformer)], state=asdict(state))


def _decode_transformer(reader: RecordReader, component: Component) -> FeatureTransformer:
    transformer_class = _TRANSFORMER_TYPES[
        decode_choice(component, "transformer", _TRANSFORMER_TYPES)
    ]
    if transformer_class is DenseTransformer:
        return _decode_dense(reader, parse_fields(component.state, schema.DenseTransformerState))
    if transformer_class is WordTfidfTransformer:
        return _decode_tfidf(reader, parse_fields(component.state, schema.TfidfTransformerState))
    state = parse_fields(component.state, schema.TransformerState)
    return transformer_class(
        first_input_index=state.first_input_index,
        impute_values=reader.get_array(state.impute_values),
        input_indices=reader.get_array(state.input_indices),
        level_codes=reader.get_array(state.levels),
        offset=reader.get_array(state.offset),
        scale=reader.get_array(state.scale),
    )


def _decode_dense(reader: RecordReader, state: schema.DenseTransformerState) -> DenseTransformer:
    return DenseTransformer(
        first_input_index=state.first_input_index,
        impute_values=reader.get_array(state.impute_values),
        input_indices=reader.get_array(state.input_indices),
        level_codes=reader.get_array(state.levels),
        offset=reader.get_array(state.offset),
        scale=reader.get_array(state.scale),
        bin_edges=_decode_arrays(reader, state.bin_edges),
        rare_category_maps=_decode_arrays(reader, state.rare_category_maps),
    )


def _decode_tfidf(
    reader: RecordReader, state: schema.TfidfTransformerState
) -> WordTfidfTransformer:
    return WordTfidfTransformer(
        first_input_index=state.first_input_index,
        impute_values=reader.get_array(state.impute_values),
        input_indices=reader.get_array(state.input_indices),
        level_codes=reader.get_array(state.levels),
        offset=reader.get_array(state.offset),
        scale=reader.get_array(state.scale),
        idf=reader.get_array(state.idf),
    )


def _encode_arrays(writer: RecordWriter, arrays: dict[int, Array]) -> schema.Pairs[int, Reference]:
    return tuple((index, writer.add_array(array)) for index, array in arrays.items())


def _decode_arrays(reader: RecordReader, pairs: schema.Pairs[int, Reference]) -> dict[int, Array]:
    return {index: reader.get_array(reference) for index, reference in pairs}
