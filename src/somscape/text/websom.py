"""A map of a collection of documents."""

import warnings
from collections.abc import Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

import somscape
from somscape.arrays import Array, Seed
from somscape.fitting import all_or_nothing, generator
from somscape.maps import SOM, Map
from somscape.maps.callbacks import Callback
from somscape.maps.parameters import check_choice, check_count, check_number
from somscape.storage import Stored, check_array, check_indices
from somscape.tables import Settings
from somscape.text import vectorizer
from somscape.text.categories import WordMap, lattice_for, map_words
from somscape.text.documents import Documents, are_paths, as_texts, snippet
from somscape.text.embedding import Embedding, as_vectors, embed
from somscape.text.index import Query, WordIndex
from somscape.text.keywords import Usage
from somscape.text.languages import check_language
from somscape.text.placed import Placed
from somscape.text.reading import read_documents
from somscape.text.selection import choose_words
from somscape.text.topics import find_topics
from somscape.text.words import unsought

METHODS = ("svd", "random", "categories")
COMPONENTS = {"svd": 64, "random": 500}
MOST_UNITS = 900
MOST_CATEGORIES = 720
LAST_RADIUS = 0.4  # A unit has few documents, and a wider radius mixes topics along their borders.
TOPIC_KEYWORDS = 10
SNIPPET = 160


