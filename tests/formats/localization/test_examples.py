import re

import pytest

from tests.formats.cases import parse_case
from tests.known_errors import fix_document
from tonespell import Edit, TonespellError
from tonespell.formats import open_document
from tonespell.formats.prose import UnsafeEdit

CASES = {
    ".yml": [
        "# 公圆\n公圆: 🏃公⟦圆|园⟧ # 公圆\nlist:\n  - 公⟦圆|园⟧\n  - {公圆: 公⟦圆|园⟧, b: [公⟦圆|园⟧]}\n",
        "c: &d # 公圆\n  公⟦圆|园⟧\ne: *d\nf: !Ref 公圆\ng: !!str 公⟦圆|园⟧\n",
        "? [公圆, {a: 公圆}]\n: 公⟦圆|园⟧\n---\n公⟦圆|园⟧\n",
        "a: >- # 公圆\n  去公\n  ⟦圆|园⟧\nb: |\n  公⟦圆|园⟧\n# 公圆\nc: chia\n  ⟦sẽ|sẻ⟧\nd: |\ne:\n",
        "a: 'it''s 公⟦圆|园⟧'\nb: \"\\ud83c\\udfc3\\u516C⟦\\u5706|\\u56ED⟧\"\nc: \"公\\\n  ⟦圆|园⟧, 公\\n圆\"\n",
        'a: "⟦甲|<\\"a,b\\" & *c*>⟧"\nb: 甲\n',
        "slug: 公圆\naliases: [公圆]\nja:\n  a: 公圆\nzh:\n  a: 公⟦圆|园⟧\n",
        "if: a == '公圆'\nargs: [公圆]\nentrypoint: 公圆\nscripts:\n  a: grep 公圆\nname: 公⟦圆|园⟧\n",
        "{{- if .a }}\nb: 公圆\n{{- end }}\n",
        'a: "{{ 公圆 }}公⟦圆|园⟧\x93\ufeff"\nb: 公⟦圆|园⟧\n',
    ],
    ".toml": [
        '# "公圆"\n["公圆"]\n"公圆"."公圆" = "公⟦圆|园⟧" # 公圆\n[[a."公圆"]]\nb = 1979-05-27\nc = \'公⟦圆|园⟧\'\n',
        'a = [\n  ["公⟦圆|园⟧"], # "公圆"\n  { "公圆" = "公⟦圆|园⟧", id = "公圆" }, "公⟦圆|园⟧",\n]\n["公圆"]\n',
        'a = """\n公\\\n  ⟦圆|园⟧ "公⟦圆|园⟧""""\nb = \'\'\'公⟦圆|园⟧\\\'\'\'\nc = "公⟦\\u5706|\\u56ed⟧"\n',
        '[ja]\na = \'公圆\'\n[zh]\nb = "⟦甲|<\\"a,b\\" & *c*>⟧"\n',
    ],
    ".ini": [
        '; 公圆\n# a=公圆\n[公圆]\n公圆 = 公⟦圆|园⟧ ; 公圆\nb: 公⟦圆|园⟧\nc = "a ; 公⟦圆|园⟧" ; 公圆\n公圆\n',
        "a = 公⟦圆|园⟧\n  公⟦圆|园⟧\n  公圆 = 公⟦圆|园⟧\nName[ja]=公圆\nb =\n\t公⟦圆|园⟧\nc=a\\nchia ⟦sẽ|sẻ⟧\nd=甲",
    ],
    ".properties": [
        "# a=公圆\\\n公圆=公⟦圆|园⟧\n! 公圆\n公圆\\ 公圆 : 公⟦圆|园⟧\n公圆 公⟦圆|园⟧\n公\\\n  圆\n",
        "a=chia \\\n    ⟦sẽ|sẻ⟧\\nchia ⟦sẽ|sẻ⟧\\\\\n公圆=a\\",
        "a=\\u516c⟦\\u5706|\\u56ed⟧\nb=\\u516C\\\n  ⟦\\u5706|\\u56ED⟧\nc=\\u5de5⟦|\\u7a0b⟧\\u5e08\n",
        "# 注\na=chia s⟦\\u1ebd|\\u1ebb⟧\n",
    ],
    ".strings": [
        '/* "a" = "公圆"; */\n"公圆" = "公⟦圆|园⟧"; // 公圆\nb="%1$@ \\"公⟦\\U5706|\\U56ed⟧\\"";\n"公圆";\n',
        '"a" = "⟦甲|<\\"a,b\\" & *c*>⟧";',
    ],
    ".ftl": [
        '# 公圆\na = 公⟦圆|园⟧ { $b } { "公圆" }\n    .title = 公⟦圆|园⟧\n'
        "    .accesskey = 公圆\n-c = 公⟦圆|园⟧\n    .d = 公圆\n",
        "a =\n    { $n ->\n        [one] 公⟦圆|园⟧公\n"
        '       *[other] 圆 <a name="{ $b }公圆">公</a>⟦圆|园⟧\n    } 公⟦圆|园⟧\n',
        "### 公圆\n#\n\na = 公⟦圆|园⟧\n\nb = 公⟦圆|园⟧\n\n  公⟦圆|园⟧\nc = 公⟦圆|园⟧\n# d = 公圆",
        "<#if a>公圆</#if>\n",
    ],
    ".arb": [
        '{"@@locale": "zh_CN", "公圆": "公⟦圆|园⟧",\n'
        '"@公圆": {"description": "公圆", "placeholders": {"a": ["公圆"]}}}',
        '{"a": "公圆", "@@locale": "ja"}',
    ],
    ".xml": [
        '<?xml version="1.0"?>\n<!-- <a> -->\n<resources>'
        '<!-- 公圆 --><string name="公圆>">🏃公<b>⟦圆|园⟧</b></string>\n'
        '<string translatable="false">公圆</string><string/><color>公圆</color><style><item>公圆</item></style>\n'
        '<string-array translatable="false"><item>公圆</item></string-array>\n'
        '<plurals><item quantity="other">%d 公⟦圆|园⟧</item></plurals></resources>',
        '<resources><string>"chia\n'
        '  ⟦sẽ|sẻ⟧" \\\'公⟦&#22278;|&#22253;⟧ <xliff:g id="a">公<b>公圆</b></xliff:g>圆</string>'
        '<string><![CDATA[<a href="公圆">公</a>⟦圆|园⟧]]> &lt;i title="公圆">公⟦\\u5706|\\u56ed⟧&lt;/i></string>'
        '<string>⟦甲|&lt;\\"a,b\\" &amp; *c*&gt;⟧</string></resources>',
        '<!DOCTYPE resources [<!ENTITY a "公圆">]><resources><string name="&a;">&a;公⟦圆|园⟧</string></resources>',
        '<resources tools:locale="ja"><string>公圆</string></resources>',
        "<project><string>公圆</string></unbalanced>",
        '<!DOCTYPE TS><TS language="zh_CN"><context><name>公圆</name><message><source>公圆</source>\n'
        "<comment>公圆</comment><translation>公⟦圆|园⟧(&amp;P) &amp;chia ⟦sẽ|sẻ⟧ chia &amp;sẽ</translation></message>\n"
        '<message><translation type="vanished">公圆</translation></message><message><translation type="unfinished">\n'
        "<numerusform>%n 公⟦圆|园⟧公</numerusform><numerusform>圆</numerusform></translation></message></context></TS>",
        '<TS language="ja_JP"><context><message><translation>公圆</translation></message></context></TS>',
    ],
    ".xlf": [
        '<xliff version="1.2"><file source-language="ja" target-language="zh-CN"><body>'
        "<trans-unit><source>公圆</source>\n"
        '<target>公<g id="1">⟦圆|园⟧</g><ph>公圆</ph>公<x/>圆 公<bpt>公圆</bpt>⟦圆|园⟧<ept>a</ept>\n'
        '<mrk mtype="protected">公圆</mrk></target><note>公圆</note><alt-trans><target>公圆</target></alt-trans>\n'
        '</trans-unit><trans-unit translate="no"><target>公圆</target></trans-unit>\n'
        '<trans-unit><target xml:lang="ja">公圆</target></trans-unit></body></file>\n'
        '<file target-language="ja"><trans-unit><target>公圆</target></trans-unit></file></xliff>',
        '<x:xliff version="2.0" srcLang="en" trgLang="vi"><x:unit><x:segment><x:source>chia sẽ</x:source>\n'
        "<x:target>chia\n  <x:pc>⟦sẽ|sẻ⟧</x:pc></x:target></x:segment></x:unit>\n"
        '<x:group translate="no"><x:unit translate="yes"><x:segment><x:target>公⟦圆|园⟧</x:target></x:segment>'
        "</x:unit></x:group></x:xliff>",
        '<xliff><segment><target>公⟦圆|园⟧<pc><sm translate="no"/>公圆</pc>公圆<em/></target></segment></xliff>',
        '<xliff trgLang="ja"><unit><segment><target>公圆</target></segment></unit></xliff>',
    ],
}


