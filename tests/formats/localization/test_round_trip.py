"""Each file is written by one library or template, fixed, and then read back by an independent parser."""

import configparser
import json
import re
import tomllib
from xml.sax.saxutils import escape

import pytest
import yaml
from fluent.syntax import parse as parse_fluent
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from tests.formats.cases import join_fragments
from tests.known_errors import fix_document
from tonespell import TonespellError
from tonespell.formats import open_document
from tonespell.formats.localization import FORMATS

SEEDED = settings(max_examples=30, derandomize=True, deadline=None)
MESSAGES = join_fragments(
    "公圆", "。", " ", "'", '"', "\\", ": ", " # ", "=", "\n", "🏃", "&", "%1$s", "{n}", "<b>é</b>", max_size=10
).map(lambda text: f"好{text}好")


def quote_json(message, is_ascii):
    return json.dumps(message, ensure_ascii=is_ascii)


def create_yaml_codec(style):
    def write_yaml(message, is_ascii):
        return yaml.safe_dump({"公圆": [message]}, default_style=style, allow_unicode=not is_ascii, width=1000)

    return ".yml", write_yaml, lambda source: yaml.safe_load(source)["公圆"][0]


def create_xml_codec(extension, template):
    def write_xml(message, is_ascii):
        source = template.format(escape(message))
        return source.encode("ascii", "xmlcharrefreplace").decode() if is_ascii else source

    def read_xml(source):
        root = etree.fromstring(source)
        assert root.findtext(".//source") == "公圆"
        return root.findtext(".//*[@id='a']")

    return extension, write_xml, read_xml


def read_ini(source):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(source)
    return parser["公圆"]["公圆"]


def read_fluent(source):
    (element,) = parse_fluent(source).body[0].value.elements
    return element.value


#: An extension, a writer, and a parser that returns the message. The escapes of JSON are a subset of some formats'.
CODECS = {
    **{f"yaml{style or ''}": create_yaml_codec(style) for style in (None, "'", '"', "|", ">")},
    "toml": (".toml", lambda text, _: f'"公圆" = {quote_json(text, False)}', lambda text: tomllib.loads(text)["公圆"]),
    "ini": (".ini", lambda text, _: "[公圆]\n公圆 = " + re.sub("[#\n]", "", text), read_ini),
    "properties": (
        ".properties",
        lambda text, is_ascii: f"公圆={quote_json(text, is_ascii)[1:-1]}",
        lambda text: json.loads(f'"{text.removeprefix("公圆=")}"'),
    ),
    "strings": (
        ".strings",
        lambda text, _: f'"公圆" = {quote_json(text, False)};',
        lambda text: json.loads(text.removeprefix('"公圆" = ').removesuffix(";")),
    ),
    "fluent": (".ftl", lambda text, _: "a = " + re.sub("[{}]", "", text).replace("\n", "\n  "), read_fluent),
    "arb": (".arb", lambda text, is_ascii: quote_json({"公圆": text}, is_ascii), lambda text: json.loads(text)["公圆"]),
    "android": create_xml_codec(".xml", "<resources><source>公圆</source><string id='a'>{}</string></resources>"),
    "xliff": create_xml_codec(
        ".xlf", "<xliff><segment><source>公圆</source><target id='a'>{}</target></segment></xliff>"
    ),
    "qt": create_xml_codec(
        ".xml", "<TS><message><source>公圆</source><translation id='a'>{}</translation></message></TS>"
    ),
}


@pytest.mark.parametrize(("extension", "write_file", "read_message"), CODECS.values(), ids=CODECS)
@SEEDED
@given(MESSAGES, st.booleans())
def test_fix_changes_only_the_message(extension, write_file, read_message, message, is_ascii):
    source = write_file(message, is_ascii)
    assert open_document(source.encode(), extension).serialize([]) == source.encode()
    corrected = fix_document(source, extension)
    assert read_message(corrected) == read_message(source).replace("圆", "园")
    assert len(corrected) == len(source)


@pytest.mark.parametrize("extension", [row.extensions[0] for row in FORMATS.values() if row.extensions])
@SEEDED
@given(join_fragments("a = ", "a: ", *"公圆\"'\\[]{}<>;#|&\n\r ", "<resources>", "\\u", '"""', max_size=12))
def test_any_text_is_rejected_or_has_only_its_errors_changed(extension, source):
    try:
        corrected = fix_document(source, extension)
    except TonespellError:
        return
    assert corrected.replace("园", "圆") == source
