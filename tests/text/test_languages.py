import numpy as np
import polars as pl
import pytest
from made_texts import collection

from somscape import WEBSOM, load
from somscape.text import languages, unspaced
from somscape.text.stop_lists import NOUNS

# Each language's function words, and then two subjects, whose nouns come in several forms.
SPEECH = {
    "ru": (
        "если когда чтобы который которые никогда ибо всякий потому только было его",
        "война войны войну солдат солдаты солдатам армия армии",
        "деньги денег деньгами банк банка банке налог налоги",
    ),
    "cs": (
        "když který kteří nějaký takový nikdy kdyby protože jsou bylo také sám",
        "vláda vlády vládou ministr ministra ministři volby voleb",
        "pračka pračky pračkou oprava opravy servis servisu",
    ),
    "de": (
        "wenn weil nicht obwohl niemals werden wurde einer diese sondern auch oft",
        "Krieg Kriege Krieges Soldat Soldaten Armee Armeen",
        "Buch Bücher Büchern Verlag Verlage Leser Lesern",
    ),
    "fr": (
        "lorsqu'il dans pour avec jamais pourtant sont était cette leurs mais qu'elle",
        "cheval chevaux course courses cavalier cavaliers",
        "journal journaux article articles lecteur lecteurs",
    ),
}


def speech(code):
    rng = np.random.default_rng(0)
    little, *subjects = (words.split() for words in SPEECH[code])
    # Each subject favors its own function words, as real ones do.
    return [
        " ".join([*rng.choice(little[at % 2 :: 2], 3), *rng.choice(subjects[at % 2], 3)]) for at in range(80)
    ]


@pytest.mark.parametrize("code", SPEECH)
def test_topics_are_named_by_one_form_of_each_noun_and_no_function_word(code):
    websom = WEBSOM(2).fit(speech(code))
    assert websom.languages_ == (code,)
    for number, nouns in enumerate(SPEECH[code][1:]):
        keywords = websom.topic_keywords_[websom.topics_[number]]
        assert len(keywords) == 3
        assert set(keywords) <= set(nouns.lower().split())


def test_a_mixed_collection_loses_the_function_words_of_both_languages():
    websom = WEBSOM(4).fit(speech("de") + speech("ru"))
    assert set(websom.languages_) == {"de", "ru"}
    assert (websom.predict(["obwohl weil", "если когда"]) == -1).all()


@pytest.mark.parametrize("code", NOUNS)
def test_a_noun_that_is_kept_brings_no_verb_of_grammar_along(code):
    auxiliaries = {"be", "estar", "ser", "être", "avoir", "essere", "sein", "быть", "být"} - set(
        NOUNS[code].split()
    )
    assert not auxiliaries & set(languages.lemmas(pl.Series(NOUNS[code].split()), [code]))


@pytest.fixture(scope="module")
def czech(tmp_path_factory):
    extra = ["Pád vlády", "Oprava pračky", "rozbita pracka", "Nový byt", "Musí být klid", "Město Plzeň"]
    path = tmp_path_factory.mktemp("czech") / "model.somscape"
    WEBSOM().fit(extra + collection(30, "czech")[0]).save(path)
    return load(path)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("vláda", {0}),
        ("vládami", {0}),
        ("vlada", {0}),
        ("pracka", {1, 2}),
        ("pračka", {1}),
        ("byt", {3}),
        ("PLZEN", {5}),
    ],
)
def test_search_finds_other_forms_and_words_typed_without_accents(czech, query, found):
    assert set(czech.search(query).tolist()) == found
    assert czech.answer(query)["unknown"] == []


def test_a_new_form_places_a_text(czech):
    assert czech.predict(["trenérům brankářů"]) == czech.predict(["trenér brankář"]) >= 0


def test_abbreviations_with_an_ampersand_are_words_and_a_dropped_part_is_told():
    texts = ["goal AT&T", "goal at the radio", "goal R&B Radio 1", *collection(30)[0]]
    websom = WEBSOM().fit(texts)
    assert [websom.word_hits(word).sum() for word in ("AT&T", "r&b")] == [1, 1]
    with pytest.warns(UserWarning, match=r"\['1'\] are too short"):
        assert websom.word_hits("Radio 1").sum() == 2


UNSPACED = {
    "zh": (["我们喜欢足球比赛", "足球比赛很精彩", "银行提高了利率", "中央银行的利率很高"], "利率"),
    "ja": (
        ["サッカーの試合が好きです", "サッカーの試合を見ました", "銀行が金利を上げた", "銀行の金利は高い"],
        "金利",
    ),
}


@pytest.mark.parametrize("code", UNSPACED)
def test_chinese_and_japanese_are_cut_into_words(code):
    texts, word = UNSPACED[code]
    websom = WEBSOM(2).fit(texts)
    assert websom.languages_ == (code,)
    assert websom.topics_[0] == websom.topics_[1] != websom.topics_[2] == websom.topics_[3]
    assert word in websom.topic_keywords_[websom.topics_[2]]
    assert set(websom.search(word).tolist()) == {2, 3}


def test_without_the_extra_they_are_refused_by_name(monkeypatch):
    monkeypatch.setattr(unspaced, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match=r"Japanese.*somscape\[cjk\]"):
        WEBSOM().fit(UNSPACED["ja"][0])
    assert WEBSOM().fit([*collection(30)[0], "the coach 王伟"]).languages_ == ("en",)
