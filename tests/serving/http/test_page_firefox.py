"""The behaviour that depends on the browser: key events, composition, storage, dialogs and downloads."""

import re
import shutil

import pytest

from tests.serving.http.page_scripts import GET_TEXT, GET_VIEW, LONG_TEXT, PASTE_TEXT, SOURCE, SUBTITLES, TARGET
from tools.browsers import find_firefox, launch_firefox
from tools.http_client import TIMEOUT_SECONDS, wait_until

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

#: Runs in the browser's own window. `isCommit` ends the composition.
COMPOSE_TEXT = """
const [text, isCommit] = arguments;
const processor = (window.inputProcessor ??= Cc["@mozilla.org/text-input-processor;1"].createInstance(
    Ci.nsITextInputProcessor));
processor.beginInputTransactionForTests(window);
if (isCommit) return processor.commitCompositionWith(text);
processor.setPendingCompositionString(text);
processor.appendClauseToPendingComposition(text.length, processor.ATTR_RAW_CLAUSE);
processor.setCaretInPendingComposition(text.length);
return processor.flushPendingComposition();
"""


class Page:
    def __init__(self, driver):
        self.driver = driver

    def call_function(self, source, *arguments):
        return self.driver.execute_script(f"return ({source})(...arguments)", *arguments)

    def find_element(self, selector):
        return self.driver.find_element("css selector", selector)

    def press_keys(self, *keys, modifier=None):
        actions = webdriver.ActionChains(self.driver)
        (
            actions.key_down(modifier).send_keys(*keys).key_up(modifier) if modifier else actions.send_keys(*keys)
        ).perform()

    def paste_text(self, text):
        self.find_element("#text").click()
        self.call_function(PASTE_TEXT, text)

    def expect_text(self, expected):
        wait_until(lambda: self.call_function(GET_TEXT) == expected)

    def expect_contents(self, selector, *expected):
        script = "selector => [...document.querySelectorAll(selector)].map(node => node.textContent)"
        wait_until(lambda: self.call_function(script, selector) == list(expected))


@pytest.fixture(scope="module")
def download_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def driver(download_directory):
    if not (find_firefox() and shutil.which("geckodriver")):
        pytest.skip("needs Firefox and geckodriver")
    with launch_firefox(download_directory) as driver:
        driver.implicitly_wait(TIMEOUT_SECONDS)
        yield driver


@pytest.fixture
def page(driver, server):
    driver.get(f"{server.url}/page/icon.svg")
    driver.execute_script("localStorage.clear(); sessionStorage.clear()")
    driver.get(server.url)
    return Page(driver)


def test_review_and_draft_survive_the_tab(page, driver, server):
    page.paste_text(SOURCE)
    page.expect_contents("mark", "圆", "sẽ")
    page.press_keys(Keys.F8, Keys.ENTER)
    page.expect_contents("#status", "Suggestions: 1")
    page.find_element("mark").click()
    page.press_keys(Keys.TAB, Keys.ENTER)
    page.expect_text(TARGET)
    page.press_keys("z", modifier=Keys.CONTROL)
    page.find_element("#list button").click()
    page.find_element("#popover .actions button").click()
    old_tab = driver.current_window_handle
    driver.switch_to.new_window("tab")
    new_tab = driver.current_window_handle
    driver.switch_to.window(old_tab)
    driver.close()
    driver.switch_to.window(new_tab)
    driver.get(server.url)
    page.expect_text(SOURCE.replace("圆", "园"))
    page.expect_contents("#status", "No errors found")


def test_typing_continues_at_the_selected_finding(page):
    page.paste_text(LONG_TEXT)
    page.expect_contents("#status", "Suggestions: 140")
    page.press_keys(*[Keys.F8] * 15, Keys.ESCAPE)
    page.expect_contents("#count", "15/140")
    page.press_keys(" x")
    offset = [match.end() for match in re.finditer("圆", LONG_TEXT)][14]
    page.expect_text(f"{LONG_TEXT[:offset]} x{LONG_TEXT[offset:]}")


@pytest.mark.parametrize(
    ("prefix", "compositions", "original"),
    [
        ("我以经到", ["j", "jia", "jia le", "家了。"], "以"),
        ("Cảm ơn bạn đã chia sẽ kinh ", ["nghie", "nghiê", "nghiêm", "nghiệm", "nghiệm"], "sẽ"),
    ],
    ids=["pinyin", "telex"],
)
def test_composition_beside_a_mark_is_one_undo_step(page, driver, prefix, compositions, original):
    page.paste_text(prefix)
    page.expect_contents("mark", original)
    for index, text in enumerate(compositions, 1):
        with driver.context(driver.CONTEXT_CHROME):
            driver.execute_script(COMPOSE_TEXT, text, index == len(compositions))
        page.expect_text(prefix + text)
        if index < len(compositions):
            assert page.call_function(f"async () => (await ({GET_VIEW})()).composing")
    page.expect_contents("#status", "Suggestions: 1")
    page.press_keys("z", modifier=Keys.CONTROL)
    page.expect_text(prefix)


def test_file_is_downloaded_with_a_term_in_the_dictionary_unchanged(page, server, tmp_path, download_directory):
    (path := tmp_path / "a.srt").write_bytes(SUBTITLES.format("以", "Tôi đang hocj tiếng Việt.").encode("utf-16"))
    page.find_element("#file").send_keys(str(path))
    page.expect_contents("mark", "以", "hocj")
    page.find_element("#list li:last-child button").click()
    page.find_element("#popover .actions button:last-child").click()
    try:
        page.press_keys(Keys.ENTER)
        page.expect_contents("mark", "以")
    finally:
        server.http.delete("/api/dictionary", params={"term": "hocj"})
    page.press_keys(Keys.F8, Keys.ENTER)
    page.find_element(".download:enabled").click()
    output_path = download_directory / "a.corrected.srt"
    expected = SUBTITLES.format("已", "Tôi đang hocj tiếng Việt.").encode("utf-16")
    wait_until(lambda: output_path.exists() and output_path.read_bytes() == expected)
