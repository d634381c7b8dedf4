"""The word category map: words that stand between like words share a unit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from somscape.arrays import Array
from somscape.maps import SOM
from somscape.storage import check_indices
from somscape.storage.serialization import Record
from somscape.text.index import WordIndex

CODE_LENGTH = 90
CHARACTERS_PER_WORD, MOST_CHARACTERS = 2000, 2**24  # Of the sample in which contexts are counted
WORDS_PER_UNIT = 6
FEWEST_UNITS = 64


@dataclass(eq=False)
class WordMap(Record):
    """A map of words, each unit of which is a category.

    Attributes
    ----------
    map : SOM
        Its `labels_` give the unit of each of `words`.
    words : ndarray of shape (words,)
        The words' numbers in the collection's vocabulary.
    """

    map: SOM
    words: Array

    def _check_loaded(self) -> None:
        check_indices("labels_", self.map.labels_, self.words.shape, len(self.map.codebook_))


def map_words(
    texts: Sequence[str], index: WordIndex, words: Array, max_units: int, rng: np.random.Generator
) -> WordMap:
    """Map the words with the numbers `words` by the mean random codes of the words before and after them."""
    sample = _sample(texts, min(CHARACTERS_PER_WORD * len(words), MOST_CHARACTERS), rng)
    pairs = _neighbors(sample, index)
    after = pairs[words]
    before = pairs.T.tocsr()[words]
    contexts = np.hstack([_mean_codes(side, rng) for side in (before, after)])
    units = min(max(len(words) / WORDS_PER_UNIT, FEWEST_UNITS), len(words), max_units)
    som = SOM(lattice_for(units), random_state=int(rng.integers(2**31)))
    return WordMap(som.fit(contexts), words)


def lattice_for(units: float) -> tuple[int, int]:
    """The rows and columns of a lattice of about that many units that suits a screen."""
    rows = max(2, round(np.sqrt(0.8 * units)))
    return rows, max(2, int(units / rows))


def _sample(texts: Sequence[str], characters: int, rng: np.random.Generator) -> list[str]:
    order = rng.permutation(len(texts))
    sizes = np.cumsum([len(texts[at]) for at in order])
    return [texts[at] for at in order[: np.searchsorted(sizes, characters) + 1]]


def _neighbors(texts: Sequence[str], index: WordIndex) -> sparse.csr_array:
    """How often each word is followed by each other one within a text."""
    tokens = index.tokenize(texts)
    numbers = index.numbers(tokens.vocabulary.words)[tokens.numbers]
    follows = numbers >= 0
    follows[1:] &= numbers[:-1] >= 0
    follows[tokens.starts[tokens.starts < len(numbers)]] = False
    second = np.flatnonzero(follows)
    ones = np.ones(len(second), np.float32)
    return sparse.csr_array((ones, (numbers[second - 1], numbers[second])), (len(index.vocabulary),) * 2)


def _mean_codes(neighbors: sparse.csr_array, rng: np.random.Generator) -> Array:
    """Square roots keep the few commonest neighbors, such as articles, from drowning all others."""
    used = neighbors[:, np.flatnonzero(neighbors.sum(axis=0))].sqrt()
    return np.asarray(normalize(used @ rng.standard_normal((used.shape[1], CODE_LENGTH), np.float32)))
