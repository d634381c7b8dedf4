"""Maps of document collections."""

from somscape.text.categories import WordMap
from somscape.text.documents import Documents, Entry
from somscape.text.embedding import Embedding, embed
from somscape.text.forms import WordForms
from somscape.text.index import WordIndex
from somscape.text.placed import Placed
from somscape.text.reading import read_documents
from somscape.text.sparse import SparseRows
from somscape.text.vectorizer import Vectorizer
from somscape.text.websom import WEBSOM
from somscape.text.words import Vocabulary

__all__ = [
    "WEBSOM",
    "Documents",
    "Embedding",
    "Entry",
    "Placed",
    "SparseRows",
    "Vectorizer",
    "Vocabulary",
    "WordForms",
    "WordIndex",
    "WordMap",
    "embed",
    "read_documents",
]
