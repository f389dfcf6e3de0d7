import json
import subprocess

import pytest

from tools.http_client import TIMEOUT_SECONDS, generate_text

DOCUMENT = {"uri": "untitled:1"}
POSITION = {"line": 0, "character": 0}


def encode_message(method, **fields):
    body = json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


INITIALIZE = encode_message("initialize", id=1, params={"capabilities": {}}) + encode_message("initialized", params={})
SHUTDOWN, EXIT = encode_message("shutdown", id=2), encode_message("exit")
#: A check that takes minutes, and a request that waits for it.
START_CHECK = encode_message(
    "textDocument/didOpen",
    params={"textDocument": DOCUMENT | {"languageId": "text", "version": 1, "text": generate_text(1_000_000)}},
) + encode_message(
    "textDocument/codeAction",
    id=3,
    params={"textDocument": DOCUMENT, "range": {"start": POSITION, "end": POSITION}, "context": {"diagnostics": []}},
)


@pytest.fixture
def process(command, tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, "lsp", "--threads", "1"], cwd=tmp_path, **pipes) as process:
        yield process
        process.kill()


def send_messages(process, data):
    process.stdin.write(data)
    process.stdin.flush()


@pytest.mark.parametrize("prefix", [b"", START_CHECK], ids=["idle", "check in flight"])
@pytest.mark.parametrize(
    ("suffix", "expected_status"), [(SHUTDOWN + EXIT, 0), (EXIT, 1)], ids=["shutdown", "no shutdown"]
)
def test_exit_status_follows_the_protocol_while_input_is_open(process, prefix, suffix, expected_status):
    send_messages(process, INITIALIZE + prefix + suffix)
    assert (process.wait(TIMEOUT_SECONDS), process.stderr.read()) == (expected_status, b"")
    assert (b'"id": 2' in process.stdout.read()) == (SHUTDOWN in suffix)


@pytest.mark.parametrize(
    "data",
    [b"", INITIALIZE + SHUTDOWN, INITIALIZE + START_CHECK, INITIALIZE + SHUTDOWN[:-5]],
    ids=["no messages", "after shutdown", "check in flight", "truncated message"],
)
def test_end_of_input_exits_with_status_0(process, data):
    _, stderr = process.communicate(data, TIMEOUT_SECONDS)
    assert (process.returncode, stderr) == (0, b"")


def test_closed_output_exits_with_status_0(process):
    process.stdout.close()
    send_messages(process, INITIALIZE)
    assert (process.wait(TIMEOUT_SECONDS), process.stderr.read()) == (0, b"")
