"""Hypothesis strategies: sentences with and without errors, mixed with strings that can shift offsets."""

import unicodedata

from hypothesis import strategies as st

SENTENCES = [
    "他每天早上都去公圆跑步。",
    "我以经吃过饭了",
    "這家圖書館很安靜，我常來這裡學席。",
    "我们明天一起去图书书馆。",
    "今天天气很好。",
    "Cảm ơn bạn đã chia sẽ.",
    unicodedata.normalize("NFD", "Chúng tôi đã hòan thành công việc."),
    "Hoc sinh dang lam bai tap",
    "Chị Thuỷ vừa mua một ổ khoá mới.",
    "The quick brown fox.",
]
FILLERS = [
    "",
    " ",
    "  ",
    "\n",
    "\r\n",
    "\t",
    "\u00a0",
    "\u200b",
    "\ufeff",
    "👩‍👩‍👧",
    "𠮷",
    "42",
    "https://example.com/a?b=1 ",
]

texts = st.lists(st.sampled_from(SENTENCES) | st.sampled_from(FILLERS) | st.text(max_size=6), max_size=7).map("".join)
