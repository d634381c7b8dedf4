"""Which documents hold which words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils import gen_batches

from somscape.arrays import Array
from somscape.maps.parameters import check_count
from somscape.storage import check_array
from somscape.storage.serialization import Record
from somscape.text.sparse import SparseRows
from somscape.text.words import Vocabulary, count_words, tokenize

BLOCK = 4096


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
    """

    vocabulary: Vocabulary
    postings: SparseRows
    idf: Array
    lengths: Array

    @classmethod
    def of(cls, vocabulary: Vocabulary, counts: sparse.csr_array) -> Self:
        """Index `counts`, of shape (documents, words)."""
        idf = TfidfTransformer().fit(counts).idf_.astype(np.float32)
        blocks = (weigh(counts[rows], idf) for rows in gen_batches(counts.shape[0], BLOCK))
        lengths = np.concatenate([np.sqrt(block.power(2).sum(axis=1)) for block in blocks])
        return cls(vocabulary, SparseRows.of(counts.T), idf, lengths)

    @property
    def document_counts(self) -> Array:
        """The number of documents that hold each word."""
        return np.diff(self.postings.starts)

    def count(self, texts: Sequence[str]) -> sparse.csr_array:
        """Count the known words of new texts, into a matrix of shape (texts, words)."""
        return count_words(texts, self.vocabulary)[1]

    def nearest(self, text: str, n: int) -> tuple[Array, Array]:
        """Up to `n` documents that share words with `text`, and their cosines with it, best first."""
        check_count("n", n)
        query = weigh(self.count([text]), self.idf)
        if not query.nnz and not self.unknown(text):
            raise ValueError("The query has no word of two or more letters.")
        if not query.nnz:
            raise ValueError("No document holds any word of the query.")
        postings = self.postings.tocsr()[query.indices]
        products = (query.data * self.idf[query.indices]) @ weigh(postings, np.ones_like(self.lengths))
        sharing = np.flatnonzero(products)
        cosines = products[sharing] / (self.lengths[sharing] * np.linalg.norm(query.data))
        best = np.argsort(-cosines, kind="stable")[:n]
        return sharing[best], cosines[best].clip(max=1)

    def unknown(self, text: str) -> list[str]:
        """The words of `text` that no document holds."""
        words = tokenize([text]).vocabulary.words
        return words.filter(self.vocabulary.numbers(words) < 0).to_list()

    def holding(self, text: str) -> Array:
        """The documents that hold every word of `text`."""
        words = self.vocabulary.numbers(tokenize([text]).vocabulary.words)
        held = self.postings.tocsr()[words[words >= 0]].indices
        return np.flatnonzero(np.bincount(held) == len(words))

    def sum_by_unit(self, worth: Array, units: Array, n_units: int) -> sparse.csr_array:
        """Add up each word's uses by unit, of shape (words, units). `worth[k]` is what k uses in a document add."""
        postings = self.postings
        values = sparse.csr_array((worth[postings.values], postings.columns, postings.starts), postings.shape)
        return values @ membership(units, n_units).astype(worth.dtype)

    def _check_loaded(self) -> None:
        check_array("idf", self.idf, (len(self.vocabulary),), np.floating)
        check_array("lengths", self.lengths, (None,), np.floating)
        check_array("postings", self.postings.values, (None,), np.uint8)
        if self.postings.shape != (len(self.idf), len(self.lengths)):
            raise ValueError("the index does not fit the words and the documents")


def weigh(counts: sparse.csr_array, idf: Array) -> sparse.csr_array:
    """Turn counts of shape (texts, words) into (1 + log count) x inverse document frequency."""
    weights = (1 + np.log(counts.data, dtype=np.float32)) * idf[counts.indices]
    return sparse.csr_array((weights, counts.indices, counts.indptr), counts.shape)


def membership(groups: Array, n_groups: int) -> sparse.csr_array:
    """A 0/1 matrix of shape (members, groups), with an empty row where the group is -1."""
    inside = groups >= 0
    columns = groups[inside].astype(np.int32)
    starts = np.r_[0, np.cumsum(inside)].astype(np.int32)
    return sparse.csr_array((np.ones_like(columns), columns, starts), (len(groups), n_groups))
