"""From format 1: the classes of its package `text`."""

from somscape.storage.nodes import Node, State, Upgrade


def _websom(state: State) -> Node:
    if "encoder_" in state:
        state |= {"words_": state["encoder_"].state["words"], "embedding_": None}
    return Node("websom", state | {"language": "auto", "embeddings": None})


UPGRADES: dict[str, Upgrade] = {
    "text.Encoder": "document-vectorizer",
    "text.SparseRows": "sparse-rows",
    "text.Vocabulary": "vocabulary",
    "text.WEBSOM": _websom,
    "text.WordIndex": lambda state: Node("word-index", state | {"forms": None}),
    "text.WordMap": "word-map",
}
