"""Which documents hold which words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from somscape.arrays import Array
from somscape.storage import check_array, check_indices
from somscape.storage.serialization import Record
from somscape.text.forms import WordForms
from somscape.text.languages import detect_languages
from somscape.text.sparse import SparseRows
from somscape.text.unspaced import add_spaces, detect_unspaced
from somscape.text.words import PLAIN_TOKEN, TOKEN, Tokens, Vocabulary, count_words, tokenize

BLOCK = 4096


class Query(NamedTuple):
    """A text's distinct `terms`, the `words` that each stands for, and their `counts` of shape (1, terms)."""

    terms: list[str]
    words: list[list[int]]
    counts: sparse.csr_array

    @property
    def unknown(self) -> list[str]:
        """The terms that no document holds."""
        return [term for term, words in zip(self.terms, self.words, strict=True) if not words]

    def matrix(self, n_words: int) -> sparse.csr_array:
        """A 0/1 matrix of shape (terms, words)."""
        columns = np.array([word for words in self.words for word in words], np.int32)
        starts = np.cumsum([0, *map(len, self.words)])
        return sparse.csr_array((np.ones_like(columns), columns, starts), (len(self.terms), n_words))


@dataclass(eq=False)
class WordIndex(Record):
    """An inverted index of every word, however rare or common.

    Attributes
    ----------
    vocabulary : Vocabulary
    postings : SparseRows of shape (words, documents)
        How often each document uses each word.
    idf : ndarray of shape (words,)
    lengths : ndarray of shape (documents,)
        The norm of each document's weights.
    forms : WordForms or None
        With None, as in a model of version 0.1, each spelling is a word of its own.
    """

    vocabulary: Vocabulary
    postings: SparseRows
    idf: Array
    lengths: Array
    forms: WordForms | None

    @classmethod
    def of(cls, texts: Sequence[str], languages: tuple[str, ...] = ()) -> tuple[Self, sparse.csr_array]:
        """Index `texts`, in the given or else the detected languages. Also return their counts, as `count` does."""
        unspaced = languages or detect_unspaced(texts)
        held, counts = count_words(add_spaces(texts, unspaced))
        if (worded := int(np.count_nonzero(np.diff(counts.indptr)))) < 2:
            raise ValueError(f"A map needs at least 2 documents with words in them; there are {worded}.")
        uses = counts.sum(axis=0, dtype=np.int64)
        languages = languages or tuple(dict.fromkeys([*unspaced, *detect_languages(held.words, uses)]))
        forms, vocabulary = WordForms.of(held, uses, languages)
        counts = _join(counts, forms.exact(held.words), len(vocabulary))
        idf = TfidfTransformer().fit(counts).idf_.astype(np.float32)
        blocks = (weigh(counts[rows], idf) for rows in gen_batches(counts.shape[0], BLOCK))
        lengths = np.concatenate([row_norms(block) for block in blocks])
        return cls(vocabulary, SparseRows.of(counts.T), idf, lengths, forms), counts

    @property
    def languages(self) -> tuple[str, ...]:
        return self.forms.languages if self.forms else ()

    @property
    def document_counts(self) -> Array:
        """The number of documents that hold each word."""
        return np.diff(self.postings.starts)

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        """Cut texts into forms of words, as the documents were cut."""
        return tokenize(add_spaces(texts, self.languages), self._pattern)

    def numbers(self, forms: pl.Series) -> Array:
        """The word of each form; -1 if no document holds it."""
        return (self.forms or self.vocabulary).numbers(forms)

    def count(self, texts: Sequence[str]) -> sparse.csr_array:
        """Count the known words of new texts, into a matrix of shape (texts, words)."""
        held, counts = count_words(add_spaces(texts, self.languages), self._pattern)
        return _join(counts, self.numbers(held.words), len(self.vocabulary))

    def query(self, text: str) -> Query:
        """The terms of `text`, with the words that each stands for."""
        tokens = self.tokenize([text])
        terms = tokens.vocabulary.words
        if self.forms:
            words = self.forms.sought(terms)
        else:
            words = [[word] if word >= 0 else [] for word in self.numbers(terms).tolist()]
        return Query(terms.to_list(), words, tokens.counts())

    def cosines(self, query: Query) -> Array:
        """The cosine of each document's TF-IDF weights with the query's."""
        weights = weigh(_capped(query.counts.astype(np.int32) @ query.matrix(len(self.idf))), self.idf)
        postings = weigh(self.postings.tocsr()[weights.indices], np.ones_like(self.lengths))
        products = (weights.data * self.idf[weights.indices]) @ postings
        norms = self.lengths * np.linalg.norm(weights.data)
        return np.asarray(np.divide(products, norms, out=products, where=products > 0).clip(max=1))

    def coverage(self, query: Query) -> Array:
        """The share of the query's terms that each document holds. Rare terms count most, and unknown ones too."""
        weights = np.array([self.idf[words].max() if words else self.idf.max() for words in query.words]) ** 2
        return np.asarray(weights @ self._held(query) / (weights.sum() or 1))

    def holding(self, query: Query) -> Array:
        """The documents that hold every term of the query."""
        return np.flatnonzero(self._held(query).sum(axis=0) == max(len(query.terms), 1))

    def _held(self, query: Query) -> sparse.csr_array:
        """Whether each document holds each term, of shape (terms, documents)."""
        words = query.matrix(len(self.idf))
        used = np.unique(words.indices)
        return (words[:, used] @ self.postings.tocsr()[used]) > 0

    @property
    def _pattern(self) -> str:
        return TOKEN if self.forms else PLAIN_TOKEN

    def sum_by_unit(self, worth: Array, units: Array, n_units: int) -> sparse.csr_array:
        """Add up each word's uses by unit, of shape (words, units). `worth[k]` is what k uses in a document add."""
        postings = self.postings
        values = sparse.csr_array((worth[postings.values], postings.columns, postings.starts), postings.shape)
        return values @ membership(units, n_units).astype(worth.dtype)

    def _check_loaded(self) -> None:
        check_array("idf", self.idf, (len(self.vocabulary),), np.floating)
        check_array("lengths", self.lengths, (None,), np.floating)
        check_array("postings", self.postings.values, (None,), np.uint8)
        if self.forms:
            check_indices("the forms' words", self.forms.words, (None,), len(self.idf))
        if self.postings.shape != (len(self.idf), len(self.lengths)):
            raise ValueError("the index does not fit the words and the documents")


