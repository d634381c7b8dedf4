"""From texts to words and their counts."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from somscape.arrays import Array
from somscape.storage.serialization import Record

# Soft hyphens and joiners sit unseen inside words. The page's search box has the same rules.
UNSEEN = "\u00ad\u200c\u200d"
PLAIN_TOKEN = rf"[\p{{L}}\p{{M}}\p{{N}}{UNSEEN}]{{2,}}"
# AT&T and R&B are words, and so is one Chinese character.
TOKEN = rf"[A-Za-z]{{1,2}}&[A-Za-z]{{1,2}}(?-u:\b)|{PLAIN_TOKEN}|\p{{sc=Han}}"
STROKED = {"ł": "l", "ø": "o", "đ": "d", "ı": "i", "ß": "ss", "œ": "oe", "æ": "ae"}
SHORTEST = 2
LONGEST = 48
BATCH_CHARACTERS = 2**22


@dataclass(eq=False)
class Vocabulary(Record):
    """Distinct words in sorted order. A word's number is its place in that order.

    Examples
    --------
    >>> tokenize(["Žena a muž", "MUŽ"]).vocabulary.words.to_list()
    ['muž', 'žena']
    """

    joined: str
    _unsaved = ("words",)

    @classmethod
    def of(cls, words: pl.Series) -> "Vocabulary":
        """Collect the distinct ones among `words`."""
        return cls(words.drop_nulls().unique().sort().str.join(" ").item())

    @cached_property
    def words(self) -> pl.Series:
        return pl.Series("word", self.joined.split(" ") if self.joined else [], pl.String)

    def __len__(self) -> int:
        return len(self.words)

    def numbers(self, words: pl.Series) -> Array:
        """The number of each word; -1 for a null or unknown one."""
        if not len(self):
            return np.full(len(words), -1, np.int32)
        places = self.words.search_sorted(words.fill_null(""), "left").clip(upper_bound=len(self) - 1)
        known = self.words.gather(places).eq_missing(words)
        return np.where(known.to_numpy(), places.to_numpy().astype(np.int32), np.int32(-1))


class Tokens(NamedTuple):
    """Texts as word numbers: text `i` is `numbers[starts[i]:starts[i + 1]]`."""

    vocabulary: Vocabulary
    numbers: Array
    starts: Array

    def counts(self) -> sparse.csr_array:
        """How often each text uses each word, up to 255 times, of shape (texts, words)."""
        shape = len(self.starts) - 1, len(self.vocabulary)
        # Transposing sorts by counting, which is several times quicker than sorting each text's words.
        counts = sparse.csr_array((np.ones_like(self.numbers), self.numbers, self.starts), shape).tocsc()
        counts.sum_duplicates()
        counts.data = np.minimum(counts.data, 255).astype(np.uint8)
        return counts.tocsr()


def tokenize(texts: Sequence[str], pattern: str = TOKEN) -> Tokens:
    """Cut texts into words: runs of 2 to 48 letters, marks and digits, in lower case and in NFKC."""
    found = pl.Series(texts, dtype=pl.String).str.extract_all(pattern)
    tokens = found.explode(empty_as_null=False)
    spellings = tokens.unique()
    words = _normalized(spellings)
    vocabulary = Vocabulary.of(words)
    numbers = vocabulary.numbers(words)[tokens.cast(pl.Enum(spellings)).to_physical().to_numpy()]
    starts = np.r_[0, np.cumsum(found.list.len().to_numpy(), dtype=np.int64)]
    starts -= np.searchsorted(np.flatnonzero(numbers < 0), starts)
    return Tokens(vocabulary, numbers[numbers >= 0], starts.astype(np.int32))


def count_words(texts: Sequence[str], pattern: str = TOKEN) -> tuple[Vocabulary, sparse.csr_array]:
    """The words that occur, and their counts in a matrix of shape (texts, words)."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        parts = list(pool.map(partial(_count_batch, pattern=pattern), _batches(texts)))
    vocabulary = Vocabulary.of(pl.concat([own.words for own, _ in parts]))
    renumbered = [_renumber(counts, vocabulary.numbers(own.words), len(vocabulary)) for own, counts in parts]
    return vocabulary, sparse.vstack(renumbered, format="csr")


def without_accents(words: pl.Series) -> pl.Series:
    """The words as they are typed on an English keyboard.

    Examples
    --------
    >>> without_accents(pl.Series(["pračka", "łódź"])).to_list()
    ['pracka', 'lodz']
    """
    plain = words.str.normalize("NFD").str.replace_all("[\u0300-\u036f]", "")
    return plain.str.normalize("NFC").str.replace_many(STROKED)


def unsought(query: str) -> list[str]:
    """The parts of a query that are too short to be words.

    Examples
    --------
    >>> unsought("Radio 1"), unsought("AT&T")
    (['1'], [])
    """
    return list(pl.Series([query]).str.replace_all(TOKEN, " ").str.extract_all(r"[\p{L}\p{N}]")[0])


def _normalized(spellings: pl.Series) -> pl.Series:
    word = pl.first().str.replace_all(f"[{UNSEEN}]", "").str.normalize("NFKC").str.to_lowercase()
    long_enough = (word.str.len_chars() >= SHORTEST) | word.str.contains(r"\p{sc=Han}")
    fits = long_enough & (word.str.len_chars() <= LONGEST) & ~word.str.contains(" ", literal=True)
    return spellings.to_frame().select(pl.when(fits).then(word)).to_series()


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = size = 0
    for at, text in enumerate(texts):
        if size > BATCH_CHARACTERS:
            yield texts[start:at]
            start = at
            size = 0
        size += len(text)
    yield texts[start:]


def _count_batch(texts: Sequence[str], pattern: str) -> tuple[Vocabulary, sparse.csr_array]:
    tokens = tokenize(texts, pattern)
    return tokens.vocabulary, tokens.counts()


def _renumber(counts: sparse.csr_array, numbers: Array, n_words: int) -> sparse.csr_array:
    return sparse.csr_array((counts.data, numbers[counts.indices], counts.indptr), (counts.shape[0], n_words))
