"""Preprocessing options other than scaling: imputation, binning, categories and ranking."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from svm_engine.config.parameters import Choice, index_by_name, validate_choice
from svm_engine.core.errors import InputError

MAX_BIN_COUNT = 50
# Value of `AnalysisConfig.feature_selection` that tunes the number of selected inputs.
SEARCH_FEATURE_COUNT: Literal["search"] = "search"

type BinSpec = int | tuple[float, ...]  # A count of equal-frequency bins, or the inner bin edges.

RANKING_METHODS = index_by_name(
    Choice(
        "test", "Statistical test",
        "How surely a predictor is related to the target: an F test for numbers, χ² for "
        "categories.",
    ),
    Choice(
        "correlation", "Correlation",
        "How strongly a predictor goes with the target, from 0 (not at all) to 1 (perfectly).",
    ),
    Choice(
        "gain", "Information gain",
        "How much a predictor tells about the target. It also finds relations that are not "
        "straight.",
    ),
    Choice(
        "mutual-information", "Mutual information",
        "Each next predictor is the one that adds most to those above it, so near copies rank low.",
    ),
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class PreprocessingConfig:
    """Validated preprocessing options.

    Attributes
    ----------
    drop_missing : bool
        Whether to drop rows with missing inputs instead of imputing them.
    min_category_count : int or None
        Categories with fewer rows are pooled. None derives the limit from the row count.
    bins : tuple of (str, BinSpec)
        The binning of numeric columns, by column name.
    category_merges : tuple of (str, tuple of str)
        A column name, and the categories to merge into one.
    ranking_method : str
        A key of `RANKING_METHODS`.
    always_included : tuple of str
        Inputs that feature selection keeps in addition to the top-ranked ones.
    """

    drop_missing: bool = False
    min_category_count: int | None = None
    bins: tuple[tuple[str, BinSpec], ...] = ()
    category_merges: tuple[tuple[str, tuple[str, ...]], ...] = ()
    ranking_method: str = "test"
    always_included: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        validate_choice("The ranking method (--ranking)", self.ranking_method, RANKING_METHODS)
        if self.min_category_count is not None and self.min_category_count < 0:
            raise InputError(
                "The minimum row count of a category (--rare) must be 0 or more, "
                f"got {self.min_category_count}."
            )
        for column_name, bins in self.bins:
            bin_count = bins if isinstance(bins, int) else len(bins) + 1
            if not 2 <= bin_count <= MAX_BIN_COUNT:
                raise InputError(
                    f"'{column_name}' must have from 2 to {MAX_BIN_COUNT} bins, got {bin_count}."
                )


def parse_bin_edges(text: str) -> tuple[float, ...]:
    """Parse a list of bin edges into sorted, distinct values.

    Parameters
    ----------
    text : str
        Such as "40, 60" or "0,5; 1,5". If it contains a semicolon, a comma is a decimal mark.

    Raises
    ------
    InputError
        If `text` is not a non-empty list of finite numbers.
    """
    normalized_text = text.replace(",", ".") if ";" in text else text
    try:
        edges = {float(token) for token in re.split(r"[\s,;]+", normalized_text) if token}
    except ValueError:
        edges = set()
    if not edges or not all(map(math.isfinite, edges)):
        raise InputError(f"The bin edges must be finite numbers, such as 40, 60, got '{text}'.")
    return tuple(sorted(edges))
