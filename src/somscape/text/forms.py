"""The forms of a word, such as vláda, vlády and vládou, joined into one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from somscape.arrays import Array
from somscape.storage import check_indices
from somscape.storage.serialization import Record
from somscape.text.languages import lemmas, listed_nouns, stop_words
from somscape.text.words import Vocabulary, without_accents

LEAST_LEMMA_SHARE = 0.05  # Under it, the usual form is likely a name: United, not unite.


@dataclass(eq=False)
class WordForms(Record):
    """Which word each form belongs to.

    Attributes
    ----------
    languages : tuple of str
        ISO 639-1 codes, the main language first.
    forms : Vocabulary
        The forms that the collection holds, and their dictionary forms.
    words : ndarray of shape (forms,)
        The number of each form's word.
    """

    languages: tuple[str, ...]
    forms: Vocabulary
    words: Array
    _unsaved = ("function_words", "_accented")

    @classmethod
    def of(cls, held: Vocabulary, uses: Array, languages: tuple[str, ...]) -> tuple["WordForms", Vocabulary]:
        """Join the forms that a collection holds, given how often it uses each. Also return the words."""
        found = lemmas(held.words, languages)
        forms = Vocabulary.of(pl.concat([held.words, found]))
        own = forms.numbers(held.words)
        lemma = forms.numbers(found)
        links = sparse.coo_array((np.ones(len(own)), (own, lemma)), (len(forms),) * 2)
        groups = connected_components(links, directed=False)[1]
        preference = np.zeros(len(forms))
        preference[own] = np.where(own == lemma, uses / LEAST_LEMMA_SHARE, uses)
        best_first = np.argsort(-preference, kind="stable")
        names = forms.words.gather(best_first[np.unique(groups[best_first], return_index=True)[1]])
        vocabulary = Vocabulary.of(names)
        return cls(languages, forms, vocabulary.numbers(names)[groups]), vocabulary

    def exact(self, forms: pl.Series) -> Array:
        """The word of each form that is in the table; -1 for any other."""
        return np.append(self.words, np.int32(-1))[self.forms.numbers(forms)]

    def numbers(self, forms: pl.Series) -> Array:
        """The word of each form. A new form is looked up by its dictionary form, and then without accents."""
        words = self.exact(forms)
        if len(new := np.flatnonzero(words < 0)):
            spellings = [forms.gather(new), lemmas(forms.gather(new), self.languages)]
            plain = [without_accents(each) for each in spellings]
            tries = [*map(self.exact, spellings[1:]), *map(self._by_plain, plain), *map(self.exact, plain)]
            words[new] = np.select([found >= 0 for found in tries], tries, -1)
        return words

    def sought(self, forms: pl.Series) -> list[list[int]]:
        """The words that each form of a query stands for. One with no accents also stands for those with them."""
        return [
            sorted({word, *self._accented.get(form, ())} - {-1})
            for form, word in zip(forms, self.numbers(forms).tolist(), strict=True)
        ]

    @cached_property
    def function_words(self) -> Array:
        """The words that have a form among the languages' stop words."""
        listed = [word for code in self.languages for word in stop_words(code)]
        nouns = listed_nouns(self.languages)
        stops, kept = (self.exact(pl.Series(forms, dtype=pl.String)) for forms in (listed, nouns))
        return np.setdiff1d(stops[stops >= 0], kept)

    def _by_plain(self, forms: pl.Series) -> Array:
        return np.array([self._accented.get(form, [-1])[0] for form in forms], np.int32)

    @cached_property
    def _accented(self) -> dict[str, list[int]]:
        """The words with accents, by their plain spelling. Function words stay out, or byt would find být."""
        plain = without_accents(self.forms.words)
        chosen = (plain != self.forms.words).to_numpy() & ~np.isin(self.words, self.function_words)
        words: dict[str, list[int]] = {}
        for form, word in zip(plain.filter(chosen), self.words[chosen].tolist(), strict=True):
            words.setdefault(form, []).append(word)
        return words

    def _check_loaded(self) -> None:
        check_indices("words", self.words, (len(self.forms),), 2**31)
