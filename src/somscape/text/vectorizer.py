"""From a document's word counts to the short vector that the map sees."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.random_projection import SparseRandomProjection
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from somscape.arrays import Array
from somscape.storage import check_array, check_indices
from somscape.storage.serialization import Record
from somscape.text.categories import WordMap
from somscape.text.index import BLOCK, membership, weigh
from somscape.text.sparse import SparseRows

SVD_DOCUMENTS = 20_000
POINTERS = 5
BLUR = 0.1


@dataclass(eq=False)
class Vectorizer(Record):
    """A linear reduction of word weights.

    Attributes
    ----------
    words : ndarray of shape (words,)
        The numbers of the words that form the map.
    idf : ndarray of shape (words,)
    matrix : ndarray or SparseRows of shape (words, features)
    """

    words: Array
    idf: Array
    matrix: Array | SparseRows

    def encode(self, counts: sparse.csr_array) -> Array:
        """Vectors of length 1, of shape (texts, features); NaN for a text with none of the words."""
        matrix = self.matrix.tocsr() if isinstance(self.matrix, SparseRows) else self.matrix
        vectors = np.empty((counts.shape[0], matrix.shape[1]), np.float32)
        for rows in gen_batches(len(vectors), BLOCK) if len(vectors) else ():
            chosen = counts[rows][:, self.words]
            block = weigh(chosen, self.idf) @ matrix
            vectors[rows] = normalize(block.toarray() if sparse.issparse(block) else block)
            vectors[rows][np.diff(chosen.indptr) == 0] = np.nan
        return vectors

    def _check_loaded(self) -> None:
        check_indices("words", self.words, (self.matrix.shape[0],), 2**31)
        check_array("idf", self.idf, self.words.shape, np.floating)


def svd_matrix(
    counts: sparse.csr_array, words: Array, idf: Array, size: int, rng: np.random.Generator
) -> Array:
    """The leading singular vectors of a sample of the documents, each scaled by its singular value.

    With that scaling, two documents are near when they resemble the same other documents, and the weak
    components, which are mostly noise, count for little. The first is what all documents share, so it gets no
    more weight than the second.
    """
    sample = np.sort(rng.permutation(counts.shape[0])[:SVD_DOCUMENTS])
    weights = normalize(weigh(counts[sample][:, words], idf))
    _, strengths, directions = randomized_svd(
        weights, min(size, *weights.shape), n_iter=3, random_state=int(rng.integers(2**31))
    )
    strengths[0] = strengths[:2].min() or strengths[0]
    return np.ascontiguousarray(directions.T * strengths, np.float32)


def random_matrix(n_words: int, size: int, rng: np.random.Generator) -> SparseRows:
    """A projection that sends each word to about five random features."""
    size = min(size, n_words)
    projection = SparseRandomProjection(
        size, density=min(1.0, POINTERS / size), random_state=int(rng.integers(2**31))
    )
    return SparseRows.of(projection.fit(sparse.csr_array((1, n_words), dtype=np.float32)).components_.T)


def category_matrix(word_map: WordMap) -> SparseRows:
    """A word counts fully for its category, and a little for the categories around it."""
    neighbors = word_map.map.geometry_.adjacency()
    blur = sparse.eye_array(neighbors.shape[0]) + BLUR * neighbors
    return SparseRows.of((membership(word_map.map.labels_, blur.shape[0]) @ blur).astype(np.float32))
