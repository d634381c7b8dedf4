"""The words that are frequent in a part of the map and rare elsewhere."""

from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from scipy import sparse

from somscape.arrays import Array
from somscape.text.index import WordIndex, membership

CANDIDATES_PER_KEYWORD = 5
STEM, ENDING = 4, 3


class Usage(NamedTuple):
    """Where words are used.

    Attributes
    ----------
    words : list of str
    holders : sparse array of shape (units, words)
        How many of a unit's documents hold a word.
    sizes : ndarray of shape (units,)
        The documents in each unit.
    """

    words: list[str]
    holders: sparse.csr_array
    sizes: Array

    @classmethod
    def of(cls, index: WordIndex, words: Array, units: Array, n_units: int) -> "Usage":
        """Count the words with the numbers `words`, given each document's unit."""
        holders = index.holders_by_group(units, n_units)[words].T.tocsr()
        sizes = np.bincount(units[units >= 0], minlength=n_units)
        return cls(index.vocabulary.words.gather(words).to_list(), holders, sizes)

    def keywords(self, groups: Array, n: int) -> list[list[str]]:
        """Up to `n` words for each group of units, the most telling first. Group -1 is left out."""
        members = membership(groups, groups.max() + 1).T.tocsr()
        inside, sizes = members @ self.holders, members @ self.sizes
        inside.sort_indices()
        everywhere = self.holders.sum(axis=0)
        chosen = []
        for size, start, stop in zip(sizes, inside.indptr[:-1], inside.indptr[1:], strict=True):
            words, held = inside.indices[start:stop], inside.data[start:stop]
            merit = _merit(held, size, everywhere[words], self.sizes.sum())
            best = np.argsort(-merit, kind="stable")[: min(CANDIDATES_PER_KEYWORD * n, np.sum(merit > 0))]
            chosen.append(_unlike([self.words[word] for word in words[best]])[:n])
        return chosen


def _merit(held: Array, size: float, everywhere: Array, total: float) -> Array:
    """The share of the group that holds a word, times how far the word's holders gather in the group."""
    frequent = (held - 0.5) / size
    gathered = held / everywhere - size / (total + 1)
    return np.asarray(frequent * np.maximum(gathered, 0) * np.log1p(total / everywhere))


def _unlike(words: list[str]) -> list[str]:
    """Keep only the first form of a word, such as film and films, or vláda and vlády."""
    kept: list[str] = []
    for word in words:
        if not any(_same_stem(word, other) for other in kept):
            kept.append(word)
    return kept


def _same_stem(first: str, second: str) -> bool:
    stem = len(commonprefix([first, second]))
    return stem >= max(STEM, max(len(first), len(second)) - ENDING)
