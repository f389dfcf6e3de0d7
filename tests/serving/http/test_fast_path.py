import pytest


@pytest.mark.parametrize(
    ("body", "expected_status"),
    [
        ('{"text": "我以经到了。"}', 200),
        ('\ufeff{"text": "Cảm ơn bạn đã chia sẽ.", "threshold": "0.5", "allow": ["x"]}', 200),
        ('{"text": "a", "ignore": ["nothing"]}', 400),
        ('{"text": "%s"}' % ("a" * 500_001), 413),
        ("null", 422),
        ("", 422),
    ],
    ids=range(6),
)
def test_response_equals_that_of_the_fastapi_route(server, body, expected_status):
    direct, routed = (
        server.http.post("/api/check", content=body.encode(), headers={"content-type": content_type})
        for content_type in ("application/json", "application/test+json")
    )
    assert direct.status_code == routed.status_code == expected_status
    assert direct.content == routed.content
    assert dict(direct.headers, date="") == dict(routed.headers, date="")


@pytest.mark.parametrize(
    ("method", "content_type", "expected_status"), [("POST", "text/plain", 422), ("PUT", "application/json", 405)]
)
def test_other_method_or_content_type_is_rejected(server, method, content_type, expected_status):
    headers = {"content-type": content_type}
    response = server.http.request(method, "/api/check", content=b'{"text": "a"}', headers=headers)
    assert response.status_code == expected_status
