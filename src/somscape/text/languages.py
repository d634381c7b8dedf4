"""What depends on a collection's language: telling it, its stop words, and the dictionary form of a word."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import stopwordsiso
from simplemma import Lemmatizer, is_known
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from somscape.arrays import Array
from somscape.text.stop_lists import MISSED, NOUNS
from somscape.text.words import tokenize

DICTIONARY_CODES = {"no": "nb", "hr": "hbs"}  # Where the two libraries name a language differently
TELLING_WORDS = 2000
CHECKED_WORDS = 200
LEAST_SHARE = 0.05  # Stop words are 25% to 50% of running text, and 10% of headlines.
CLOSE_SHARE = 0.7  # Related languages share many stop words.
LEAST_WORDS = 3  # Any one short word is a stop word somewhere.
LEAST_FURTHER_WORDS = 8


def check_language(language: Any) -> tuple[str, ...]:
    """The codes that a user gave, as one code, a list, or "auto" for none."""
    if isinstance(language, str):
        language = [] if language == "auto" else language.replace(",", " ").split()
    known = stopwordsiso.langs() | {code for code in SUPPORTED_LANGUAGES if len(code) == 2}
    if not isinstance(language, list | tuple) or not all(str(code) in known for code in language):
        raise ValueError(f"language must be auto, or among {', '.join(sorted(known))}; not {language!r}.")
    return tuple(language)


def detect_languages(words: pl.Series, uses: Array) -> tuple[str, ...]:
    """The languages whose stop words account for much of the text, the main one first.

    Examples
    --------
    >>> detect_languages(pl.Series(["der", "hund", "und", "nicht"]), np.array([3, 1, 2, 1]))
    ('de',)
    """
    commonest = np.argsort(-uses, kind="stable")[:TELLING_WORDS]
    shares = dict(zip(words.gather(commonest), (uses[commonest] / max(uses.sum(), 1)).tolist(), strict=True))
    found: list[str] = []
    while code := _likeliest(shares, LEAST_FURTHER_WORDS if found else LEAST_WORDS):
        found.append(code)
        shares = {word: share for word, share in shares.items() if word not in _listed(code)}
    return tuple(found)


def _likeliest(shares: dict[str, float], least_words: int) -> str | None:
    """Stop words narrow the choice at once. Dictionaries are slow to load, so they only settle a close one."""
    held = {code: _listed(code) & shares.keys() for code in sorted(stopwordsiso.langs())}
    scores = {
        code: sum(shares[word] for word in sorted(words))
        for code, words in held.items()
        if len(words) >= least_words
    }
    least = max(LEAST_SHARE, CLOSE_SHARE * max(scores.values(), default=0))
    close = [code for code in sorted(scores, key=lambda code: -scores[code])[:3] if scores[code] >= least]
    if len(close) < 2 or not _dictionaries(close[:1]):
        return close[0] if close else None
    return max(close, key=lambda code: _known_words(list(shares)[:CHECKED_WORDS], code))


def _known_words(words: list[str], code: str) -> int:
    return sum(is_known(word, dictionary) for dictionary in _dictionaries([code]) for word in words)


def _dictionaries(languages: Sequence[str]) -> tuple[str, ...]:
    codes = (DICTIONARY_CODES.get(code, code) for code in languages)
    return tuple(code for code in codes if code in SUPPORTED_LANGUAGES)


@cache
def _listed(code: str) -> frozenset[str]:
    """For English, stopwordsiso also lists every country code and many nouns."""
    return frozenset(ENGLISH_STOP_WORDS if code == "en" else stopwordsiso.stopwords(code))


def stop_words(code: str) -> list[str]:
    """A language's stop words, spelled as `tokenize` spells them."""
    return tokenize(
        [word for word in _listed(code) if " " not in word] + [MISSED.get(code, "")]
    ).vocabulary.words.to_list()


def listed_nouns(languages: Sequence[str]) -> list[str]:
    """The words that stay on the map, although the lists of stop words hold a form of them."""
    return [word for code in languages for word in NOUNS.get(code, "").split()]


def lemmas(words: pl.Series, languages: Sequence[str]) -> pl.Series:
    """Each word's dictionary form, in lower case. A word that no dictionary has is its own.

    Examples
    --------
    >>> lemmas(pl.Series(["vlády", "r2d2"]), ["cs"]).to_list()
    ['vláda', 'r2d2']
    """
    if not (codes := _dictionaries(languages)):
        return words
    lemmatize = Lemmatizer(cache_max_size=0).lemmatize
    spell = str.capitalize if codes[0] == "de" else str  # Or Buch and Krieg would be taken for verbs.
    found = pl.Series(
        [lemmatize(spell(word), codes) if word.isalpha() else word for word in words], dtype=pl.String
    )
    return found.str.to_lowercase().zip_with(found.str.contains(r"^[\p{L}\p{M}]{2,}$"), words)