@pytest.mark.parametrize("line_terminator", ["\n", "\r\n"])
@pytest.mark.parametrize(("extension", "case"), [(extension, case) for extension in CASES for case in CASES[extension]])
def test_only_prose_is_changed(extension, case, line_terminator):
    source, expected = parse_case(case, line_terminator)
    assert fix_document(source, extension) == expected


@pytest.mark.parametrize(
    ("extension", "template", "encoding"),
    [
        (".strings", '\ufeff"a" = "公{}";', "utf-16-le"),
        (".strings", '\ufeff"a" = "公{}";', "utf-16-be"),
        (".xml", '<?xml version="1.0" encoding="GBK"?><resources><string>公{}</string></resources>', "gbk"),
        (
            ".xml",
            '\ufeff<?xml version="1.0" encoding="UTF-16"?><resources><string>公{}</string></resources>',
            "utf-16-le",
        ),
    ],
)
def test_encoding_is_kept(extension, template, encoding):
    assert fix_document(template.format("圆").encode(encoding), extension) == template.format("园").encode(encoding)


def test_properties_can_be_latin_1():
    assert fix_document(b"# \xa9\na=\xe0 \\u516c\\u5706", ".properties") == b"# \xa9\na=\xe0 \\u516c\\u56ed"


@pytest.mark.parametrize(
    ("extension", "source", "original", "replacement", "reason"),
    [
        (".yml", "a: nó\n", "nó", "no", "put the value in quotes"),
        (".yml", "a: [甲 乙]\n", "甲", "a,b", "put the value in quotes"),
        (".yml", "{{ if a }}\nb: 甲\n", "甲", "乙", "template"),
        (".toml", "a = '甲'\n", "甲", "a'b", "double quotes"),
        (".ini", "a = 甲\n", "甲", "a ;b", "special"),
        (".ftl", "a = 甲\n", "甲", "{", "Fluent syntax"),
        (".arb", '{"a": "{n} 甲"}', "甲", "{", "placeholder"),
        (".properties", "a=Mở &tẹp", "tẹp", "tệp", "shortcut mark"),
        (".xml", "<resources><string><![CDATA[丙甲乙]]></string></resources>", "甲", "]]>", "CDATA"),
    ],
)
def test_edit_that_would_break_the_syntax_is_unsafe(extension, source, original, replacement, reason):
    document = open_document(source.encode(), extension)
    start = document.prose.text.index(original)
    edit = document.locate_edit(Edit(start, start + len(original), original, replacement, 1.0, "sound"))
    assert isinstance(edit, UnsafeEdit)
    assert reason in edit.reason


