import json

import numpy as np
import pytest
from browsing import downloaded, settle
from explored import spots, unit_colors
from made_texts import collection
from playwright.sync_api import expect

from somscape import WEBSOM
from somscape.reports import documents_page
from somscape.reports.pages import documents
from somscape.text import Documents

TEXTS = collection(300, "czech")[0]


@pytest.fixture(scope="module")
def websom():
    return WEBSOM(3).fit(TEXTS)


@pytest.fixture(scope="module")
def html(websom):
    return documents_page(websom, TEXTS)


def click_unit(page, name, fitted, unit):
    view = page.get_by_test_id(name)
    view.scroll_into_view_if_needed()
    page.mouse.click(*spots(view, fitted.geometry_)[unit])


def listed(page):
    return {int(item.get_attribute("data-id")) for item in page.get_by_test_id("document").all()}


def labels(page):
    return page.get_by_test_id("document-map").get_by_test_id("labels").locator("text").all_text_contents()


def test_a_unit_lists_its_documents_and_one_can_be_read(browse, websom, html):
    page, unit = browse(html), websom.labels_[0]
    click_unit(page, "document-map", websom.map_, unit)
    assert listed(page) == set(np.flatnonzero(websom.labels_ == unit))
    page.locator("[data-id='0']").click()
    expect(page.get_by_test_id("text")).to_have_text(TEXTS[0].removeprefix("Note\n"))
    page.get_by_test_id("reader").get_by_test_id("close").click()
    expect(page.locator("[data-id='0']")).to_be_focused()

    click_unit(page, "document-map", websom.map_, websom.map_.hits_.argmin())
    expect(page.get_by_test_id("shelf-title")).to_contain_text("0 documents")


def test_a_topic_lists_its_documents_a_page_at_a_time(browse, websom, html):
    page = browse(html)
    page.get_by_test_id("topic").nth(1).click()
    expect(page.get_by_test_id("shelf-title")).to_contain_text("100 documents")
    while page.get_by_test_id("more").is_visible():
        page.get_by_test_id("more").click()
    assert listed(page) == set(np.flatnonzero(websom.topics_ == 1))
    assert websom.topic_names_[1] in downloaded(page, "map-svg").decode()


def test_labels_get_finer_with_zoom(browse, websom, html):
    page = browse(html)
    assert set(websom.topic_names_) <= set(labels(page))
    for _ in range(3):
        page.get_by_test_id("zoom-in").first.click()
    settle(page)
    assert labels(page) and set(labels(page)) <= {", ".join(words) for words in websom.keywords(n=2)}


@pytest.mark.parametrize("most_listed", [10_000, 150])
def test_a_keyword_lights_the_units_that_hold_it(browse, websom, monkeypatch, most_listed):
    monkeypatch.setattr(documents, "LISTED", most_listed)
    page, hits = browse(documents_page(websom, TEXTS)), websom.word_hits("těsto")
    page.get_by_test_id("keyword").fill("TĚSTO")
    expect(page.get_by_test_id("shelf-title")).to_have_text(f"{hits.sum()} documents with “TĚSTO”")
    assert all("těsto" in TEXTS[at] for at in listed(page))
    assert set(page.locator("mark").all_text_contents()) == {"těsto"}
    assert page.get_by_test_id("remark").count() == (most_listed < len(TEXTS))
    page.get_by_test_id("document-map").get_by_test_id("labels").evaluate("labels => labels.remove()")
    colors = unit_colors(page, page.get_by_test_id("document-map"), websom.map_.geometry_)
    assert np.array_equal([np.ptp(list(bytes.fromhex(color[1:]))) > 40 for color in colors], hits > 0)


def test_several_words_beginnings_and_unknown_words(browse, websom, html):
    page = browse(html)
    for query, count in [
        ("mouka cukr", websom.word_hits("mouka cukr").sum()),
        ("brank", websom.word_hits("brankář").sum()),
        ("ref29", 1),
        ("ref29*", 11),
        ("žirafa", 0),
    ]:
        page.get_by_test_id("keyword").fill(query)
        assert page.get_by_test_id("shelf-title").text_content().startswith(f"{count} document")
    expect(page.get_by_test_id("remark")).to_have_text("No document holds “žirafa”.")


PHRASES = ["AT&T buys Radio 1", "at the radio, 1 of them", "R&B on Radio 10", "C++ or C", "pračky a vlády"]


def test_a_keyword_finds_just_what_the_title_says(browse):
    texts = [*TEXTS[:30], *(f"mouka {phrase}" for phrase in PHRASES)]
    page = browse(documents_page(WEBSOM(3).fit(texts), texts))
    for query, title, marks in [
        ("AT&T", "1 document with “AT&T”", ["AT&T"]),
        ("r&b", "1 document with “r&b”", ["R&B"]),
        ("Radio 1", "1 document with the phrase “Radio 1”", ["Radio 1"]),
        ("C++", "1 document with the phrase “C++”", ["C++"]),
        ('"the radio"', "1 document with the phrase “the radio”", ["the radio"]),
        ("vláda", "1 document with “vláda”", ["vlády"]),
        ("pracka vlad", "1 document with “pracka” and “vlad…”", ["pračky", "vlády"]),
    ]:
        page.get_by_test_id("keyword").fill(query)
        expect(page.get_by_test_id("shelf-title")).to_have_text(title)
        assert page.locator("mark").all_text_contents() == marks


