import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.known_errors import fix_document
from tonespell import TonespellError
from tonespell.errors import NotTextError
from tonespell.io.encodings import decode, reject_ambiguous_utf8

VIETNAMESE = "Chu\u0301ng tôi se\u0303 gă\u0323p nhau ơ\u0309 thư viê\u0323n vào chiê\u0300u mai.\n"
#: VNI and TCVN3 are font encodings: Python has no codec for either, so these are their bytes as Latin-1.
UNCERTAIN_INPUTS = {
    "vni": "Chuùng toâi seõ gaëp nhau ôû thö vieän vaøo chieàu mai. Ñöøng ñeán muoän nheù.\n".encode("latin-1"),
    "tcvn3": "Chóng t«i sÏ gÆp nhau ë th\xad viÖn vµo chiÒu mai. §õng ®Õn muén nhÐ.\n".encode("latin-1"),
    "thai": "นักเรียนไปโรงเรียนทุกวันและกลับบ้านตอนเย็น\n".encode("cp874"),
    "portuguese": "id,name\n1,Conceição\n2,São Sebastião\n".encode("cp1252"),
    "punctuation": "It’s “ready” – ©2020\n".encode("cp1252"),
    "japanese": "明日の会議は午後三時から始まります。\n".encode("cp932"),
    "korean": "내일 회의는 오후 세 시에 시작합니다.\n".encode("cp949"),
    "short-big5": "id,text\n1,哈哈\n".encode("big5"),
    "corrupt-utf8": "Cảm ơn bạn đã chia sẽ kinh nghiệm. Tôi đã hòan thành.\n".encode() + b"caf\xe9\n",
}


@pytest.mark.parametrize("repeat_count", [1, 200])
@pytest.mark.parametrize("name", UNCERTAIN_INPUTS)
def test_uncertain_encoding_is_an_error_that_asks_for_the_option(name, repeat_count):
    with pytest.raises(TonespellError, match="--encoding") as raised:
        decode(UNCERTAIN_INPUTS[name] * repeat_count, None)
    assert not isinstance(raised.value, NotTextError)


@pytest.mark.parametrize("numeric_row_count", [0, 20_000])
@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("gb18030", "我们明天下午在图书馆见面。\n"),
        ("gb18030", "我們明天下午在圖書館見面，請不要遲到。\n"),
        ("cp950", "我們明天下午在圖書館見面‧\n"),
        ("big5hkscs", "我們明天下午在深水埗的圖書館見面。\n"),
        ("cp1258", VIETNAMESE),
        ("utf-16-le", "\ufeff见面"),
        ("utf-16-be", "\ufeff见面"),
        ("utf-16-le", "plain ASCII text\n"),
        ("utf-8", "ID3,café\n"),
        ("utf-8", ""),
    ],
)
def test_supported_encoding_is_detected(codec, text, numeric_row_count):
    text += "1024,2020-01-01\n" * numeric_row_count + text
    assert decode(text.encode(codec), None) == (text, codec)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_valid_utf8_is_always_decoded_as_utf8(text):
    assert decode(text.encode(), None) == (text, "utf-8")


@given(st.binary(max_size=60))
def test_any_bytes_decode_or_raise_a_user_error(data):
    try:
        text, codec = decode(data, None)
    except TonespellError as error:
        assert "--encoding" in str(error) or "binary" in str(error)  # noqa: PT017
    else:
        assert data.decode(codec) == text


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\x7fELF\2\1\1" + bytes(40), bytes(range(256))])
def test_binary_data_is_not_text(data):
    with pytest.raises(NotTextError):
        decode(data, None)


@pytest.mark.parametrize("word", ["系统", "学习", "目录", "图片"])
def test_gbk_that_is_valid_utf8_is_ambiguous(word):
    with pytest.raises(TonespellError, match="--encoding"):
        reject_ambiguous_utf8(f"id,text\n1,{word}\n".encode("gbk").decode())


@pytest.mark.parametrize("text", ["café", "Xin chào", "Tôi đi", "to\u0302i", "5°C", "Привет мир", "系统", "abc"])
def test_ordinary_utf8_is_not_ambiguous(text):
    assert reject_ambiguous_utf8(f"id,text\n1,{text}\n") is None


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        ("工师".encode("gb2312"), "utf-8", "not valid utf-8 text"),
        (b"abc", "utf-9", "unknown encoding 'utf-9'"),
        (b"abc", "hex", "unknown encoding 'hex'"),
        (b"\xa2\xcc" + "胎胚".encode("big5"), "big5", "would write back differently"),
    ],
)
def test_unusable_explicit_encoding_is_an_error(data, encoding, message):
    with pytest.raises(TonespellError, match=message):
        fix_document(data, ".txt", encoding=encoding)


def test_directory_walk_reports_an_uncertain_file_and_does_not_modify_it(run, tmp_path):
    (tmp_path / "letter.txt").write_bytes(UNCERTAIN_INPUTS["vni"])
    process = run("fix", "--write", "--model", "fast", ".")
    assert process.returncode == 2
    assert "letter.txt: not valid UTF-8, and the encoding is uncertain" in process.err
    assert (tmp_path / "letter.txt").read_bytes() == UNCERTAIN_INPUTS["vni"]
