"""The words that are frequent in a part of the map and rare elsewhere."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from somscape.arrays import Array
from somscape.text.index import WordIndex, membership

CANDIDATES_PER_KEYWORD = 5
STEM = 4
ENDING = 3


class Usage(NamedTuple):
    """Where words are used.

    Attributes
    ----------
    words : list of str
    rarity : ndarray of shape (words,)
        Falls as more documents hold a word, so that words such as "his" and "said" make no labels.
    uses : sparse array of shape (units, words)
        The sum of log(1 + count) over a unit's documents.
    sizes : ndarray of shape (units,)
        The documents in each unit.
    """

    words: list[str]
    rarity: Array
    uses: sparse.csr_array
    sizes: Array

    @classmethod
    def of(cls, index: WordIndex, words: Array, units: Array, n_units: int) -> "Usage":
        """Count the words with the numbers `words`, given each document's unit."""
        uses = index.sum_by_unit(np.log1p(np.arange(256, dtype=np.float32)), units, n_units)[words].T.tocsr()
        rarity = np.sqrt(np.log((len(units) + 1) / index.document_counts[words]))
        sizes = np.bincount(units[units >= 0], minlength=n_units)
        return cls(index.vocabulary.words.gather(words).to_list(), rarity, uses, sizes)

    def keywords(self, groups: Array, n: int) -> list[list[str]]:
        """Up to `n` words for each group of units, the most telling first. Group -1 is left out.

        A word's score is its use in the group, times the log of how far that exceeds its use in the whole
        collection, times its rarity.
        """
        members = membership(groups, groups.max() + 1).T.tocsr()
        inside = members @ self.uses
        sizes = members @ self.sizes
        usual = self.uses.sum(axis=0) / (self.sizes.sum() + 1)
        chosen = []
        for size, start, stop in zip(sizes, inside.indptr[:-1], inside.indptr[1:], strict=True):
            words = inside.indices[start:stop]
            uses = inside.data[start:stop]
            score = uses * np.log(uses / size / usual[words]) * self.rarity[words]
            best = _greatest(score, words, CANDIDATES_PER_KEYWORD * n)
            chosen.append(_unlike([self.words[word] for word in best], n))
        return chosen


def _greatest(score: Array, words: Array, n: int) -> Array:
    """Up to `n` words with a positive score, the best first, and equal ones in alphabetical order."""
    least = np.partition(score, -n)[-n] if len(score) > n else 0
    kept = (score >= least) & (score > 0)
    return np.asarray(words[kept][np.lexsort((words[kept], -score[kept]))[:n]])


def _unlike(words: list[str], n: int) -> list[str]:
    """Keep only the first form of a word, such as film and films, or vláda and vlády."""
    kept: list[str] = []
    for word in words:
        if len(kept) < n and not any(_same_stem(word, other) for other in kept):
            kept.append(word)
    return kept


def _same_stem(first: str, second: str) -> bool:
    stem = max(STEM, max(len(first), len(second)) - ENDING)
    return first[:stem] == second[:stem]
