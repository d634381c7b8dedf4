"""The page of a document map, as `web/src/documents/report.ts` describes it."""

import json
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from somscape.arrays import Array
from somscape.explorer.page import render_page
from somscape.explorer.payload import describe, tiling_payload
from somscape.explorer.tiling import Tiling
from somscape.segments import group_units
from somscape.tables.forking import refuse_after_fork
from somscape.text import WEBSOM, Documents, WordMap
from somscape.text.categories import map_words
from somscape.text.documents import as_texts, excerpt
from somscape.text.index import membership
from somscape.text.selection import choose_words

LISTED = 10_000
TEXT_CHARACTERS = 30_000_000
UNITS_PER_REGION = 10
MOST_REGIONS = 48
UNIT_KEYWORDS = 6
BROWSED_WORDS = 2_400
BROWSED_CATEGORIES = 168
FEWEST_BROWSED_WORDS = 24


def documents_page(websom: WEBSOM, X: Any = None) -> str:
    """The report of a fitted `WEBSOM`, as HTML. See `documents_payload`.

    Examples
    --------
    >>> page = documents_page(WEBSOM().fit(["cats chase mice", "stocks fell"]))
    """
    check_is_fitted(websom)
    refuse_after_fork()
    payload = documents_payload(websom, X)
    summary = [f"{topic['name']}: {topic['size']:,} documents" for topic in payload["topics"]]
    return render_page("documents", websom.title_, payload, summary=summary)


def documents_payload(websom: WEBSOM, X: Any = None) -> dict[str, Any]:
    """What the page shows.

    Parameters
    ----------
    websom : WEBSOM
    X : Documents or list of str, optional
        The texts that it was fitted on. Without them the page holds only their snippets, and has a map of
        words only if the model has one.
    """
    texts = websom.snippets_ if X is None else as_texts(X)
    if len(texts) != len(websom.labels_):
        raise ValueError(
            f"The map was made from {len(websom.labels_):,} texts, but {len(texts):,} were given."
        )
    listed = _most_typical(websom.labels_, websom.distances_)
    shown = _excerpts([texts[at] for at in listed])
    word_map = websom.word_map_ or (None if X is None else _common_word_map(websom, texts))
    return {
        "title": websom.title_,
        "model": describe(websom.map_),
        "n_documents": len(texts),
        "notes": X.notes(websom.labels_) if isinstance(X, Documents) else [],
        **_map(websom),
        "documents": {
            "ids": listed,
            "units": websom.labels_[listed],
            "names": _strings([websom.names_[at] for at in listed]),
            "texts": _strings(shown),
            "cut": np.array(
                [
                    text != texts[at] or (X is None and text.endswith("…"))
                    for at, text in zip(listed, shown, strict=True)
                ],
                np.uint8,
            ),
            "by_topic": _by_distance_to_topic(websom, listed),
        },
        "index": _index(websom, listed),
        "word_map": word_map and _word_map(word_map, websom.index_.document_counts),
    }


def _map(websom: WEBSOM) -> dict[str, Any]:
    """The cells, and keywords at three levels: topics, regions and units."""
    fitted = websom.map_
    usage = websom.usage()
    tiling = Tiling.of(websom.map_.geometry_)
    n_regions = min(1 + int(np.count_nonzero(fitted.hits_)) // UNITS_PER_REGION, MOST_REGIONS)
    regions = group_units(fitted, n_regions, "ward", neighbors_only=True)
    sizes = np.bincount(websom.unit_topics_, usage.sizes).astype(int)
    topics = zip(
        websom.topic_names_, websom.topic_keywords_, sizes, tiling.anchors(websom.unit_topics_), strict=True
    )
    return {
        "tiling": tiling_payload(tiling),
        "hits": usage.sizes,
        "distances": fitted.u_matrix(),
        "unit_topics": websom.unit_topics_,
        "unit_keywords": usage.keywords(np.arange(len(usage.sizes)), UNIT_KEYWORDS),
        "topics": [dict(zip(("name", "keywords", "size", "anchor"), topic, strict=True)) for topic in topics],
        "regions": {"anchors": tiling.anchors(regions), "keywords": usage.keywords(regions, 2)},
    }


def _most_typical(units: Array, distances: Array) -> Array:
    """Up to `LISTED` documents, the same share of every unit, those nearest to their unit first."""
    order = np.lexsort((distances, units))
    first, last = (np.searchsorted(units[order], units[order], side) for side in ("left", "right"))
    rank = (np.arange(len(order)) - first) / (last - first)
    chosen = order[np.argsort(rank, kind="stable")[:LISTED]]
    return chosen[np.argsort(distances[chosen], kind="stable")]


def _by_distance_to_topic(websom: WEBSOM, listed: Array) -> Array:
    """The order of the listed documents by their distance to the mean of their topic's."""
    topics = websom.topics_[listed]
    vectors = websom.document_vectors(listed)
    members = membership(topics, websom.n_topics_).T
    centers = members @ vectors / np.maximum(members.sum(axis=1), 1)[:, None]
    return np.argsort(np.linalg.norm(vectors - centers[topics], axis=1), kind="stable")


def _excerpts(texts: list[str]) -> list[str]:
    """The texts, with the longest cut back until all fit in the page."""
    lengths = np.sort([len(text) for text in texts])
    allowed = (TEXT_CHARACTERS - np.r_[0, np.cumsum(lengths)[:-1]]) // np.arange(len(texts), 0, -1)
    return [excerpt(text, int(allowed.max())) for text in texts]


def _index(websom: WEBSOM, listed: Array) -> dict[str, Any]:
    """Which listed documents hold each word; and, if some are not listed, how many of each unit's do."""
    index = websom.index_
    n_units = len(websom.map_.hits_)
    partial = len(listed) < len(websom.labels_)
    return {
        "words": _strings(index.vocabulary.words.to_list()),
        "forms": index.forms
        and {
            "forms": _strings(index.forms.forms.words.to_list()),
            "words": index.forms.words,
            "function_words": index.forms.function_words,
        },
        "documents": _lists(index.postings.tocsr()[:, listed]),
        "units": _lists(index.sum_by_unit(np.ones(256, np.int32), websom.labels_, n_units))
        if partial
        else None,
    }


def _lists(matrix: sparse.csr_array) -> dict[str, Array]:
    """Sparse rows, with each column given as the step from the one before, which packs far smaller."""
    matrix = matrix.tocsc().tocsr()
    firsts = matrix.indptr[:-1][np.diff(matrix.indptr) > 0]
    steps = np.diff(matrix.indices, prepend=np.int32(0))
    steps[firsts] = matrix.indices[firsts]
    return {"starts": matrix.indptr, "steps": steps, "values": matrix.data}


def _strings(texts: list[str]) -> Array:
    """Texts as the bytes of their JSON, so that they are compressed like any array."""
    return np.frombuffer(json.dumps(texts, ensure_ascii=False).encode(errors="replace"), np.uint8)


def _common_word_map(websom: WEBSOM, texts: list[str]) -> WordMap | None:
    words = choose_words(websom.index_, 2, 1.0, BROWSED_WORDS, [])
    if len(words) < FEWEST_BROWSED_WORDS:
        return None
    return map_words(texts, websom.index_, words, BROWSED_CATEGORIES, np.random.default_rng(0))


def _word_map(word_map: WordMap, document_counts: Array) -> dict[str, Any]:
    order = np.argsort(-document_counts[word_map.words], kind="stable")
    tiling = tiling_payload(Tiling.of(word_map.map.geometry_))
    return {"tiling": tiling, "words": word_map.words[order], "units": word_map.map.labels_[order]}
