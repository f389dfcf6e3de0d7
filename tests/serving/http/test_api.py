import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from starlette.datastructures import Headers

from tonespell.edits import edit_to_dict
from tonespell.serving.http.access import AccessPolicy
from tonespell.serving.http.responses import HttpError
from tools.http_client import encode_request, generate_text, start_server, wait_until

ZH, VI = "他每天早上都去公圆跑步。", "Cảm ơn bạn đã chia sẽ."


def test_concurrent_responses_match_the_python_api(server, checker):
    texts = [f"😀{index} {VI} {ZH[index % 4 :]}" for index in range(48)]
    with ThreadPoolExecutor(24) as pool:
        responses = list(pool.map(server.check, texts))
    for response, result in zip(responses, checker.check_many(texts), strict=True):
        assert response["corrected"] == result.corrected != result.text
        for edit in response["edits"]:
            del edit["term"]
        assert response["edits"] == json.loads(json.dumps(list(map(edit_to_dict, result.edits))))


def test_check_many_preserves_order(server):
    response = server.http.post("/api/check-many", json={"texts": [VI, "", ZH]}).json()
    assert [result["corrected"] for result in response["results"]] == [
        "Cảm ơn bạn đã chia sẻ.",
        "",
        "他每天早上都去公园跑步。",
    ]


@pytest.mark.parametrize("options", [{"language": "vi"}, {"allow": ["公圆"]}, {"ignore": ["sound"]}, {"threshold": 1}])
def test_options_apply_to_one_request(server, options):
    text = "他去了公圆。"
    assert server.check(text, **options)["edits"] == []
    assert [edit["term"] for edit in server.check(text)["edits"]] == ["公圆"]


def test_lone_surrogate_is_preserved(server):
    body = json.dumps({"text": "\ud83d " + VI})
    response = server.http.post("/api/check", content=body, headers={"content-type": "application/json"})
    assert response.json()["corrected"] == "\ud83d Cảm ơn bạn đã chia sẻ."


@pytest.mark.parametrize(
    ("body", "status_code", "message"),
    [
        (b"{", 422, "JSON"),
        (b"[" * 100_000, 400, "body"),
        (b'{"text": 1}', 422, "text"),
        (b'{"text": "a", "treshold": 1}', 422, "treshold"),
        (b'{"text": "a", "threshold": NaN}', 422, "threshold"),
        (b'{"text": "a", "ignore": ["nothing"]}', 400, "unknown kind"),
        (b'{"text": "%s"}' % (b"a" * 500_001), 413, "500,000"),
        (b" " * 8_000_000, 413, "bytes"),
    ],
    ids=range(8),
)
def test_invalid_request_gets_an_error_message(server, body, status_code, message):
    response = server.http.post("/api/check", content=body, headers={"content-type": "application/json"})
    assert (response.status_code, message in response.json()["detail"]) == (status_code, True), response.text


def test_size_limit_applies_to_a_chunked_body(server):
    assert server.http.post("/api/check", content=(b" " * 100_000 for _ in range(80))).status_code == 413


def test_fix_preserves_format_and_encoding(server):
    def encode_page(text):
        return f"# 早晨\r\n\r\n{text}今天的天气很好，我们一起出去玩。`公圆`\r\n".encode("gb18030")

    response = server.http.post("/api/fix", params={"name": "../笔记.MD"}, content=encode_page(ZH))
    assert (response.content, response.headers["tonespell-edits"]) == (encode_page("他每天早上都去公园跑步。"), "1")
    assert server.http.post("/api/fix", params={"name": "a.docx"}, content=b"no zip").status_code == 400


def test_config_applies_and_dictionary_is_reloaded(server):
    text = "他从北大毕业，住在云衫小区。"
    assert "北京大学" in server.check(text)["corrected"]
    for _ in range(2):
        assert server.http.post("/api/dictionary", json={"term": "云杉小区"}).status_code == 204
    assert (server.directory / "tonespell-words.txt").read_text("utf-8").count("云杉小区") == 1
    assert "云杉小区" in server.check(text)["corrected"]
    assert server.http.post("/api/dictionary", json={"term": "a\nb"}).json()["code"] == "invalid_term"
    assert "云杉小区" in server.http.get("/api/dictionary").json()["terms"]
    for _ in range(2):
        assert server.http.delete("/api/dictionary", params={"term": "云杉小区"}).status_code == 204
    assert "云杉小区" not in server.http.get("/api/dictionary").json()["terms"]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [(ZH + VI, "auto", ["zh", "vi"]), (ZH + VI, "zh", ["zh"]), ("Thank you", "auto", []), ("cam on", "vi", ["vi"])],
)
def test_recognized_languages_are_reported_on_request(server, text, language, expected):
    assert server.check(text, language=language, detect_languages=True)["languages"] == expected
    assert "languages" not in server.check(text, language=language)


@pytest.mark.parametrize(
    ("headers", "status_code"),
    [
        ({"host": "site.example"}, 400),
        ({"host": "localhost.site.example"}, 400),
        ({"origin": "https://site.example"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"host": "localhost:1", "origin": "http://localhost:1"}, 200),
        ({"host": "[::1]:1"}, 200),
    ],
)
def test_foreign_hosts_and_origins_are_rejected(server, headers, status_code):
    response = server.http.post("/v2/check", data={"language": "auto", "text": VI}, headers=headers)
    assert response.status_code == status_code
    assert "access-control-allow-origin" not in response.headers