@pytest.mark.parametrize(
    ("extension", "source", "message"),
    [
        (".yml", "a: 甲\nb: c: d\n", "line 2: not valid YAML: mapping values"),
        (".yml", "a: \x01", "not valid YAML: it has control characters"),
        (".yml", "[" * 201 + "]" * 201, "nested more than 200 deep"),
        (".toml", 'a = 1\nb = "甲\n', "line 2: not valid TOML"),
        (".toml", "a = " + "[" * 10_000, "nested more than 200 deep"),
        (".toml", "a." * 10_000 + "a = 1", "nested more than 200 deep"),
        (".ini", "a = 1\n[b\n", "line 2: not valid INI"),
        (".properties", "a=1\nb=\\u12", "line 2: not valid Java properties"),
        (".strings", '"a" = "b";\n"c" = "d"\n"e" = "f";', "line 2: not valid Apple strings"),
        (".ftl", "a = b\nc = }\n", "line 2: not valid Fluent"),
        (".ftl", "a = " + "{" * 10_000, "nested too deeply"),
        (".arb", '{"a":\n}', "line 2: not valid JSON"),
        (".xml", "<resources>\n<string></resources>", "line 2: not valid XML: mismatched tag"),
        (".xml", "<resources>" + "<a>" * 10_000, "nested more than 200 deep"),
        (".xlf", "<html/>", "the root element must be"),
    ],
    ids=lambda value: value[:20],
)
def test_malformed_file_gives_one_line(extension, source, message):
    with pytest.raises(TonespellError, match=re.escape(message)) as error:
        open_document(source.encode(), extension)
    assert "\n" not in str(error.value)


def test_xml_entity_is_not_expanded():
    source = '<!DOCTYPE resources [<!ENTITY a "<string>公圆</string>"><!ENTITY b "false">]>'
    source += '<resources>&a;<string translatable="&b;">甲&a;</string></resources>'
    assert open_document(source.encode(), ".xml").prose.text.strip() == "甲\ufffc"


def test_xml_offsets_hold_across_chunks():
    source = "<resources>" + '<string name="名">🏃公圆</string><string/>' * 1000 + "</resources>"
    assert fix_document(source, ".xml") == source.replace("圆", "园")
