"""What the default models correct and what they leave unchanged, by category. The sentences are model-written."""

import json

import pytest

from tonespell import Checker

CORRECTIONS = {
    "a homophone of a whole word": (
        "这件事我们已经商亮过了，经济形式也在好转。",
        "这件事我们已经商量过了，经济形势也在好转。",
    ),
    "both halves of a word": (
        "请把这份文件交给公私的负责人，他会尽快楚里。",
        "请把这份文件交给公司的负责人，他会尽快处理。",
    ),
    "的 for 得": ("他跑的很快，把大家都甩在了后面。", "他跑得很快，把大家都甩在了后面。"),
    "的 for 地": ("孩子们高高兴兴的走进了教室。", "孩子们高高兴兴地走进了教室。"),
    "an idiom": ("听到这个消息，他迫不急待地跑回了家。", "听到这个消息，他迫不及待地跑回了家。"),
    "a missing character": ("我们要努力提高产品的质量和服水平。", "我们要努力提高产品的质量和服务水平。"),
    "an extra character": ("学校决定下个星期举行运动动会。", "学校决定下个星期举行运动会。"),
    "a rare character beside an error": ("饕餮盛宴以经开始了。", "饕餮盛宴已经开始了。"),
    "hỏi for ngã": ("Chúng ta cần suy nghỉ kỹ trước khi quyết định.", "Chúng ta cần suy nghĩ kỹ trước khi quyết định."),
    "a regional sound": ("Nhà máy này xản xuất hàng chăm tấn gạo.", "Nhà máy này sản xuất hàng trăm tấn gạo."),
    "Telex left in": ("Hôm nay tôi đi hocj ở truwowngf mới.", "Hôm nay tôi đi học ở trường mới."),
    "chat spellings": ("Mình ko biết có đi đc không.", "Mình không biết có đi được không."),
    "one token for two": ("Cảm ơn mn đã giúp đỡ mình.", "Cảm ơn mọi người đã giúp đỡ mình."),
    "a split syllable": ("Đây là một vấn đề rất quan tr ọng.", "Đây là một vấn đề rất quan trọng."),
    "a doubled syllable": ("Đây là ý kiến của của tôi về việc này.", "Đây là ý kiến của tôi về việc này."),
    "no diacritics": ("Sang nao toi cung danh rang roi uong ca phe.", "Sáng nào tôi cũng đánh răng rồi uống cà phê."),
    "the author's tone style": ("Chị Thuỷ học khoa hoà học.", "Chị Thuỷ học khoa hoá học."),
}
CORRECT_SENTENCES = {
    "names and places": "记者佟芮希在浙江省缙云县壶镇镇采访了村民麻锡根。",
    "brands": "他在喜茶买了一杯芝芝莓莓，又去名创优品逛了逛。",
    "slang": "这个操作太秀了，我直接破防了。",
    "fillers": "呃，那个，嗯，我觉得吧，这事儿挺悬的哈。",
    "pronouns": "我姐姐昨天来了，他说要住三天。我问哥哥，她也没意见。",
    "a classical quotation": "子曰：“学而时习之，不亦说乎？有朋自远方来，不亦乐乎？”",
    "classical prose": "先帝创业未半而中道崩殂，今天下三分，益州疲弊，此诚危急存亡之秋也。",
    "Cantonese": "佢哋今日唔得闲，听日先至返工。",
    "Japanese": "東京の会社で経済の勉強をしています。",
    "pinyin": "Wǒ měi tiān zǎo shang qù gōng yuán pǎo bù.",
    "English": "The cat sat on the mat and then ran to the door.",
    "Vietnamese names": "Ông Lò Văn Pản sống ở xã Chiềng Khoong, huyện Sông Mã.",
    "loanwords and units": "Tôi mua một ly cappuccino và 2 kg phô mai mozzarella.",
    "southern pronouns": "Tui hỏi ảnh rồi mà ảnh nói cổ chưa về.",
    "abbreviations": "UBND TP.HCM và Bộ GD&ĐT vừa ký thỏa thuận với ĐHQG.",
}


@pytest.mark.parametrize("kind", CORRECTIONS)
def test_error_is_corrected(checker, kind):
    source, expected = CORRECTIONS[kind]
    assert checker.check(source).corrected == expected


@pytest.mark.parametrize("language", ["auto", "zh", "vi"])
def test_correct_text_is_unchanged_under_every_language_setting(checker, language):
    results = Checker(language).check_many(CORRECT_SENTENCES.values())
    assert {kind: result.edits for kind, result in zip(CORRECT_SENTENCES, results, strict=True) if result.edits} == {}


@pytest.mark.xfail(reason="the limits on zh-default's card")
def test_new_slang_is_unchanged(checker):
    assert checker.check("这个操作太秀了，简直绝绝子，我直接破防了。").edits == ()


@pytest.mark.xfail(reason="the limits on zh-default's card")
def test_swapped_characters_are_corrected(checker):
    assert checker.check("这个问题需要我们认真研究，尽快决解。").corrected == "这个问题需要我们认真研究，尽快解决。"


def test_the_reported_cases_pass(checker, data):
    cases = list(map(json.loads, (data.parent / "cases/reported.jsonl").read_text(encoding="utf-8").splitlines()))
    failed_kinds = {case["kind"] for case in cases if checker.check(case["input"]).corrected != case["expected"]}
    assert failed_kinds == set()
