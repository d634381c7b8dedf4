"""Choosing the words that form a map."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.text import languages
from somscape.text.documents import as_texts
from somscape.text.index import WordIndex
from somscape.text.unspaced import UNSPACED

FEWEST_WORDS = 20
COMMON = 100
VERY_COMMON = 25
FULL_LIST = 200  # A shorter list of stop words misses many.
GRAMMAR_IN_JAPANESE = r"^\p{Hiragana}+$"


def choose_words(
    index: WordIndex, min_df: int, max_df: float, max_words: int, stop_words: Sequence[str] | None
) -> Array:
    """The numbers of the words that start with a letter, and are no stop words, nor too rare or too common.

    A small collection may have hardly any such words. It then keeps the rare ones, and at need the common ones.
    """
    counts = index.document_counts
    words = index.vocabulary.words
    allowed = ~words.is_in(guess_stop_words(index) if stop_words is None else _words_of(index, stop_words))
    if stop_words is None and not allowed.any():
        allowed = ~allowed
    telling = (allowed & words.str.contains(r"^\p{L}")).to_numpy() & (counts <= max_df * len(index.lengths))
    usual = telling & (counts >= min_df)
    chosen = np.flatnonzero(next((kept for kept in (usual, telling) if kept.sum() >= FEWEST_WORDS), allowed))
    if not len(chosen):
        raise ValueError("The documents hold nothing but stop words.")
    return np.sort(chosen[np.argsort(-counts[chosen], kind="stable")[:max_words]])


def guess_stop_words(index: WordIndex) -> list[str]:
    """The function words, which short documents hold too seldom for `max_df` to catch.

    Each language has its list. Where that is thin or lacking, they give themselves away by being common and short.
    """
    words = index.vocabulary.words
    ranked = np.argsort(-index.document_counts, kind="stable")[: min(COMMON, len(words) // 4)]
    common = words.gather(ranked).to_list()
    listed = words.gather(index.forms.function_words).to_list() if index.forms else []
    if "ja" in index.languages:
        listed += words.filter(words.str.contains(GRAMMAR_IN_JAPANESE)).to_list()
    if UNSPACED.keys() & index.languages or "ko" in index.languages:
        return listed  # Most of their words are short.
    thin = not index.languages or len(languages.stop_words(index.languages[0])) < FULL_LIST
    return listed + [
        word for rank, word in enumerate(common) if len(word) <= (3 if thin and rank < VERY_COMMON else 2)
    ]


def _words_of(index: WordIndex, forms: Sequence[str]) -> list[str]:
    numbers = index.numbers(index.tokenize(as_texts(forms)).vocabulary.words)
    return index.vocabulary.words.gather(pl.Series(numbers[numbers >= 0])).to_list()
