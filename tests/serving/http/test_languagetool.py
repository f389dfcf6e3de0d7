import json
import re

import language_tool_python
import pytest
from pylanguagetool import api

from tests.conftest import ROOT
from tools.http_client import start_server

TEXT = "😀👨‍👩‍👧 他每天早上都去公圆跑步。\n🎉 Cảm ơn bạn đã chia sẽ."


def slice_utf16(text, offset, length):
    return text.encode("utf-16-le")[2 * offset : 2 * (offset + length)].decode("utf-16-le")


def get_replacements(server, **form):
    response = server.http.post("/v2/check", data={"language": "auto", **form})
    assert response.status_code == 200, response.text
    return [match["replacements"][0]["value"] for match in response.json()["matches"]]


@pytest.mark.parametrize(("language", "old", "new"), [("zh-CN", "圆", "园"), ("zh-TW", "圆", "园"), ("vi", "sẽ", "sẻ")])
def test_language_tool_python_corrects_text_with_emoji(server, language, old, new):
    with language_tool_python.LanguageTool(language, remote_server=server.url) as tool:
        assert tool.correct(TEXT) == TEXT.replace(old, new)


def test_pylanguagetool_gets_matches_with_context(server):
    response = api.check(TEXT, f"{server.url}/v2/", lang="auto")
    assert [slice_utf16(TEXT, match["offset"], match["length"]) for match in response["matches"]] == ["圆", "sẽ"]
    assert [slice_utf16(**match["context"]) for match in response["matches"]] == ["圆", "sẽ"]
    assert response["matches"][1]["sentence"] == "🎉 Cảm ơn bạn đã chia sẽ."
    assert response["software"]["name"] == "tonespell"
    assert 0 < response["language"]["detectedLanguage"]["confidence"] <= 1


def test_markup_is_counted_but_not_checked(server):
    items = [
        {"markup": "<p title='😀 chia sẽ'>"},
        {"text": "Cảm ơn bạn đã"},
        {"markup": "&nbsp;", "interpretAs": " "},
        {"text": "chia "},
        {"markup": "<b>"},
        {"text": "sẽ"},
        {"markup": "</b>"},
        {"text": "."},
    ]
    source = "".join(item.get("text") or item["markup"] for item in items)
    response = server.http.post("/v2/check", data={"language": "vi", "data": json.dumps({"annotation": items})}).json()
    [match] = response["matches"]
    assert slice_utf16(source, match["offset"] - 3, match["length"] + 3) == "<b>sẽ"


def test_unsafe_edit_is_reported_without_replacements_unless_it_is_within_markup(tmp_path):
    items = [
        {"markup": "`公圆`", "interpretAs": "他每天早上都去公圆跑步。"},
        {"text": "他从北"},
        {"markup": "<b>"},
        {"text": "大毕业。"},
        {"markup": "</b>"},
    ]
    (tmp_path / "tonespell.toml").write_text('replace = { "北大" = "燕园学府" }', encoding="utf-8")
    with start_server(tmp_path, "--model", "fast") as server:
        response = server.http.post("/v2/check", data={"language": "zh", "data": json.dumps({"annotation": items})})
    [match] = response.json()["matches"]
    assert (match["offset"], match["length"], match["replacements"]) == (6, 5, [])
    assert "no automatic fix" in match["message"]


