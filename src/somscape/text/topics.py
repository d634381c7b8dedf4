"""Dividing a document map into topics."""

import numpy as np
from sklearn.metrics import pairwise_distances, silhouette_score

from somscape.arrays import Array
from somscape.maps import Map
from somscape.segments import group_units

MOST_TOPICS = 10
SILHOUETTE_DOCUMENTS = 1000


def find_topics(fitted: Map, vectors: Array, n_topics: int | None, rng: np.random.Generator) -> Array:
    """Each unit's topic, from 0, largest first. Without `n_topics`, the count with the best silhouette."""
    most = int(np.count_nonzero(fitted.hits_))
    if n_topics is not None and n_topics > most:
        raise ValueError(f"{n_topics} topics were asked for, but the documents fill only {most} units.")
    if n_topics is not None or most < 3:
        return group_units(fitted, n_topics or most)
    sample = rng.permutation(np.flatnonzero(fitted.labels_ >= 0))[:SILHOUETTE_DOCUMENTS]
    distances = pairwise_distances(vectors[sample])
    units = fitted.labels_[sample]
    partitions = (group_units(fitted, count) for count in range(2, min(most, MOST_TOPICS) + 1))
    return max(partitions, key=lambda topics: _silhouette(distances, topics[units]))


def _silhouette(distances: Array, labels: Array) -> float:
    if not 1 < len(np.unique(labels)) < len(labels):
        return -1.0
    return float(silhouette_score(distances, labels, metric="precomputed"))
