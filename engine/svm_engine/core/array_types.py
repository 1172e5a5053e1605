"""Array type aliases for annotations. Imports neither NumPy nor SciPy at run time."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

type Array = NDArray[Any]
type SparseArray = Any  # A SciPy CSR or CSC array; SciPy has no type annotations.
type FeatureMatrix = Any  # An ndarray or a CSR array of shape (row_count, feature_count).