def test_get_and_post_without_a_content_type_work(server):
    query = server.http.build_request("GET", "/v2/check", params={"language": "auto", "text": TEXT, "level": "picky"})
    assert server.http.send(query).json() == server.http.post("/v2/check", content=query.url.query).json()
    assert get_replacements(server, data=json.dumps({"text": TEXT})) == ["园", "sẻ"]
    assert (server.http.get("/v2/healthcheck").text, server.http.get("/v2/maxtextlength").text) == ("OK", "500000")


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ({"disabledRules": "TONESPELL_TONE,WHITESPACE_RULE"}, ["园"]),
        ({"disabledCategories": "TYPOS"}, []),
        ({"disabledCategories": "TYPOS", "enabledRules": "TONESPELL_TONE"}, ["sẻ"]),
        ({"enabledRules": "TONESPELL_TONE"}, ["园", "sẻ"]),
        ({"enabledRules": "TONESPELL_TONE", "enabledOnly": "true"}, ["sẻ"]),
        ({"enabledCategories": "TYPOS", "enabledOnly": "true"}, ["园", "sẻ"]),
    ],
)
def test_rule_and_category_parameters_filter_matches(server, form, expected):
    assert get_replacements(server, text=TEXT, **form) == expected


@pytest.mark.parametrize(
    "form",
    [
        "text=a",
        "language=en-US&text=a",
        "language=vi",
        "language=vi&text=a&data={}",
        "language=vi&text=%ff",
        "language=vi&text=a&enabledOnly=true",
        *(f"language=vi&data={data}" for data in ("{", "[]", "{}", '{"text":1}', '{"annotation":[1]}', "[" * 9999)),
    ],
    ids=range(12),
)
def test_errors_are_plain_text(server, form):
    response = server.http.post("/v2/check", content=form)
    assert (response.status_code, response.text[:7]) == (400, "Error: ")


def test_unknown_path_gets_a_plain_text_error(server):
    response = server.http.get("/v2/words")
    assert (response.status_code, response.text[:7]) == (404, "Error: ")


def read_documented_setup(client):
    """Return the `serve` arguments and the URL path that the section of docs/server.md gives for `client`."""
    manual = (ROOT / "docs/server.md").read_text("utf-8")
    section = manual.partition(f"### {client}\n")[2].partition("\n#")[0]
    arguments = re.search(r"`tonespell serve([^`]*)`", section)[1].split()
    return arguments, re.search(r"`http://127.0.0.1:8081([^`]*)`", section)[1]


def test_libreoffice_setup_works_as_documented(tmp_path):
    arguments, base_path = read_documented_setup("LibreOffice")
    with start_server(tmp_path, "--model", "fast", "--api-key", "sesame", *arguments) as server:
        # With an empty user name, LibreOffice omits apiKey too.
        form = {"text": "他每天早上都去公圆跑步。", "language": "zh-CN"}
        response = server.http.post(f"{base_path}/check", data=form)
        assert (response.status_code, "user name" in response.text) == (401, True)
        response = server.http.post(f"{base_path}/check", data=form | {"username": "any", "apiKey": "sesame"})
        assert [match["replacements"][0]["value"] for match in response.json()["matches"]] == ["园"]


def test_obsidian_setup_works_as_documented(server, tmp_path):
    arguments, base_path = read_documented_setup("Obsidian")
    headers = {"origin": "app://obsidian.md", "sec-fetch-site": "cross-site"}
    annotation = [
        {"markup": "# ", "interpretAs": "", "offset": {"start": 0, "end": 2}},
        {"text": "Cảm ơn bạn đã chia sẽ.", "offset": {"start": 2, "end": 24}},
    ]
    form = {"data": json.dumps({"annotation": annotation}), "language": "auto", "enabledOnly": "false"}
    response = server.http.post("/v2/check", data=form, headers=headers)
    assert (response.status_code, "app://obsidian.md" in response.text) == (403, True)
    with start_server(tmp_path, "--model", "fast", "--api-key", "sesame", *arguments) as configured:
        languages = configured.http.get(f"{base_path}/v2/languages", headers=headers)
        form |= {"username": "any", "apiKey": "sesame"}
        response = configured.http.post(f"{base_path}/v2/check", data=form, headers=headers)
    assert "vi-VN" in [language["longCode"] for language in languages.json()]
    assert [(match["offset"], match["length"]) for match in response.json()["matches"]] == [(21, 2)]
    assert {item.headers["access-control-allow-origin"] for item in (languages, response)} == {"app://obsidian.md"}
