"""An exported script's `prepare` function, with only the steps that the analysis uses.

The set of features is fixed at export. The script refits medians, ranges and inverse document
frequencies in each fold.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from svm_engine.data.bag_of_words import WordColumn
from svm_engine.data.labels import TOKEN_PATTERN
from svm_engine.export.formatting import get_libsvm_indices
from svm_engine.export.libsvm_legend import get_frequent_levels
from svm_engine.export.script_builder import ScriptBuilder
from svm_engine.pipeline.result import FinalFit
from svm_engine.preprocessing.base import HOUR_LEVEL, MONTH_LEVEL, NUMERIC_LEVEL, WEEKDAY_LEVEL
from svm_engine.preprocessing.dense import DenseTransformer

_PREPARE_HEADER = (
    'def prepare(rows, known):\n    """The rows\' features, as learnt from the known rows."""'
)
_MIN_MAX_CODE = "offset, spread = seen.min(axis=0), np.ptp(seen, axis=0)"
_SCALER_FIT_CODE = {
    "unit": _MIN_MAX_CODE,
    "common": _MIN_MAX_CODE,
    "symmetric": "spread = np.ptp(seen, axis=0) / 2\noffset = seen.min(axis=0) + spread",
    "standard": "offset, spread = seen.mean(axis=0), seen.std(axis=0)",
}
_SCALER_TRANSFORM_CODE = "X = (X - offset) / np.where(spread > 0, spread, np.inf)"
_SPARSE_SCALE_CODE = {
    "unit": "ranges[used]",
    "symmetric": "(ranges[used] / 2)",
    "standard": "StandardScaler(with_mean=False).fit(known[:, used]).scale_",
}

# By script constant: its comment, and the code that encodes its columns. NUMBERS must be first,
# since the common scale is applied to the leading features.
_ENCODING_STEPS = {
    "NUMBERS": ("Inputs that are used as they are.", "features.append(filled(NUMBERS))"),
    "DAYS": ("Inputs that are used as a count of days.", "features.append(filled(DAYS))"),
    "MONTHS": (
        "Dates whose month is a feature.",
        """
        months = np.floor(filled(MONTHS)).astype("datetime64[D]").astype("datetime64[M]")
        features.append(months.astype(int) % 12 + 1)""",
    ),
    "WEEKDAYS": (
        "Dates whose day of the week is a feature.",
        "features.append((np.floor(filled(WEEKDAYS)) + 3) % 7 + 1)",
    ),
    "HOURS": (
        "Dates whose hour is a feature.",
        "features.append(np.round(filled(HOURS) % 1 * 24, 6))",
    ),
    "BINS": (
        "Where each binned input is cut, and the bins that have a 0/1 feature.",
        """
        for name, (cuts, bins) in BINS.items():
            features.append(np.digitize(filled([name]), cuts) == bins)""",
    ),
    "CATEGORIES": (
        "What fills a gap, and the categories that have a 0/1 feature.",
        """
        for name, (usual, levels) in CATEGORIES.items():
            features += [rows[name].fillna(usual) == level for level in levels]""",
    ),
    "POOLS": (
        "What fills a gap, and the common categories. All others share one 0/1 feature.",
        """
        for name, (usual, common) in POOLS.items():
            features.append(~rows[name].fillna(usual).isin(common))""",
    ),
}
_DATE_PART_CONSTANTS = {MONTH_LEVEL: "MONTHS", WEEKDAY_LEVEL: "WEEKDAYS", HOUR_LEVEL: "HOURS"}
_IMPUTATION_CODE = """
    def filled(names):  # a gap gets the median
        values = rows[names].astype(float)
        return values.fillna(known[names].astype(float).median()).fillna(0).to_numpy()
"""


def add_table_preprocessing_code(builder: ScriptBuilder, fit: FinalFit) -> None:
    """Add a `prepare` function that encodes and scales a DataFrame.

    Parameters
    ----------
    builder : ScriptBuilder
    fit : FinalFit
    """
    constants = _collect_encoding_constants(fit)
    words_by_column = _get_selected_words(fit)
    body: list[str] = []
    if constants:
        _add_encoding_code(builder, constants)
        body += _iter_scaling_lines(fit, constants)
    if words_by_column:
        body += _build_tfidf_lines(builder, words_by_column, has_other_features=bool(constants))
    builder.add_block(_PREPARE_HEADER, *body, "return X")


def add_sparse_preprocessing_code(builder: ScriptBuilder, fit: FinalFit) -> None:
    """Add a `prepare` function that scales a sparse matrix.

    The matrix stays sparse, unless the model depends on the scaling offset.

    Parameters
    ----------
    builder : ScriptBuilder
    fit : FinalFit
    """
    preprocessor = fit.model.preprocessor
    params = fit.model.params
    scaling_method = fit.preprocessed.scaling_method
    selection_code = "ranges.nonzero()[0]"
    if params.selected_feature_count:
        all_indices = get_libsvm_indices(fit.preprocessed.dataset.input_columns, min_index=0)
        selected_indices = all_indices[preprocessor.input_indices].tolist()
        builder.add_constant("SELECTED", selected_indices, "The inputs that were selected.")
        selection_code = "np.intersect1d(ranges.nonzero()[0], SELECTED)"
    is_shift_invariant = params.kernel == "rbf" or (
        params.kernel == "linear" and params.model_spec.task != "novelty"
    )
    needs_offset = preprocessor.offset.any() and not is_shift_invariant
    body = ["X = rows[:, used]"]
    if scaling_method == "common":
        shifted_code = f"(X.toarray() - {float(preprocessor.offset[0])!r})" if needs_offset else "X"
        body.append(f"X = {shifted_code} / {float(preprocessor.scale[0])!r}  # one range for all")
    elif needs_offset:
        body = [
            "X, seen = rows[:, used].toarray(), known[:, used].toarray()",
            _SCALER_FIT_CODE[scaling_method],
            _SCALER_TRANSFORM_CODE,
        ]
    elif scaling_method != "none":
        body.append(f"X = X.multiply(1 / {_SPARSE_SCALE_CODE[scaling_method]}).tocsr()")
        if scaling_method == "standard":
            builder.imports.add("from sklearn.preprocessing import StandardScaler")
    range_code = "ranges = (known.max(axis=0) - known.min(axis=0)).toarray().ravel()"
    builder.add_block(_PREPARE_HEADER, range_code, f"used = {selection_code}", *body, "return X")


