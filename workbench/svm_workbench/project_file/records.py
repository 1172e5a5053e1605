"""The list of records in a file. An object with several owners is written and read once."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

import msgspec
import numpy as np
from scipy.sparse import csc_array, csr_array

from svm_engine.core.array_types import Array, FeatureMatrix
from svm_workbench.project_file.json_text import format_json
from svm_workbench.project_file.schema import ArrayRecord, Record, Reference, SparseMatrixRecord

DTYPES = ("float64", "float32", "int64", "int32", "int16", "int8", "uint64", "uint8", "bool")

_SPARSE_CLASSES = {"csr": csr_array, "csc": csc_array}

type Encode[T] = Callable[[RecordWriter, T], Record]
type Decode[R, T] = Callable[[RecordReader, R], T]


class RecordWriter:
    """Collects records, each after all those that it refers to.

    Attributes
    ----------
    lines : list of str
        The JSON text of each record.
    arrays : dict of str to list of ndarray
        For each dtype, the arrays to concatenate in its archive member.
    """

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.arrays: dict[str, list[Array]] = defaultdict(list)
        self._element_counts = dict.fromkeys(DTYPES, 0)
        self._references: dict[int, Reference] = {}  # by the object's id
        self._objects: list[object] = []  # kept alive, so that no id is reused

    @overload
    def add[T](self, value: T, encode: Encode[T]) -> Reference: ...
    @overload
    def add[T](self, value: T | None, encode: Encode[T]) -> Reference | None: ...
    def add[T](self, value: T | None, encode: Encode[T]) -> Reference | None:
        """Add the record of an object, unless that object was added before.

        Parameters
        ----------
        value : object or None
            The domain object.
        encode : callable
            Returns the record, given this writer and `value`.

        Returns
        -------
        int or None
            The index of the record, or None if `value` is None.
        """
        if value is None:
            return None
        if id(value) not in self._references:
            record = msgspec.to_builtins(encode(self, value), enc_hook=_convert_numpy_scalar)
            self._references[id(value)] = len(self.lines)
            self._objects.append(value)
            self.lines.append(format_json(record))
        return self._references[id(value)]

    @overload
    def add_array(self, array: Array) -> Reference: ...
    @overload
    def add_array(self, array: Array | None) -> Reference | None: ...
    def add_array(self, array: Array | None) -> Reference | None:
        """Add a dense array and return its reference, or None if `array` is None."""
        return self.add(array, RecordWriter._encode_array)

    def add_matrix(self, matrix: FeatureMatrix) -> Reference:
        """Add a dense, CSR or CSC matrix and return its reference."""
        if isinstance(matrix, np.ndarray):
            return self.add_array(matrix)
        return self.add(matrix, RecordWriter._encode_sparse_matrix)

    def _encode_array(self, array: Array) -> ArrayRecord:
        dtype = array.dtype.name
        start = self._element_counts[dtype]
        self._element_counts[dtype] += array.size
        self.arrays[dtype].append(array)
        return ArrayRecord(dtype=dtype, start=start, shape=array.shape)

    def _encode_sparse_matrix(self, matrix: FeatureMatrix) -> SparseMatrixRecord:
        if not isinstance(matrix, csr_array | csc_array):
            raise TypeError(f"matrix must be a csr_array or a csc_array, not {type(matrix)}.")
        return SparseMatrixRecord(
            format=matrix.format,
            data=self.add_array(matrix.data),
            indices=self.add_array(matrix.indices),
            indptr=self.add_array(matrix.indptr),
            shape=matrix.shape,
        )


class RecordReader:
    """Validates and decodes each record when it is first requested.

    Parameters
    ----------
    records : sequence of dict
        The parsed records, in the current format version.
    arrays : mapping of str to ndarray
        The one-dimensional contents of each dtype's archive member.
    """

    def __init__(self, records: Sequence[Any], arrays: Mapping[str, Array]) -> None:
        self._records = records
        self._arrays = arrays
        # Keyed by decoder too, so that a reference to the wrong record type fails validation.
        self._objects: dict[object, dict[Reference, Any]] = defaultdict(dict)

    @overload
    def get[R, T](self, reference: Reference, record_type: type[R], decode: Decode[R, T]) -> T: ...
    @overload
    def get[R, T](
        self, reference: Reference | None, record_type: type[R], decode: Decode[R, T]
    ) -> T | None: ...
    def get[R, T](
        self, reference: Reference | None, record_type: type[R], decode: Decode[R, T]
    ) -> T | None:
        """Return the object of a record. Every call with one reference gives the same object.

        Parameters
        ----------
        reference : int or None
            The index of the record.
        record_type : type
            The struct that the record must match.
        decode : callable
            Returns the domain object, given this reader and the record.

        Returns
        -------
        object or None
            The domain object, or None if `reference` is None.
        """
        if reference is None:
            return None
        objects = self._objects[decode]
        if reference not in objects:
            record = msgspec.convert(self._records[reference], record_type, strict=False)
            objects[reference] = decode(self, record)
        return objects[reference]

    @overload
    def get_array(self, reference: Reference) -> Array: ...
    @overload
    def get_array(self, reference: Reference | None) -> Array | None: ...
    def get_array(self, reference: Reference | None) -> Array | None:
        """Return the dense array at `reference`, or None if `reference` is None."""
        return self.get(reference, ArrayRecord, RecordReader._decode_array)

    def get_tag(self, reference: Reference) -> str:
        """Return the tag of the record at `reference`."""
        return str(self._records[reference]["record"])

    def get_matrix(self, reference: Reference) -> FeatureMatrix:
        """Return the dense, CSR or CSC matrix at `reference`."""
        if self.get_tag(reference) == "array":
            return self.get_array(reference)
        return self.get(reference, SparseMatrixRecord, RecordReader._decode_sparse_matrix)

    def _decode_array(self, record: ArrayRecord) -> Array:
        stop = record.start + math.prod(record.shape)
        return self._arrays[record.dtype][record.start : stop].reshape(record.shape)

    def _decode_sparse_matrix(self, record: SparseMatrixRecord) -> FeatureMatrix:
        arrays = (
            self.get_array(record.data),
            self.get_array(record.indices),
            self.get_array(record.indptr),
        )
        matrix = _SPARSE_CLASSES[record.format](arrays, record.shape)
        matrix.check_format()
        return matrix


def _convert_numpy_scalar(value: object) -> object:
    if not isinstance(value, np.generic):
        raise TypeError(f"A record cannot hold a value of type {type(value)}.")
    return value.item()
