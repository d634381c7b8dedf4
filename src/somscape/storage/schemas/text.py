"""What a model file holds of the classes in `somscape.text`."""

from somscape.storage.schemas.schema import Schema

SCHEMAS = [
    Schema("document-vectorizer", "text:Vectorizer", "words idf matrix"),
    Schema("embedding", "text:Embedding", "vectors model fingerprint"),
    Schema("sparse-rows", "text:SparseRows", "values columns starts width"),
    Schema("vocabulary", "text:Vocabulary", "joined"),
    Schema(
        "websom",
        "text:WEBSOM",
        "n_topics language embeddings method n_components max_units map min_df max_df max_words stop_words"
        " random_state",
        fitted="index_ word_map_ encoder_=vectorizer_ map_ distances_ unit_topics_ topic_keywords_ names_"
        " snippets_ title_ columns_ words_ embedding_",
    ),
    Schema("word-index", "text:WordIndex", "vocabulary postings idf lengths forms"),
    Schema("word-forms", "text:WordForms", "languages forms words"),
    Schema("word-map", "text:WordMap", "map words"),
]
