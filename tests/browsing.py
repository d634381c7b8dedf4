"""A real browser for tests of pages: Chromium, or Firefox with SOMSCAPE_BROWSER=firefox.

`conftest.py` offers these fixtures to every test.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

BROWSER = os.environ.get("SOMSCAPE_BROWSER", "chromium")
PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
# As in headless Chromium, scroll bars take no room and a download does not take the focus.
FIREFOX_PREFERENCES = {"ui.useOverlayScrollbars": 1, "browser.download.alwaysOpenPanel": False}
# To take a screenshot in Firefox, Playwright adds the style "body {}", which a page's policy refuses.
SCREENSHOT_STYLE = "sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA="
LAUNCH = {"chromium": {}, "firefox": {"channel": "moz-firefox", "firefox_user_prefs": FIREFOX_PREFERENCES}}
WINDOW = {"width": 1280, "height": 860}
DOWNLOADS = tempfile.TemporaryDirectory(prefix="downloads-")

chromium_only = pytest.mark.skipif(BROWSER != "chromium", reason="Playwright emulates this only in Chromium.")


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, PROGRAMS[BROWSER])), None)
    if path is None:
        report = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        report(f"The browser tests need one of these on PATH: {', '.join(PROGRAMS[BROWSER])}.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        playwright.selectors.set_test_id_attribute("data-test")
        launched = getattr(playwright, BROWSER).launch(
            executable_path=path, downloads_path=DOWNLOADS.name, **LAUNCH[BROWSER]
        )
        yield launched
        launched.close()


@pytest.fixture
def browse(browser, tmp_path):
    """Open a page, given as HTML or as a local server's address, and wait until it is drawn.

    Keywords go to Playwright's `new_context`. The test fails if the page throws, breaks its security policy,
    or requests anything but its own file or server.
    """
    contexts, faults = [], []

    def open_page(source, *, expect_errors=False, **options):
        url = source
        if not source.startswith("http://127.0.0.1:"):
            file = tmp_path / f"page-{len(contexts)}.html"
            file.write_text(source, encoding="utf-8")
            url = file.as_uri()
        own = ("blob:", "data:", url if url != source else "/".join(url.split("/")[:3]) + "/")
        contexts.append(browser.new_context(**{"viewport": WINDOW, **options}))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        if not expect_errors:
            page.on("console", lambda message: message.type != "error" or faults.append(message.text))
        page.goto(url)
        settle(page.frames[-1])
        return page

    yield open_page
    for context in contexts:
        context.close()
    faults = [fault for fault in faults if SCREENSHOT_STYLE not in fault]
    assert not faults, faults


def settle(page):
    """Wait until the page has been built and every map on it painted."""
    page.wait_for_selector("body[data-ready]", state="attached")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.wait_for_selector("body:not([data-painting])", state="attached")


def downloaded(page, test_id):
    """Press a button, and return the bytes of the file that it saves."""
    if BROWSER == "firefox":
        return _found_in_folder(page, test_id)
    with page.expect_download() as saving:
        page.get_by_test_id(test_id).click()
    return saving.value.path().read_bytes()


def _found_in_folder(page, test_id):
    """Firefox tells Playwright of no download that a script has made. It renames the file once that is whole."""
    page.get_by_test_id(test_id).click()
    for _ in range(600):
        saved = list(Path(DOWNLOADS.name).iterdir())
        if len(saved) == 1 and saved[0].suffix != ".part" and (content := saved[0].read_bytes()):
            saved[0].unlink()
            return content
        page.wait_for_timeout(50)
    raise TimeoutError(f"{test_id} saved no file.")
