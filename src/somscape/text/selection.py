"""Choosing the words that form a map."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from somscape.arrays import Array
from somscape.text.documents import as_texts
from somscape.text.index import WordIndex
from somscape.text.words import tokenize

FEWEST_WORDS = 20
COMMON = 100
VERY_COMMON = 25


def choose_words(
    index: WordIndex, min_df: int, max_df: float, max_words: int, stop_words: Sequence[str] | None
) -> Array:
    """The numbers of the words that start with a letter, and are no stop words, nor too rare or too common.

    A small collection may have hardly any such words. It then keeps the rare ones, and at need the common ones.
    """
    document_counts = index.document_counts
    words = index.vocabulary.words
    stops = guess_stop_words(index) if stop_words is None else tokenize(as_texts(stop_words)).vocabulary.words
    allowed = ~words.is_in(list(stops)).to_numpy()
    telling = (
        allowed & words.str.contains(r"^\p{L}").to_numpy() & (document_counts <= max_df * len(index.lengths))
    )
    usual = telling & (document_counts >= min_df)
    chosen = np.flatnonzero(next((kept for kept in (usual, telling) if kept.sum() >= FEWEST_WORDS), allowed))
    if not len(chosen):
        raise ValueError("The documents hold nothing but stop words.")
    return np.sort(chosen[np.argsort(-document_counts[chosen], kind="stable")[:max_words]])


def guess_stop_words(index: WordIndex) -> list[str]:
    """The little words among the commonest, which short documents hold too seldom for `max_df` to catch.

    For English they are known. In other languages they give themselves away by being short.
    """
    ranked = np.argsort(-index.document_counts, kind="stable")[: min(COMMON, len(index.vocabulary) // 4)]
    common = index.vocabulary.words.gather(ranked).to_list()
    if "the" in common[:VERY_COMMON]:
        # The rarer long words of the list, such as "fire" and "bill", may well be a topic.
        listed = [word for word in sorted(ENGLISH_STOP_WORDS) if word in common or len(word) <= 3]
        return listed + [word for word in common if len(word) == 2]
    return [word for rank, word in enumerate(common) if len(word) <= (3 if rank < VERY_COMMON else 2)]