def test_public_server_accepts_ip_addresses_and_allowed_hosts_only():
    access = AccessPolicy("0.0.0.0", ("*.office.example",))
    for host in ("192.0.2.7:8081", "spell.office.example", "LOCALHOST"):
        access.check_host(Headers({"host": host}))
    for host in ("site.example", "", "a@localhost"):
        with pytest.raises(HttpError):
            access.check_host(Headers({"host": host}))


def test_public_server_requires_its_api_key_and_has_a_read_only_dictionary(tmp_path):
    options = ["--api-key", "sesame", "--allow-host", "spell.example", "--allow-origin", "moz-extension://*"]
    with start_server(tmp_path, "--language", "vi", *options) as server:
        form, origin = {"language": "vi", "text": VI}, {"origin": "moz-extension://abc"}
        assert server.http.post("/api/check", json={"text": VI}).status_code == 401
        assert server.http.get("/metrics").status_code == 401
        for path, operations in server.http.get("/openapi.json").json()["paths"].items():
            for method in operations if path.startswith("/api/") else ():
                response = server.http.request(method, path, headers={"authorization": "Bearer 密钥".encode()})
                assert (response.status_code, response.json()["code"]) == (401, "unauthorized")
        assert server.http.post("/v2/check", data=form | {"apiKey": "wrong"}).status_code == 401
        assert server.http.get("/health", headers={"host": "spell.example"}).json() == {"status": "ok"}
        response = server.http.post("/v2/check", data=form | {"apiKey": "sesame"}, headers=origin)
        assert (len(response.json()["matches"]), response.headers["access-control-allow-origin"]) == (
            1,
            origin["origin"],
        )
        expected_headers = {f"Tonespell-{name}" for name in ("Edits", "Unsafe-Edits", "Annotated", "Warning")}
        assert set(response.headers["access-control-expose-headers"].split(", ")) == expected_headers
        preflight = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
        assert server.http.options("/api/check", headers=origin | preflight).status_code == 200
        server.http.headers["authorization"] = "Bearer sesame"
        assert server.check(VI)["edits"]
        for method in ("GET", "POST", "DELETE"):
            response = server.http.request(method, "/api/dictionary?term=a", json={"term": "a"})
            assert (response.status_code, response.json()["code"]) == (403, "private_dictionary")


def test_long_text_does_not_block_short_texts_and_is_cancelled_on_disconnect(server):
    with server.send_bytes(encode_request("/api/check", {"text": generate_text(400_000)})):
        wait_until(lambda: server.count_in_flight() == 1)
        assert server.check("我以经到家了。")["corrected"] == "我已经到家了。"
        assert server.count_in_flight() == 1
    wait_until(lambda: server.count_in_flight() == 0)


def test_overload_gets_503_and_shutdown_drains_requests_and_no_text_is_logged(tmp_path):
    with start_server(tmp_path, "--max-requests", "1", "--shutdown-timeout", "120") as server:
        server.http.get("/v2/check", params={"language": "auto", "text": "secret"})
        server.http.post("/api/check", json={"secret": "secret"})
        with server.send_bytes(encode_request("/api/check", {"text": generate_text(1_500)})) as connection:
            wait_until(lambda: server.count_in_flight() == 1)
            rejection = server.http.post("/api/check", json={"text": VI})
            assert (rejection.status_code, rejection.headers["retry-after"]) == (503, "1")
            server.process.send_signal(signal.SIGTERM)
            headers, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
        assert headers.startswith(b"HTTP/1.1 200")
        assert len(json.loads(body)["corrected"]) > 1_000
        assert server.process.communicate(timeout=30)[0] == ""


def test_port_in_use_is_reported(server, run):
    result = run("serve", "--language", "vi", "--port", httpx.URL(server.url).port)
    assert (result.returncode, "cannot listen" in result.err) == (2, True)


def test_oversized_files_and_term_lists_and_binary_files_are_rejected(server):
    assert server.http.post("/api/fix?name=a.md", content=b"*a* " * 1_000_001).status_code == 413
    assert server.http.post("/api/check", json={"text": "a", "allow": ["a" * 200] * 1001}).status_code == 413
    assert "not a valid PDF" in server.http.post("/api/fix?name=a.pdf", content=b"%PDF-1.4" + bytes(range(256))).text
    assert "neither text nor" in server.http.post("/api/fix?name=a.txt", content=bytes(range(256))).text


def test_page_has_a_strict_policy_with_a_new_nonce_each_time(server):
    responses = [server.http.get("/") for _ in range(2)]
    nonces = [re.search('nonce="(.+?)"', response.text)[1] for response in responses]
    assert nonces[0] != nonces[1]
    policy = responses[0].headers["content-security-policy"]
    assert policy.startswith(f"default-src 'self'; style-src 'self' 'nonce-{nonces[0]}';")
    assert server.http.get("/page/main.js").headers["cache-control"] == "no-cache"
