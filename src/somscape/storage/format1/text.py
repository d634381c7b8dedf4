"""From format 1: the classes of its package `text`."""

from somscape.storage.nodes import Upgrade

UPGRADES: dict[str, Upgrade] = {
    "text.Encoder": "document-vectorizer",
    "text.SparseRows": "sparse-rows",
    "text.Vocabulary": "vocabulary",
    "text.WEBSOM": "websom",
    "text.WordIndex": "word-index",
    "text.WordMap": "word-map",
}
