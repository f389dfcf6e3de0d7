from unittest.mock import patch

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from tests.formats.cases import expand_cases, join_fragments
from tests.known_errors import fix_document
from tonespell import TonespellError
from tonespell.formats import open_document
from tonespell.formats.markdown import events

CASES = {
    ".md": [
        "# 公⟦圆|园⟧\n\n🏃公**⟦圆|园⟧**，`公圆` $公圆$ [公⟦圆|园⟧](公圆.md) ![公⟦圆|园⟧](a.png)\n",
        "```\n公圆\n```\n\n    公圆\n\n$$\n公圆\n$$\n",
        "---\ntitle: 公⟦圆|园⟧\n公圆: 1\nslug: 公圆\n---\n正文公⟦圆|园⟧\n",
        "> 去公\n> ⟦圆|园⟧\n\n- 公\n- 圆\n\nchia\n*⟦sẽ|sẻ⟧*\n",
        "[公圆] [[公圆]] <http://公圆.cn> [公⟦圆|园⟧][公圆]\n\n[公圆]: http://a.cn\n",
        "| 公 | 圆 |\n|---|---|\n| 公⟦圆|园⟧ | 工⟦|程⟧师 |\n",
        "<div>\n公<b>⟦圆|园⟧</b>\n</div>\n\n<code>公圆</code> 公<i>⟦圆|园⟧</i> <!-- 公圆 -->\n",
        "用 <code> 标签\n\n公⟦圆|园⟧[^1]\n\n[^1]: 公⟦圆|园⟧\n",
        '⟦甲|\\<"a,b" \\& \\*c\\*\\>⟧ ⟦胎|胚⟧<b>⟦胚|胎⟧</b>',
        "开头\n\n---\n## 公⟦圆|园⟧\n---\n\n+++\n公⟦圆|园⟧\n+++\n",
        "---\n公⟦圆|园⟧\n\n---\n",
        "```\n公圆\n```\n\n公⟦圆|园⟧\n\n    公圆\n",
        '公⟦圆|园⟧ <script>s="公圆"</script> <style>/*公圆*/</style> 公⟦圆|园⟧\n',
        'a <script>\nf("公圆")\n\ng("公圆")</script> 公⟦圆|园⟧\n\n用 <script> 标签\n\n公⟦圆|园⟧',
        '> <div\n> class="公圆">公⟦圆|园⟧</div>\n',
        '<div lang="ja">\n\n公圆\n\n</div>\n\n<span lang="ja">公圆</span>公⟦圆|园⟧',
        "公⟦圆|园⟧[^公圆] [[公圆|公⟦圆|园⟧]] [公圆][]\n\n[公圆]: a\n",
        '{% highlight js %}\nf({a: "公圆"})\n\n公圆\n{% endhighlight %}\n公⟦圆|园⟧',
        "{{< highlight go >}}\n公圆\n{{< /highlight >}}\n\n公⟦圆|园⟧\n\n{% codeblock %}\n公圆\n{% endcodeblock %}",
        "{% highlight js %}\n\n公⟦圆|园⟧\n\n{% highlight js %}\n公圆\n{% endhighlight %}",
        "见 [公⟦圆|园⟧]: 不是 定义\n",
        'import A from "./公圆.md"\n\n公⟦圆|园⟧',
        "---\nslug: 公圆\ndescription: >- # 公圆\n  去公\n  ⟦圆|园⟧\nsummary: |\n  公⟦圆|园⟧\ntags: [公圆]\n---\n",
        "---\ntitle: 公⟦圆|园⟧ # 公圆\n\"summary\": 'it''s 公⟦圆|园⟧'\nexcerpt: \"公⟦\\u5706|\\u56ed⟧\"\n---\n",
        "---\ncode: |\n  title: 公圆\ntitle:\n  公圆: 1\n---\n",
        "---\ntitle: a: b\n公圆: 1\n---\n公⟦圆|园⟧",
        '+++\ntitle = \'公⟦圆|园⟧\' # 公圆\nslug = "公圆"\nsummary = """\n公⟦圆|园⟧"""\n+++\n',
        '{\n  "title": "公⟦圆|园⟧",\n  "公圆": "公圆"\n}\n\n公⟦圆|园⟧',
        "[a](#公圆-1)\n\n# 去公⟦圆|园⟧\n\n## 公圆\n\n公⟦圆|园⟧",
        "[a](#%E5%85%AC%E5%9C%86)\n\n公*圆*\n===\n",
        "[[#chia sẽ]]\n\n# Chia `x` y\n\n# chia sẽ",
        '<a href="#chia-se">a</a>\n\n> # chia sẽ\n',
        "[a](#公圆)\n\n# 公⟦圆|园⟧ {#公圆}\n",
    ],
    ".mdx": [
        'import A from "./公圆"\nexport const a = {\n  b: "}",\n\n  c: `公圆${"`"}`,\n}\n\n公⟦圆|园⟧ {f("公圆")}\n',
        '<A b={{ c: "公圆>" }} d="公圆" title="公⟦圆|园⟧"\n  {...e}>\n\n    去公\n    ⟦圆|园⟧ `公圆`\n</A>\n',
        "<A>\n    ```js\n    f({'公圆'\n    ```\n    [公⟦圆|园⟧](公圆)\n</A>\n\n{/* 公圆\n\n公圆 */}\n",
        "---\ntitle: 公⟦圆|园⟧\n---\nimport A from '公圆'\n\n`{` \\{ 公⟦圆|园⟧ <>公⟦圆|园⟧</> <code>公圆</code> a<b",
    ],
}


@pytest.mark.parametrize(("extension", "source", "expected"), expand_cases(CASES))
def test_only_prose_is_changed(extension, source, expected):
    assert fix_document(source, extension) == expected


def test_unclosed_mdx_expression_is_an_error():
    with pytest.raises(TonespellError, match="line 2: not valid MDX"):
        open_document(b"a\n{b", ".mdx")


@given(
    join_fragments(
        *("甲\n", "\n", "- 乙\n", "  丙\n", "    丁\n", "> 戊\n", "```\n", "|己|庚|\n|-|-|\n", "|辛|`壬|癸`|\n"),
        *(
            "[子]\n",
            "\n[子]: a\n\n",
            "===\n",
            "<pre>\n",
            "</pre>\n",
            "1. 丑\n",
            "2. 寅\n",
            "[子]: a\n",
            "[子]:\n",
            '"题\n',
        ),
        *("---\n", "$$\n", "[^a]: 卯\n", "辰[^a]\n", "<!--\n", "-->\n", "<code>\n", "`巳\n", "# 午\n"),
    )
)
@example("[子]: a\n    丁\n\n甲\n")
@example("- 乙\n\n[子]: a\n2. 寅\n甲\n")
def test_markdown_gives_the_same_prose_in_chunks(source):
    expected = open_document(source.encode(), ".md").prose.text.split()
    for chunk_length in (1, 4, 12):
        with patch.object(events, "_CHUNK_LENGTH", chunk_length):
            assert open_document(source.encode(), ".md").prose.text.split() == expected


@given(join_fragments("公圆", " ", "a", "'", '"', "\\", ": ", "#", "\n", "🏃"), st.sampled_from([None, *"'\"|>"]))
def test_front_matter_reads_back_as_yaml_reads_it(title, style):
    dumped = yaml.safe_dump({"title": title, "slug": "公圆"}, default_style=style, allow_unicode=True, width=1000)
    result = next(yaml.safe_load_all(fix_document(f"---\n{dumped}---\n", ".md")))
    assert result == {"title": title.replace("圆", "园"), "slug": "公圆"}