def test_words_are_found_and_marked_in_writing_without_spaces(browse):
    texts = ["我喜欢足球比赛", "足球比赛很精彩", "银行提高了利率", "中央银行的利率"]
    page = browse(documents_page(WEBSOM().fit(texts), texts))
    page.get_by_test_id("keyword").fill("银行利率")
    expect(page.get_by_test_id("shelf-title")).to_have_text("2 documents with “银行” and “利率”")
    assert page.locator("mark").all_text_contents() == ["银行", "利率"] * 2


@pytest.mark.parametrize("room", [10**6, 30_000])
def test_a_late_match_is_shown_or_said_to_be_left_out(browse, monkeypatch, room):
    monkeypatch.setattr(documents, "TEXT_CHARACTERS", room)
    texts = [*TEXTS[:30], "začátek " + "mouka cukr " * 5000 + "žirafa " + "máslo " * 5000]
    page = browse(documents_page(WEBSOM(3).fit(texts), texts))
    page.get_by_test_id("keyword").fill("žirafa")
    page.get_by_test_id("document").click()
    reader = page.get_by_test_id("reader")
    if room < len(texts[-1]):
        expect(reader.get_by_test_id("unseen-match")).to_be_visible()
    else:
        expect(reader.locator("mark")).to_be_in_viewport()
        while reader.get_by_test_id("earlier").is_visible():
            reader.get_by_test_id("earlier").click()
        expect(reader.get_by_test_id("text")).to_contain_text("začátek")
    page.keyboard.press("Escape")
    expect(reader).to_be_hidden()


def test_a_picked_topic_starts_at_its_center_and_stays_in_view(browse, websom, html):
    page = browse(html)
    page.get_by_test_id("topic").nth(2).click()
    members = np.flatnonzero(websom.topics_ == 2)
    vectors = websom.encode(TEXTS)[members]
    nearest = members[np.linalg.norm(vectors - vectors.mean(axis=0), axis=1).argmin()]
    expect(page.get_by_test_id("document").first).to_have_attribute("data-id", str(nearest))
    for _ in range(5):
        page.get_by_test_id("zoom-in").first.click()
    settle(page)
    assert websom.topic_names_[2] in labels(page)


def test_a_word_category_leads_to_the_documents(browse):
    websom = WEBSOM(3, method="categories").fit(TEXTS)
    page, word_map = browse(documents_page(websom)), websom.word_map_
    unit = word_map.map.labels_[0]
    click_unit(page, "word-map", word_map.map, unit)
    chips = page.get_by_test_id("category").get_by_role("button")
    shown = chips.all_text_contents()
    assert set(shown) == set(websom.index_.vocabulary.words[word_map.words[word_map.map.labels_ == unit]])
    chips.first.click()
    expect(page.get_by_test_id("keyword")).to_have_value(shown[0])


def test_markup_stays_text_and_a_phone_needs_no_sideways_scrolling(browse):
    markup = "</script><img src=x onerror=alert(1)>" + "w" * 200
    made = Documents(title=markup)
    for number, text in enumerate([*TEXTS[:30], f"mouka {markup}", ""]):
        made.add(f"{markup}{number}", text)
    page = browse(documents_page(WEBSOM().fit(made), made), viewport={"width": 360, "height": 700})
    page.get_by_test_id("keyword").fill("onerror")
    page.get_by_test_id("document").click()
    expect(page.get_by_test_id("text")).to_have_text(f"mouka {markup}")
    expect(page.get_by_test_id("notes")).to_contain_text(f"Empty (1): {markup}")
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.get_by_test_id("passage").count() == 0


def test_a_large_collection_lists_typical_documents_of_every_unit(websom, monkeypatch):
    monkeypatch.setattr(documents, "LISTED", 150)
    monkeypatch.setattr(documents, "TEXT_CHARACTERS", 6000)
    held = documents.documents_payload(websom, TEXTS)["documents"]
    assert len(held["ids"]) == 150
    assert 5000 < sum(map(len, json.loads(held["texts"].tobytes()))) <= 6000
    for unit in np.unique(websom.labels_):
        own = np.flatnonzero(websom.labels_ == unit)
        assert own[websom.distances_[own].argmin()] in held["ids"]


def test_other_texts_than_the_fitted_ones_are_refused(websom):
    with pytest.raises(ValueError, match="300 texts, but 2"):
        documents_page(websom, TEXTS[:2])