def _collect_encoding_constants(fit: FinalFit) -> dict[str, Any]:
    """Return the values of those constants in `_ENCODING_STEPS` that the model needs."""
    transformer = fit.model.preprocessor.transformers[0]
    if not isinstance(transformer, DenseTransformer):
        return {}
    name_lists: dict[str, list[str]] = defaultdict(list)
    level_maps: dict[str, dict[str, Any]] = defaultdict(dict)
    for index, level in zip(
        transformer.input_indices.tolist(), transformer.level_codes.tolist(), strict=True
    ):
        column = fit.preprocessed.dataset.input_columns[index]
        if level == NUMERIC_LEVEL:
            name_lists["DAYS" if column.column_type == "date" else "NUMBERS"].append(column.name)
        elif level < 0:
            name_lists[_DATE_PART_CONSTANTS[level]].append(column.name)
        elif index in transformer.bin_edges:
            edges = transformer.bin_edges[index].tolist()
            _, bin_indices = level_maps["BINS"].setdefault(column.name, (edges, []))
            bin_indices.append(level)
        else:
            imputed_level = column.format_value(transformer.impute_values[index])
            if level < len(column.levels):
                _, levels = level_maps["CATEGORIES"].setdefault(column.name, (imputed_level, []))
                levels.append(column.levels[level])
            else:
                frequent_levels = get_frequent_levels(transformer, column, index)
                level_maps["POOLS"][column.name] = (imputed_level, frequent_levels)
    return {**name_lists, **level_maps}


def _add_encoding_code(builder: ScriptBuilder, constants: dict[str, Any]) -> None:
    steps = {name: step for name, step in _ENCODING_STEPS.items() if name in constants}
    for name, (comment, _) in steps.items():
        builder.add_constant(name, constants[name], comment)
    builder.add_block(
        "def encode(rows, known):",
        _IMPUTATION_CODE if constants.keys() - {"CATEGORIES", "POOLS"} else "",
        "features = []",
        *(code for _, code in steps.values()),
        "return np.column_stack(features).astype(float)",
    )


def _iter_scaling_lines(fit: FinalFit, constants: dict[str, Any]) -> Iterator[str]:
    """Yield the lines of `prepare` that call `encode` and scale its result."""
    scaling_method = fit.preprocessed.scaling_method
    if scaling_method == "none":
        yield "X = encode(rows, known)"
        return
    yield "X, seen = encode(rows, known), encode(known, known)"
    yield _SCALER_FIT_CODE[scaling_method]
    if scaling_method == "common" and "NUMBERS" in constants:
        preprocessor = fit.model.preprocessor
        index = fit.preprocessed.feature_names.index(constants["NUMBERS"][0])
        values_code = f"{float(preprocessor.offset[index])!r}, {float(preprocessor.scale[index])!r}"
        yield f"offset[: len(NUMBERS)], spread[: len(NUMBERS)] = {values_code}  # one range for all"
    yield _SCALER_TRANSFORM_CODE


def _get_selected_words(fit: FinalFit) -> dict[str, list[str] | None]:
    """Return each text column's selected words, or None if there is no feature selection."""
    words_by_column: dict[str, list[str]] = defaultdict(list)
    for index in np.unique(fit.model.preprocessor.input_indices):
        column = fit.preprocessed.dataset.input_columns[index]
        if isinstance(column, WordColumn):
            words_by_column[column.text_column_name].append(column.word)
    has_selection = bool(fit.model.params.selected_feature_count)
    return {name: words if has_selection else None for name, words in words_by_column.items()}


def _build_tfidf_lines(
    builder: ScriptBuilder,
    words_by_column: dict[str, list[str] | None],
    *,
    has_other_features: bool,
) -> list[str]:
    """Add the tokenizer, and return the lines of `prepare` that append TF-IDF features."""
    builder.imports |= {
        "import re",
        "from unicodedata import normalize",
        "from scipy.sparse import csr_matrix, hstack",
        "from sklearn.feature_extraction.text import TfidfVectorizer",
    }
    if any(words_by_column.values()):
        comment = "Columns of free text, and the words that were selected."
        builder.add_constant("TEXTS", words_by_column, comment)
        selection_code = "[:, np.isin(tfidf.get_feature_names_out(), TEXTS[name])]"
    else:
        builder.add_constant("TEXTS", list(words_by_column), "Columns of free text.")
        selection_code = ""
    builder.add_block(
        "def words(text):",
        f'found = re.findall({TOKEN_PATTERN.pattern!a}, normalize("NFKC", text).casefold())',
        'return [f"{len(w)}-digit number" if len(w) > 2 and w.isdigit() else w for w in found]',
    )
    loop_code = f"""
        for name in TEXTS:
            tfidf = TfidfVectorizer(analyzer=words, sublinear_tf=True).fit(known[name].fillna(""))
            weighted = tfidf.transform(rows[name].fillna(""))
            parts.append(weighted{selection_code})"""
    return [
        "parts = [X]" if has_other_features else "parts = []",
        loop_code,
        'X = hstack(list(map(csr_matrix, parts)), "csr")',
    ]
