"""Bag-of-words encoding: one sparse count column for each word of a text column."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from unicodedata import normalize
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from svm_engine.core.array_types import SparseArray
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.labels import TOKEN_PATTERN
from svm_engine.data.table import Column, SparseColumn

# A number with this many digits or more, such as a telephone number, is tokenized by its length.
_LONG_NUMBER_DIGITS = 3

_word_count_cache: WeakKeyDictionary[Column, tuple[list[str], SparseArray]] = WeakKeyDictionary()


class WordColumn(SparseColumn):
    """The count of `word` in each row of the text column named `text_column_name`."""

    word: str
    text_column_name: str

    def __init__(
        self, word: str, text_column_name: str, matrix: SparseArray, column_index: int
    ) -> None:
        super().__init__(f"“{word}” in {text_column_name}", matrix, column_index)
        vars(self).update(word=word, text_column_name=text_column_name)  # The base is frozen.


def get_text_column_name(column: Column) -> str | None:
    """Return the name of the text column that a word column derives from.

    Parameters
    ----------
    column : Column
        Any input column. The result is None unless it is a `WordColumn`.
    """
    return column.text_column_name if isinstance(column, WordColumn) else None


def tokenize_text(text: str) -> list[str]:
    """Split a text into case-folded tokens.

    Parameters
    ----------
    text : str
        The text. A long number in it becomes a token such as "7-digit number".
    """
    tokens = TOKEN_PATTERN.findall(normalize("NFKC", text).casefold())
    return [
        f"{len(token)}-digit number"
        if len(token) >= _LONG_NUMBER_DIGITS and token.isdigit()
        else token
        for token in tokens
    ]


def build_word_columns(
    column: Column, monitor: ProgressMonitor, vocabulary: Sequence[str] | None = None
) -> list[WordColumn]:
    """Build one count column per word. Nothing is fitted, so the result is valid in every fold.

    Parameters
    ----------
    column : Column
        The text column.
    monitor : ProgressMonitor
        Polled for cancellation.
    vocabulary : sequence of str, optional
        The words to count, such as those of the training file. Defaults to the words in `column`.
    """
    if column not in _word_count_cache:
        text_column = column if column.levels else column.to_categorical()
        _word_count_cache[column] = _count_words(text_column, monitor)
    words, counts = _word_count_cache[column]
    index_by_word = {word: index for index, word in enumerate(words)}
    if vocabulary is None:
        vocabulary = words
    return [
        WordColumn(word, column.name, counts, index_by_word.get(word, len(words)))
        for word in vocabulary
    ]


def _count_words(column: Column, monitor: ProgressMonitor) -> tuple[list[str], SparseArray]:
    """Return the sorted vocabulary and a CSC count matrix, with a last column for absent words."""
    id_by_word: defaultdict[str, int] = defaultdict(count().__next__)
    token_ids = array("i")
    text_offsets = [0]
    for text in column.levels:
        monitor.raise_if_cancelled()
        token_ids.extend(map(id_by_word.__getitem__, tokenize_text(text)))
        text_offsets.append(len(token_ids))
    words = sorted(id_by_word)
    word_index_by_id = np.argsort([id_by_word[word] for word in words]).astype(np.int32)
    word_indices = word_index_by_id[np.array(token_ids, int)]
    # The last row is empty, and represents a missing text.
    indptr = np.array([*text_offsets, len(token_ids)], np.int32)
    shape = (len(text_offsets), len(words) + 1)
    counts_by_level = csr_array((np.ones(len(token_ids)), word_indices, indptr), shape)
    counts_by_level.sum_duplicates()
    level_indices = np.nan_to_num(column.values, nan=len(column.levels)).astype(int)
    return words, counts_by_level[level_indices].tocsc()
