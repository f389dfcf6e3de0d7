import re
import shutil
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.serving.http.page_scripts import (
    GET_TEXT,
    LONG_TEXT,
    PASTE_TEXT,
    RUN_RANDOM_ACTIONS,
    SOURCE,
    SUBTITLES,
    TARGET,
)
from tonespell.edits import EDIT_KINDS, SEVERITIES
from tools.browsers import launch_chromium
from tools.http_client import TIMEOUT_SECONDS, start_server, wait_until

expect.set_options(timeout=1000 * TIMEOUT_SECONDS / 2)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def open_page(browser, server):
    """The test fails if the page throws an exception or violates its Content-Security-Policy."""
    contexts, errors = [], []

    def record_error(message):
        # CodeMirror logs the exceptions of its extensions. A failed request is expected, and has no arguments.
        if message.type == "error" and (message.args or "Content Security Policy" in message.text):
            errors.append(message.text)

    def open_page(url=server.url, **options):
        contexts.append(context := browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        context.set_default_timeout(1000 * TIMEOUT_SECONDS / 2)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", record_error)
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


def paste_text(page, text):
    """Replace the whole text."""
    page.focus("#text")
    page.keyboard.press("Control+a")
    page.evaluate(PASTE_TEXT, text)


def expect_text(page, expected):
    wait_until(lambda: page.evaluate(GET_TEXT) == expected)


def expect_status(page, expected):
    expect(page.locator("#status")).to_have_text(expected)


def click_action(page, name):
    page.locator("#popover").get_by_role("button", name=name, exact=isinstance(name, str)).click()


def download_file(page):
    with page.expect_download() as download:
        page.locator("#files .download:enabled").click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def create_edit(start, original, replacement, **fields):
    edit = {"start": start, "original": original, "replacement": replacement, "confidence": 0.95, "kind": "tone"}
    return edit | {"alternatives": [], "severity": "error", "term": original} | fields


def test_accept_undo_redo_and_copy(open_page):
    page = open_page()
    with page.expect_request("**/api/check") as request:
        paste_text(page, SOURCE)
    assert "authorization" not in request.value.headers
    expect(page.locator("mark")).to_have_text(["圆", "sẽ"])
    expect(page.locator("#languages")).to_have_text("Chinese + Vietnamese")
    page.locator("mark").first.click()
    expect(page.locator("#popover")).to_contain_text("% sure")
    click_action(page, "园")
    expect_text(page, SOURCE.replace("圆", "园"))
    page.click("#undo")
    expect(page.locator("mark")).to_have_text(["圆", "sẽ"])
    page.click("#redo")
    page.keyboard.press("F8")
    page.keyboard.press("Enter")
    page.click("#copy")
    expect(page.locator("#toast")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == TARGET
    page.keyboard.press("Control+z")  # The focus is on the button.
    expect_text(page, SOURCE.replace("圆", "园"))


def test_draft_survives_its_tab_until_it_is_cleared(open_page, server):
    page = open_page()
    paste_text(page, SOURCE)
    page.goto("about:blank")
    page = page.context.new_page()
    page.goto(server.url)
    expect_text(page, SOURCE)
    page.click("#clear")
    assert page.evaluate("[localStorage.text, sessionStorage.text]") == ["", ""]
    page.evaluate("Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }; 0")
    page.click("#undo")
    expect_text(page, SOURCE)
    expect(page.locator("#notice")).to_contain_text("cannot store your draft")


def test_ignore_applies_to_one_occurrence_and_survives_a_reload(open_page):
    page, line = open_page(), "他每天早上都去公圆跑步。\n"
    paste_text(page, line * 2)
    page.locator("#list button").first.click()
    click_action(page, "Ignore")
    page.keyboard.press("Control+Home")
    page.keyboard.insert_text("😀")
    page.reload()
    expect_status(page, "Suggestions: 1")
    page.click("#accept-all")
    expect_text(page, "😀" + line + line.replace("圆", "园"))
    paste_text(page, "😀" + line * 2)
    expect_status(page, "Suggestions: 2")
    page.keyboard.press("Control+z")
    expect_status(page, "No errors found")
    paste_text(page, line * 3)
    page.locator("#list button").last.click()
    click_action(page, "Ignore all")
    page.reload()
    expect_status(page, "No errors found")
    page.click("#restore")
    expect(page.locator("mark")).to_have_count(3)


def test_keyboard_navigation_moves_the_caret_and_the_list_in_a_long_text(open_page):
    page = open_page()
    paste_text(page, LONG_TEXT)
    expect_status(page, "Suggestions: 140")
    for key in ["F8"] * 15 + ["Escape"]:
        page.keyboard.press(key)
    expect(page.locator("#popover")).to_be_hidden()
    expect(page.locator("#count")).to_have_text("15/140")
    expect(page.locator("#list [aria-current]")).to_be_in_viewport()
    page.keyboard.press("F8")
    page.keyboard.press("Space")
    offset = [match.end() for match in re.finditer("圆", LONG_TEXT)][15]
    expect_text(page, f"{LONG_TEXT[:offset]} {LONG_TEXT[offset:]}")
    page.keyboard.press("Control+End")
    page.keyboard.press("Shift+F8")
    expect(page.locator("#earlier")).to_have_text("100 earlier")
    expect(page.locator("#list [aria-current]")).to_be_in_viewport()
    page.click("#undo")
    expect_text(page, LONG_TEXT)
    expect(page.locator("#count")).to_have_text("16/140")
    expect(page.locator("#list [aria-current]")).to_be_in_viewport()


def test_random_actions_keep_ranges_on_their_text_and_are_reversible(open_page):
    assert open_page().evaluate(RUN_RANDOM_ACTIONS, 40) == []


def test_undo_scrolls_to_a_change_that_is_far_from_the_caret(open_page):
    page = open_page()
    paste_text(page, SOURCE + "\n" * 300)
    expect_status(page, "Suggestions: 2")
    page.click("#accept-all")
    expect(page.get_by_text("chia sẻ")).not_to_be_in_viewport()
    page.click("#undo")
    expect(page.locator("#text").get_by_text("chia sẽ")).to_be_in_viewport()


def test_term_can_be_edited_added_undone_and_removed(open_page, server):
    def list_server_terms():
        return server.http.get("/api/dictionary").json()["terms"]

    page = open_page()
    paste_text(page, "Tôi đang hocj tiếng Việt.")
    page.locator("#list button").click()
    click_action(page, "Add “hocj” to dictionary…")
    page.fill("#term", "#hocj")
    page.keyboard.press("Enter")
    expect(page.locator("#dictionary-error")).to_contain_text("does not start with #")
    page.fill("#term", "đang hocj")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_have_text("Added “đang hocj” to the dictionary")
    expect_status(page, "No errors found")
    assert "đang hocj" in list_server_terms()
    page.click("#undo")
    expect(page.locator("mark")).to_have_text(["hocj"])
    assert "đang hocj" not in list_server_terms()
    page.click("#redo")
    page.click("#open-dictionary")
    page.get_by_role("button", name="Remove đang hocj").click()
    expect(page.locator("#toast")).to_contain_text("Removed")
    expect(page.locator("mark")).to_have_text(["hocj"])
    assert "đang hocj" not in list_server_terms()


def test_unrecognized_text_offers_the_language_and_options_are_sent(open_page):
    page = open_page()
    paste_text(page, "cam on")
    expect_status(page, "No Chinese or Vietnamese was recognized")
    page.click("#choose-language")
    page.locator(":focus").select_option("vi")
    page.select_option("[name=source]", "ocr")
    page.get_by_text("Strict", exact=True).click()
    with page.expect_request(lambda request: request.url.endswith("/api/check")) as request:
        page.reload()
    assert request.value.post_data_json.items() >= {"language": "vi", "source": "ocr", "threshold": 0.15}.items()
    expect(page.locator("#languages")).to_have_text("Vietnamese")


def test_accept_all_skips_unknown_words_and_marks_move_before_the_response(open_page):
    page = open_page()
    edits = [
        create_edit(0, "nghiếm", "nghiếm", kind="unknown", severity="warning", alternatives=["nghiêm"]),
        create_edit(7, "sẽ", "sẻ"),
        create_edit(11, "", "程", kind="missing", severity="info"),
    ]
    page.route("**/api/check", lambda route: None)
    page.route("**/api/check", lambda route: route.fulfill(json={"edits": edits, "languages": ["vi"]}), times=1)
    paste_text(page, "nghiếm sẽ 工师")
    expect(page.locator("#list b")).to_have_text(["Warning", "Error", "Note"])
    page.locator("mark.info").click()
    expect(page.locator(".candidates button")).to_have_text(["程"])
    page.keyboard.press("Control+End")
    page.keyboard.insert_text("🎉")
    page.click("#accept-all")
    expect_text(page, "nghiếm sẻ 工程师🎉")
    expect(page.locator("#accept-all")).to_be_disabled()
    page.locator("mark").click()
    click_action(page, "nghiêm")
    expect_text(page, "nghiêm sẻ 工程师🎉")
    page.unroute_all(behavior="ignoreErrors")


@pytest.mark.parametrize(
    ("prefix", "compositions", "committed_text", "original"),
    [
        ("我以经到", ["j", "jia", "jia le"], "家了。", "以"),
        ("Cảm ơn bạn đã chia sẽ kinh ", ["nghie", "nghiê", "nghiêm", "nghiệm"], "nghiệm", "sẽ"),
    ],
    ids=["pinyin", "telex"],
)
def test_composition_is_not_checked_or_interrupted(open_page, prefix, compositions, committed_text, original):
    page, routes = open_page(), []
    page.route("**/api/check", lambda route: routes.append(route))
    with page.expect_request("**/api/check"):
        paste_text(page, prefix)
    page.clock.install()
    session = page.context.new_cdp_session(page)
    for text in compositions:
        session.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
        expect_text(page, prefix + text)
        page.clock.run_for(1000)
    routes[0].fulfill(json={"edits": [create_edit(0, prefix[0], "stale")], "languages": ["zh"]})
    assert (len(routes), page.locator("mark").count()) == (1, 0)
    page.unroute("**/api/check")
    session.send("Input.insertText", {"text": committed_text})
    expect(page.locator("mark")).to_have_text([original])
    expect_text(page, prefix + committed_text)
    page.keyboard.press("Control+z")
    expect_text(page, prefix)


def test_file_is_reviewed_and_downloaded_with_only_the_accepted_edits(open_page):
    page, line = open_page(), "他每天早上都去公圆跑步，<i>今天的天气很好</i>，我们一起出去玩。"
    paste_text(page, draft := "<img src=x onerror=alert(1)> Cảm ơn <b>bạn</b> đã chia sẽ.")
    expect(page.locator("#list button")).to_have_count(1)
    data_transfer = page.evaluate_handle(
        """bytes => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "<b>稿.srt"));
            return data;
        }""",
        list(SUBTITLES.format("以", line).encode("gb18030")),
    )
    page.dispatch_event("#text", "drop", {"dataTransfer": data_transfer})
    expect(page.locator("mark")).to_have_text(["以", "圆"])
    page.click("#accept-all")
    page.click("#undo")
    page.locator("mark").last.click()
    page.keyboard.press("Backspace")
    page.locator("mark").last.click()
    click_action(page, "园")
    expect(page.locator(".progress")).to_have_text("1 accepted, 1 to review")
    page.get_by_text("Lenient").click()
    expect(page.locator(".progress")).to_have_text("1 accepted, 1 to review")
    expected = SUBTITLES.format("以", line.replace("圆", "园")).encode("gb18030")
    assert download_file(page) == ("_b_稿.corrected.srt", expected)
    expect(page.locator("#files li").last.locator(".name")).to_have_text("<b>稿.srt")
    page.get_by_role("button", name="Close this file").click()
    expect_text(page, draft)
    expect(page.locator("#files")).to_be_hidden()
    assert page.locator("main img[src=x], #text b").count() == 0


def test_file_errors_are_translated_and_the_row_offers_encoding_retry_and_dismissal(open_page):
    page = open_page(locale="zh-CN")
    page.route("**/api/check-file?*", lambda route: route.abort(), times=1)
    page.set_input_files("#file", {"name": "a.txt", "mimeType": "text/plain", "buffer": "去公圆\r\n玩".encode("gbk")})
    expect(page.locator("#files .failure")).to_have_text("服务没有响应")
    page.get_by_role("button", name="重试").click()
    expect(page.locator("#files .failure")).to_have_text("无法解码，请选择文件的编码")
    page.select_option(".encoding", "gb18030")
    page.click("#accept-all")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.click(".dismiss")
    assert download_file(page) == ("a.corrected.txt", "去公园\r\n玩".encode("gbk"))
    page.set_input_files("#file", {"name": "a.docx", "mimeType": "text/plain", "buffer": b"no zip"})
    expect(page.locator("#files .failure").last).to_contain_text("文件已损坏")


def test_public_server_prompts_for_its_key_and_its_failures_stay_in_view(open_page, tmp_path):
    with start_server(tmp_path, "--language", "vi", "--api-key", "sesame", "--allow-host", "spell.example") as server:
        page = open_page(server.url)
        paste_text(page, "Cảm ơn bạn đã chia sẽ." + "\n" * 100)
        expect(page.locator("#key-message")).to_have_text("This server needs its API key")
        for key in ("密钥", "wrong", "sesame"):
            page.fill("#key input", key)
            page.keyboard.press("Enter")
            if key != "sesame":
                expect(page.locator("#key-message")).to_have_text("Wrong key. Enter it again")
                expect(page.locator("#key input")).to_be_focused()
        page.locator("#list button").click()
        click_action(page, re.compile("to dictionary"))
        expect(page.locator("#dictionary-location")).to_have_text("Terms in this browser: 0")
        page.keyboard.press("Enter")
        expect_status(page, "No errors found")
        assert (page.evaluate("JSON.parse(localStorage.terms)"), list(tmp_path.iterdir())) == (["chia sẽ"], [])

        page.keyboard.press("Control+End")
        server.process.send_signal(signal.SIGSTOP)
        page.keyboard.type("a")
        expect(page.locator("#notice")).to_have_text("The server is not responding")
        for selector in ("#notice", "#undo", "#copy", "#status"):
            expect(page.locator(selector)).to_be_in_viewport()
        server.process.send_signal(signal.SIGCONT)
        expect(page.locator("#notice")).to_be_hidden()


def test_retry_does_not_scroll(open_page):
    page, scroll_script = open_page(), "document.querySelector('.cm-scroller').scrollTop"
    paste_text(page, SOURCE + "\n" * 100)
    expect_status(page, "Suggestions: 2")
    page.keyboard.press("F8")
    page.clock.install()
    page.route("**/api/check", lambda route: route.fulfill(status=503, json={"code": "busy"}))
    page.get_by_text("Lenient").click()
    expect(page.locator("#notice")).to_have_text("The server is busy")
    page.evaluate(f"{scroll_script} = 1000")
    expect(page.locator("#text").get_by_text("chia")).not_to_be_in_viewport()
    scroll_top = page.evaluate(scroll_script)
    page.unroute("**/api/check")
    page.clock.run_for(3000)
    expect(page.locator("#notice")).to_be_hidden()
    assert page.evaluate(scroll_script) == pytest.approx(scroll_top, abs=40)


@pytest.mark.parametrize(("locale", "accept_all"), [("zh-TW", "全部采纳"), ("vi-VN", "Sửa tất cả")])
def test_page_fits_a_phone_and_uses_the_browser_locale(open_page, locale, accept_all):
    page = open_page(locale=locale, viewport={"width": 340, "height": 640}, is_mobile=True, has_touch=True)
    paste_text(page, SOURCE + "\n" * 100)
    page.locator("#list button").last.tap()
    expect(page.locator("#accept-all")).to_have_text(accept_all)
    for selector in ("#accept-all", "#undo", "#status", "#popover"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [340, 640]


def test_every_kind_severity_and_error_code_is_translated(open_page):
    messages = open_page().evaluate("import('./page/messages.js').then(module => ({ ...module }))")
    assert messages["MESSAGES"].keys() >= {*EDIT_KINDS, *SEVERITIES}
    documentation = (Path(__file__).parents[3] / "docs/server.md").read_text("utf-8")
    codes = set(re.findall(r"^\| `(\w+)` \| \d{3}", documentation, re.MULTILINE))
    assert codes - messages["ERROR_MESSAGES"].keys() == {"private_dictionary"}
    for translations in (*messages["MESSAGES"].values(), *messages["ERROR_MESSAGES"].values()):
        [english, chinese, vietnamese] = (set(re.findall(r"\{\d\}", text)) for text in translations)
        assert english == chinese == vietnamese


def test_api_docs_need_no_network(open_page, server):
    expect(open_page(f"{server.url}/docs").get_by_text("/api/check-many")).to_be_visible()
