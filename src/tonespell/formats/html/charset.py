"""The encoding that an HTML file declares."""

import re

import webencodings

from tonespell.formats.document import MAX_HEADER_BYTES
from tonespell.formats.html.tokenizer import tokenize

_XML_DECLARATION = re.compile(r"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']+)""")
_CONTENT_CHARSET = re.compile(r"""charset\s*=\s*["']?([^\s;"']+)""", re.IGNORECASE)
#: The HTML standard's substitutions for a <meta>, and the Encoding standard's decoder for GBK.
_CODEC_OVERRIDES = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "cp1252", "gbk": "gb18030"}


def find_html_charset(data: bytes, *, is_xhtml: bool) -> str | None:
    """Return the Python codec for the first valid label, as WHATWG defines it: ISO-8859-1 is Windows-1252."""
    header, labels = data[:MAX_HEADER_BYTES].decode("latin-1"), []
    for token in tokenize(header):
        if token.name == "meta":
            attributes = {name: value or "" for name, value in token.attributes.items()}
            labels.append(attributes.get("charset", ""))
            if attributes.get("http-equiv", "").lower() == "content-type":
                labels += _CONTENT_CHARSET.findall(attributes.get("content", ""))
    if declaration := _XML_DECLARATION.match(header):
        labels.insert(0 if is_xhtml else len(labels), declaration[1])
    for encoding in filter(None, map(webencodings.lookup, labels)):
        # WHATWG's Big5 is the union of two Python codecs.
        if encoding.name == "big5" and "\ufffd" not in data.decode("cp950", "replace"):
            return "cp950"
        if encoding.name != "replacement":
            return _CODEC_OVERRIDES.get(encoding.name, str(encoding.codec_info.name))
    return None