class WEBSOM(Stored, TransformerMixin, BaseEstimator):
    """A map of documents, with topics, keywords and search.

    Each text becomes a vector, and a `SOM` lays the vectors out, so that similar texts lie close together. Wherever
    texts are taken, they are `Documents`, or a list, an array, a series or a one-column frame of strings.

    Parameters
    ----------
    n_topics : int, default=None
        The number of topics. None is the number from 2 to 10 with the best silhouette.
    language : str or list of str, default="auto"
        The ISO 639-1 code, such as "cs", of the language whose stop words are left out and whose word forms are
        joined; or several. "auto" tells them from the texts.
    embeddings : str or path, default=None
        A sentence-transformers model, as a name on the Hugging Face hub or a folder, to map the texts by their
        meaning instead of their words. It needs ``pip install "somscape[embeddings]"``.
    method : {"svd", "random", "categories"}, default="svd"
        Without embeddings, how a document's TF-IDF weights become a short vector: by truncated SVD, by random
        projection, or as a histogram over a map of word categories.
    n_components : int, default=None
        The length of that vector. None is 64 for "svd" and 500 for "random".
    max_units : int, default=None
        The size of the hexagonal map. None is ``8 * sqrt(documents)``, at most 900 and at most half the documents.
    map : Map, default=None
        An unfitted map to use instead of that one.
    min_df : int, default=2
        Words that fewer documents hold do not form the map. Search still knows them.
    max_df : float, default=0.4
        Nor do words that a greater share of the documents hold.
    max_words : int, default=50000
        Of the other words, this many of the commonest form the map.
    stop_words : list of str, default=None
        Words that do not form the map. None is the language's stop words.
    random_state : int, Generator or None, default=0
        Seeds the projection and the map. The same seed gives the same result.

    Attributes
    ----------
    languages_ : tuple of str
        The codes of the collection's languages, the main one first; empty if none could be told.
    map_ : Map
        The fitted map of the documents.
    labels_ : ndarray of shape (documents,)
        Each document's best-matching unit; -1 for one that has none of the map's words.
    topics_ : ndarray of shape (documents,)
        Each document's topic, from 0, largest first; -1 likewise.
    unit_topics_ : ndarray of shape (units,)
        Each unit's topic.
    n_topics_ : int
        The number of topics.
    topic_keywords_ : list of list of str
        Up to ten words for each topic, the most telling first.
    topic_names_ : list of str
        Each topic's first three keywords.
    distances_ : ndarray of shape (documents,)
        From each document to its unit.
    names_ : list of str
        Each document's name.
    snippets_ : list of str
        Each document's first 160 characters.
    word_map_ : WordMap or None
        The map of word categories, with that `method`.

    References
    ----------
    S. Kaski, T. Honkela, K. Lagus and T. Kohonen, "WEBSOM: self-organizing maps of document collections",
    Neurocomputing 21, 1998.

    T. Kohonen and others, "Self organization of a massive document collection", IEEE Transactions on Neural
    Networks 11, 2000.

    Examples
    --------
    >>> texts = ["cats chase mice", "dogs chase cats", "stocks and bonds fell", "bonds and shares rose"]
    >>> websom = WEBSOM(n_topics=2).fit(texts)
    >>> websom.search("mice and cats", n=1)
    array([0])
    >>> bool(websom.topics_[0] == websom.topics_[1] != websom.topics_[2])
    True
    """

    index_: WordIndex
    word_map_: WordMap | None
    words_: Array
    vectorizer_: vectorizer.Vectorizer | None
    embedding_: Embedding | None
    map_: Map
    distances_: Array
    unit_topics_: Array
    topic_keywords_: list[list[str]]
    names_: list[str]
    snippets_: list[str]
    title_: str
    columns_: tuple[str, str | None] | None

    def __init__(
        self,
        n_topics: int | None = None,
        *,
        language: str | Sequence[str] = "auto",
        embeddings: str | PathLike[str] | None = None,
        method: str = "svd",
        n_components: int | None = None,
        max_units: int | None = None,
        map: Map | None = None,
        min_df: int = 2,
        max_df: float = 0.4,
        max_words: int = 50_000,
        stop_words: Sequence[str] | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_topics = n_topics
        self.language = language
        self.embeddings = embeddings
        self.method = method
        self.n_components = n_components
        self.max_units = max_units
        self.map = map
        self.min_df = min_df
        self.max_df = max_df
        self.max_words = max_words
        self.stop_words = stop_words
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, *, vectors: Any = None, callbacks: Sequence[Callback] = ()) -> Self:
        """Index the texts, map them, and find their topics.

        Parameters
        ----------
        X : Documents or list of str
        y : ignored
        vectors : array-like of shape (texts, features), default=None
            A vector for each text, from any embedding model, to map the texts by. Keywords still come from the
            words. Unless `embeddings` names that model, new texts need their `vectors` too.
        callbacks : sequence of callable, default=()
            Each is shown a `Frame` as the map learns, and stops it by returning True.
        """
        self._check_parameters()
        texts = as_texts(X)
        rng = generator(self.random_state)
        self.index_, counts = WordIndex.of(texts, check_language(self.language))
        self.words_ = choose_words(self.index_, self.min_df, self.max_df, self.max_words, self.stop_words)
        self.word_map_ = None
        self.vectorizer_ = None
        self.embedding_ = None
        if vectors is not None:
            vectors = as_vectors(vectors, len(texts))
        elif self.embeddings is not None:
            vectors = embed(texts, self.embeddings)
        if vectors is None:
            self.vectorizer_ = self._fit_vectorizer(texts, counts, rng)
            vectors = self.vectorizer_.encode(counts)
        else:
            self.embedding_ = Embedding.of(vectors, self.embeddings)
        worded = int(np.count_nonzero(np.diff(counts.indptr)))
        self.map_ = self._new_map(worded, rng).fit(vectors, callbacks=callbacks)
        self.distances_ = self.map_.scan(vectors, distances=True).distances
        self.unit_topics_ = find_topics(self.map_, vectors, self.n_topics, rng)
        self.topic_keywords_ = self.keywords(self.unit_topics_, TOPIC_KEYWORDS)
        self._remember(X if isinstance(X, Documents) else Documents(), texts)
        return self

    def fit_predict(self, X: Any, y: Any = None, **options: Any) -> Array:
        """Fit, and return `labels_`."""
        return self.fit(X, **options).labels_

    def fit_transform(self, X: Any, y: Any = None, **options: Any) -> Array:
        """Fit, and return each text's place in the plane."""
        return self._places(self.fit_predict(X, **options))

    def encode(self, X: Any, vectors: Any = None) -> Array:
        """The vectors that the map sees, of shape (texts, features); NaN for a text with none of its words.

        Here and below, a map that was fitted on given `vectors` takes those of the new texts.
        """
        check_is_fitted(self)
        texts = as_texts(X)
        if self.embedding_:
            return self.embedding_.encode(texts, vectors)
        if vectors is not None or self.vectorizer_ is None:
            raise ValueError("This map was fitted on words, and takes no vectors.")
        return self.vectorizer_.encode(self.index_.count(texts))

    def document_vectors(self, documents: Array | slice = slice(None)) -> Array:
        """The vectors of the fitted `documents`, by default of all, without the need for their texts."""
        check_is_fitted(self)
        if self.vectorizer_:
            return self.vectorizer_.encode(self.index_.postings.tocsr()[:, documents].T.tocsr())
        assert self.embedding_
        return self.embedding_.vectors[documents].astype(np.float32)

    def predict(self, X: Any, vectors: Any = None) -> Array:
        """Each text's best-matching unit, of shape (texts,); -1 for one with none of the map's words."""
        vectors = self.encode(X, vectors)
        return self.map_.predict(vectors) if len(vectors) else np.empty(0, self.labels_.dtype)

    def predict_topics(self, X: Any, vectors: Any = None) -> Array:
        """The topic of each text, of shape (texts,); -1 for one with none of the map's words."""
        return self.topics_of(self.predict(X, vectors))

    def transform(self, X: Any, vectors: Any = None) -> Array:
        """Each text's place in the plane, of shape (texts, 2); NaN for one with none of the map's words."""
        return self._places(self.predict(X, vectors))

    def topics_of(self, units: Array) -> Array:
        """The topic of each of `units`; -1 stays -1."""
        return np.asarray(np.r_[self.unit_topics_, -1][units])

    def search(self, text: str, n: int = 10, *, vector: Any = None) -> Array:
        """The indices of the `n` documents that are most like `text`, best first; fewer if fewer are like it.

        A map of embeddings ranks by meaning and words alike. If it was fitted on given vectors, it needs the
        text's `vector` for that, and goes by the words alone without it.

        Raises
        ------
        ValueError
            If it goes by words, and no document holds any of them.
        """
        check_is_fitted(self)
        text = as_texts([text])[0]
        return self._rank(self.index_.query(text), self._meaning(text, vector), n)[0]

    def answer(self, text: str, n: int = 10, *, vector: Any = None) -> dict[str, Any]:
        """Search as `search` does, and tell all that a reader would be shown, in values that JSON can hold.

        Returns
        -------
        dict
            `unit`, `topic` and `topic_name` say where the text lands: -1, -1 and None if it has none of the
            map's words. `unknown` lists its words that no document holds. Each of `documents` has an `id` (its
            index), a `name`, a `text` (its snippet), a `unit` and a `score` from 0 to 1.
        """
        check_is_fitted(self)
        text = as_texts([text])[0]
        query = self.index_.query(text)
        meaning = self._meaning(text, vector)
        best, scores = self._rank(query, meaning, n)
        documents = [
            {"id": at, "name": self.names_[at], "text": self.snippets_[at], "unit": unit, "score": score}
            for at, unit, score in zip(
                best.tolist(), self.labels_[best].tolist(), scores.tolist(), strict=True
            )
        ]
        lacks_vector = self.embedding_ and meaning is None
        unit = self.labels_[best[:1]] if lacks_vector else self.predict([text], meaning)
        topic = self.topics_of(unit).item()
        place = {"unit": unit.item(), "topic": topic, "topic_name": [*self.topic_names_, None][topic]}
        return place | {"unknown": query.unknown, "documents": documents}

    def word_hits(self, word: str) -> Array:
        """How many documents of each unit hold a form of `word`, of shape (units,). With several, all of them."""
        check_is_fitted(self)
        word = as_texts([word])[0]
        query = self.index_.query(word)
        if skipped := unsought(word):
            message = f"Counted the documents with {query.terms}: {skipped} are too short to be words."
            warnings.warn(message, stacklevel=2)
        units = self.labels_[self.index_.holding(query)]
        return np.bincount(units[units >= 0], minlength=len(self.map_.hits_))

    def keywords(self, groups: Array | None = None, n: int = 5) -> list[list[str]]:
        """Up to `n` words that are frequent in a part of the map and rare elsewhere, for each part.

        Parameters
        ----------
        groups : array-like of shape (units,), default=None
            Each unit's part, from 0; -1 for none. With None each unit is a part.
        n : int, default=5
            The most words for each part.
        """
        usage = self.usage()
        check_count("n", n)
        groups = np.arange(len(usage.sizes)) if groups is None else np.asarray(groups)
        if groups.shape != usage.sizes.shape or groups.dtype.kind not in "iu":
            raise ValueError(f"groups must hold a whole number for each of the {len(usage.sizes)} units.")
        return usage.keywords(groups, n)

    def usage(self) -> Usage:
        """Where on the map each word is used. It answers many requests for keywords at the cost of one."""
        check_is_fitted(self)
        return Usage.of(self.index_, self.words_, self.labels_, len(self.map_.hits_))

    def to_html(self, path: str | PathLike[str], X: Any = None) -> None:
        """Write the map as one offline page. Given the fitted texts `X`, it shows more than their snippets."""
        somscape.reports.write_page(somscape.reports.documents_page(self, X), path)

    def export(self, folder: str | PathLike[str], documents: Documents) -> None:
        """Write report.html, documents.csv and model.somscape into `folder`, given the fitted `documents`."""
        somscape.reports.export_documents(self, folder, documents)

    def apply(self, X: Any, settings: Settings | None = None) -> Placed:
        """Place texts, or the documents of folders, zips or tables, which are read as by `read_documents`."""
        check_is_fitted(self)
        in_files = settings is not None or are_paths(X)
        documents = read_documents(X, settings, like=self.columns_) if in_files else Documents.of(X)
        units = self.predict(documents)
        return Placed(documents, units, self.topics_of(units), self.topic_names_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        return self.map_.get_feature_names_out()

    @property
    def languages_(self) -> tuple[str, ...]:
        return self.index_.languages

    @property
    def labels_(self) -> Array:
        return self.map_.labels_

    @property
    def topics_(self) -> Array:
        return self.topics_of(self.labels_)

    @property
    def n_topics_(self) -> int:
        return len(self.topic_keywords_)

    @property
    def topic_names_(self) -> list[str]:
        return [", ".join(words[:3]) or f"topic {topic}" for topic, words in enumerate(self.topic_keywords_)]

    def _check_parameters(self) -> None:
        check_choice("method", self.method, METHODS)
        check_count("n_topics", self.n_topics, optional=True)
        check_count("n_components", self.n_components, optional=True)
        check_count("max_units", self.max_units, 4, optional=True)
        check_count("min_df", self.min_df)
        check_number("max_df", self.max_df, 0, 1)
        check_count("max_words", self.max_words)
        if isinstance(self.stop_words, str):
            raise ValueError(f"stop_words must be a list of words, not {self.stop_words!r}.")
        if not isinstance(self.embeddings, str | PathLike | None) or self.embeddings == "":
            raise ValueError("embeddings must name a model or a folder. Give vectors to fit(X, vectors=...).")
        if not isinstance(self.map, Map | None):
            raise ValueError(f"map must be a map such as SOM(), not {self.map!r}.")

    def _fit_vectorizer(
        self, texts: list[str], counts: sparse.csr_array, rng: np.random.Generator
    ) -> vectorizer.Vectorizer:
        words = self.words_
        idf = self.index_.idf[words]
        matrix: Any
        if self.method == "categories":
            self.word_map_ = map_words(texts, self.index_, words, MOST_CATEGORIES, rng)
            matrix = vectorizer.category_matrix(self.word_map_)
        elif self.method == "random":
            matrix = vectorizer.random_matrix(len(words), self.n_components or COMPONENTS["random"], rng)
        else:
            matrix = vectorizer.svd_matrix(counts, words, idf, self.n_components or COMPONENTS["svd"], rng)
        return vectorizer.Vectorizer(words, idf, matrix)

    def _places(self, units: Array) -> Array:
        return np.asarray(np.vstack([self.map_.positions_, [np.nan, np.nan]])[units])

    def _meaning(self, text: str, vector: Any) -> Array | None:
        """A query's vector, of shape (1, features), if the map has embeddings and there is one to be had."""
        if vector is not None:
            return self.encode([text], np.reshape(vector, (1, -1)))
        return self.encode([text]) if self.embedding_ and self.embedding_.model else None

    def _rank(self, query: Query, meaning: Array | None, n: int) -> tuple[Array, Array]:
        """The best documents and their scores. Meaning alone would miss a rare name, which the words find."""
        check_count("n", n)
        if self.embedding_ and meaning is not None:
            scores = (self.embedding_.cosines(meaning[0]).clip(0, 1) + self.index_.coverage(query)) / 2
        else:
            scores = self.index_.cosines(query)
        if not len(alike := np.flatnonzero(scores)):
            if query.terms:
                raise ValueError("No document holds any word of the query.")
            raise ValueError("The query has no word of two or more letters.")
        best = alike[np.argsort(-scores[alike], kind="stable")[:n]]
        return best, scores[best]

    def _new_map(self, n_documents: int, rng: np.random.Generator) -> Map:
        if self.map is not None:
            unfitted: Map = clone(self.map)
            return unfitted
        shape = lattice_for(self.max_units or min(8 * n_documents**0.5, n_documents / 2, MOST_UNITS))
        return SOM(shape, radius=(None, LAST_RADIUS), shortcut=True, random_state=int(rng.integers(2**31)))

    def _remember(self, documents: Documents, texts: list[str]) -> None:
        self.names_ = list(documents.names) or [f"document {number}" for number in range(len(texts))]
        self.snippets_ = [snippet(text, SNIPPET) for text in texts]
        self.title_ = documents.title
        self.columns_ = documents.columns

    def _check_loaded(self) -> None:
        if not hasattr(self, "map_"):
            return
        n_words, n_documents = self.index_.postings.shape
        check_array("unit_topics_", self.unit_topics_, (None,), np.signedinteger)
        check_indices("unit_topics_", self.unit_topics_, self.map_.hits_.shape, self.n_topics_)
        for words in (self.words_, *(part.words for part in (self.vectorizer_, self.word_map_) if part)):
            check_indices("words", words, (None,), n_words)
        if self.embedding_:
            check_array(
                "vectors", self.embedding_.vectors, (n_documents, self.map_.n_features_in_), np.floating
            )
        if (self.embedding_ is None) == (self.vectorizer_ is None):
            raise ValueError("it needs either word weights or embeddings")
        if {len(self.labels_), len(self.distances_), len(self.names_), len(self.snippets_)} != {n_documents}:
            raise ValueError("its parts disagree on the number of documents")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "map_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