def weigh(counts: sparse.csr_array, idf: Array) -> sparse.csr_array:
    """Turn counts of shape (texts, words) into (1 + log count) x inverse document frequency."""
    weights = (1 + np.log(counts.data, dtype=np.float32)) * idf[counts.indices]
    return sparse.csr_array((weights, counts.indices, counts.indptr), counts.shape)


def _join(counts: sparse.csr_array, numbers: Array, n_words: int) -> sparse.csr_array:
    """Add up the counts of each word's forms. A form with the number -1 is left out."""
    wide = sparse.csr_array((counts.data.astype(np.uint16), counts.indices, counts.indptr), counts.shape)
    return _capped(wide @ membership(numbers, n_words).astype(np.uint16))


def _capped(counts: sparse.csr_array) -> sparse.csr_array:
    counts.data = np.minimum(counts.data, 255).astype(np.uint8)
    return counts


def membership(groups: Array, n_groups: int) -> sparse.csr_array:
    """A 0/1 matrix of shape (members, groups), with an empty row where the group is -1."""
    inside = groups >= 0
    columns = groups[inside].astype(np.int32)
    starts = np.r_[0, np.cumsum(inside)].astype(np.int32)
    return sparse.csr_array((np.ones_like(columns), columns, starts), (len(groups), n_groups))
