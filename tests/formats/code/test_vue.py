import random

import pytest

from tests.formats.cases import expand_cases, parse_case
from tests.known_errors import fix_document
from tonespell import TonespellError
from tonespell.formats import open_document

ELEMENTS = [
    '<p title="公⟦圆|园⟧" :alt="\'公圆\'" v-if="a > 公圆" @click="f(\'公圆\')" value="公圆">公<b>⟦圆|园⟧</b></p>',
    "<p>{{ a < b ? f({c: '公圆'}) : '</template>公圆' }}公⟦圆|园⟧</p>",
    "<template #a=\"{ b = '{{' }\">去公\n  ⟦圆|园⟧</template><template v-else />",
    "<!-- </template> 公圆 --><code>公圆</code>",
    "<A-b>⟦甲|&lt;&quot;a,b&quot; &amp; *c*&gt;⟧</A-b>",
]
BLOCKS = [
    '<script setup lang="ts" generic="T extends A<B>">\n// 公⟦圆|园⟧\nconst a = \'<template>公圆{{\'\n</script>',
    "<style>\n/* 公圆 */ a::after { content: '公圆' }\n</style>",
    '<i18n>{"a": "<p>公圆</p>"}</i18n>',
    '<template lang="pug">\np 公圆\n</template>',
    '<script lang="coffee">\na = b // 公圆\n</script><style src="公圆.css" />',
    "<!-- <template>公圆</template> -->",
]
CASES = [*(f"<template>\n{element}\n</template>\n" for element in ELEMENTS), *BLOCKS]


@pytest.mark.parametrize(("extension", "source", "expected"), expand_cases({".vue": CASES}))
def test_only_prose_is_changed(extension, source, expected):
    assert fix_document(source, extension) == expected


def test_random_components_round_trip():
    rng = random.Random(0)
    for _ in range(50):
        blocks = [f"<template><div>{'<hr>'.join(rng.choices(ELEMENTS, k=5))}</div></template>", *rng.sample(BLOCKS, 3)]
        source, expected = parse_case("\n".join(rng.sample(blocks, 4)), "\n")
        assert open_document(source.encode(), ".vue").serialize([]) == source.encode()
        assert fix_document(source, ".vue") == expected


@pytest.mark.parametrize("source", ["\n<template><p>", "\n<script>a", "<template>\n{{ a </template>"])
def test_unclosed_block_is_an_error(source):
    with pytest.raises(TonespellError, match=r"^line 2: not a valid Vue component: \S+ is never closed$"):
        open_document(source.encode(), ".vue")
