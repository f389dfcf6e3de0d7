"""Describe an edit to its reviewer: in English for reports, and in the text's language for comments in documents."""

from typing import Literal

from tonespell.edits import Edit
from tonespell.languages import LANGUAGES
from tonespell.languages.chinese.script import score_script

type Locale = Literal["zh-CN", "zh-TW", "vi-VN", "en-US"]

#: For each locale, a label for each edit kind of its language, and for the other parts of a comment.
_LABELS: dict[Locale, dict[str, str]] = {
    "zh-CN": {
        "sound": "音同或音近的别字",
        "shape": "形近的别字",
        "particle": "“的、地、得”混用",
        "missing": "漏字",
        "extra": "多字",
        "swapped": "字序颠倒",
        "variant": "字形不规范",
        "term": "与词表中的术语不一致",
        "dictionary": "替换表规定的写法",
        "style": "简繁不符合要求",
        "other": "疑似错别字",
        "separator": "：",
        "insert": "补入",
        "delete": "删去",
        "alternatives": "其他改法",
        "confidence": "置信度",
        "severity": "级别",
        "error": "错误",
        "warning": "警告",
        "info": "提示",
    },
    "zh-TW": {
        "sound": "音同或音近的別字",
        "shape": "形近的別字",
        "particle": "「的、地、得」混用",
        "missing": "漏字",
        "extra": "贅字",
        "swapped": "字序顛倒",
        "variant": "字形不規範",
        "term": "與詞表中的術語不一致",
        "dictionary": "替換表規定的寫法",
        "style": "簡繁不符合要求",
        "other": "疑似錯別字",
        "separator": "：",
        "insert": "補入",
        "delete": "刪去",
        "alternatives": "其他改法",
        "confidence": "可信度",
        "severity": "級別",
        "error": "錯誤",
        "warning": "警告",
        "info": "提示",
    },
    "vi-VN": {
        "sound": "Nhầm âm gần giống",
        "shape": "Nhầm chữ có hình gần giống",
        "missing": "Thiếu từ",
        "extra": "Thừa từ",
        "swapped": "Sai thứ tự",
        "tone": "Sai dấu thanh",
        "diacritics": "Sai hoặc thiếu dấu",
        "restoration": "Câu gõ không dấu",
        "keystrokes": "Sót phím gõ Telex hoặc VNI",
        "typo": "Lỗi đánh máy",
        "abbreviation": "Viết tắt",
        "spacing": "Thiếu hoặc thừa khoảng trắng",
        "variant": "Ký tự không chuẩn",
        "term": "Khác với thuật ngữ trong danh sách",
        "dictionary": "Theo danh sách thay thế",
        "style": "Sai kiểu đặt dấu đã quy định",
        "unknown": "Không có trong từ điển, chưa rõ cách sửa",
        "other": "Có thể sai chính tả",
        "separator": ": ",
        "insert": "thêm ",
        "delete": "bỏ ",
        "alternatives": "Gợi ý",
        "confidence": "Độ tin cậy",
        "severity": "Mức độ",
        "error": "lỗi",
        "warning": "cảnh báo",
        "info": "lưu ý",
    },
    # Only the user's replacements apply to text in other languages.
    "en-US": {
        "other": "From the list of replacements",
        "separator": ": ",
        "insert": "insert ",
        "delete": "delete ",
        "alternatives": "Alternatives",
        "confidence": "Confidence",
        "severity": "Severity",
        "error": "error",
        "warning": "warning",
        "info": "info",
    },
}


def format_message(edit: Edit) -> str:
    if not edit.is_change:
        guesses = ", ".join(f'"{text}"' for text in edit.alternatives)
        return f'unknown word "{edit.original}"' + (f": did you mean {guesses}?" if guesses else "")
    if not edit.original:
        return f'insert "{edit.replacement}"'
    return f'"{edit.original}" → "{edit.replacement}"' if edit.replacement else f'delete "{edit.original.strip()}"'


def select_locale(edit: Edit, context: str, document_script_score: int) -> Locale:
    """`context` is the text around `edit`. `document_script_score` decides where it is valid in both scripts."""
    is_replacement = edit.kind == "dictionary"
    if LANGUAGES["zh"].contains_script(edit.original + edit.replacement + (context if is_replacement else "")):
        return "zh-TW" if (score_script(context) or document_script_score) > 0 else "zh-CN"
    return "en-US" if is_replacement and not LANGUAGES["vi"].matches_language(context) else "vi-VN"


def format_comment(edit: Edit, locale: Locale) -> list[str]:
    """Return the lines of a comment. The first has the reason and the edit, so it is clear at any anchor."""
    labels = _LABELS[locale]

    def quote_text(text: str) -> str:
        return f"「{text}」" if locale == "zh-TW" else f"“{text}”"

    def format_line(key: str, value: str) -> str:
        return labels.get(key, labels["other"]) + labels["separator"] + value

    if not edit.is_change:
        change = quote_text(edit.original)
    elif edit.original and edit.replacement:
        change = f"{quote_text(edit.original)} → {quote_text(edit.replacement)}"
    else:
        text = edit.original + edit.replacement
        change = labels["delete" if edit.original else "insert"] + quote_text(text.strip() or text)
    lines = [format_line("other" if edit.kind == "unknown" and edit.is_change else edit.kind, change)]
    if edit.alternatives:
        choices = (quote_text(text) if text else labels["delete"].strip() for text in edit.alternatives)
        lines.append(format_line("alternatives", ("、" if locale.startswith("zh") else ", ").join(choices)))
    lines.append(format_line("severity", labels[edit.severity]))
    if edit.is_change:
        lines.append(format_line("confidence", f"{edit.confidence:.0%}"))
    return lines
