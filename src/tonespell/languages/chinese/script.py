"""Simplified and Traditional script. Models use Simplified, and replacements are converted to the text's script."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

import opencc

from tonespell.text.segmentation import HAN

HAN_RUN = re.compile(f"[{HAN}]+")
#: The sign of a script score. Zero means that the text is valid in both scripts.
_SCRIPT_SIGNS = {"simplified": -1, "traditional": 1}
#: The number of characters on each side of a replacement that select its Traditional form, and its script.
_CONVERSION_CONTEXT, _SCRIPT_CONTEXT = 4, 128

_load_converter = cache(opencc.OpenCC)


def _convert_script(text: str, opencc_config: str) -> str:
    """Convert only Han characters, and only one to one, so that offsets are preserved."""

    def convert_match(match: re.Match[str]) -> str:
        converted: str = _load_converter(opencc_config).convert(match[0])
        return converted if len(converted) == len(match[0]) else match[0]

    return HAN_RUN.sub(convert_match, text)


@cache
def _get_script_sign(character: str) -> int:
    # GB 2312 encodes the common Simplified characters, and Big5 the common Traditional ones.
    if character.encode("gb2312", "ignore"):
        return 0 if character.encode("big5", "ignore") else -1
    return int(any(_convert_script(character, config) != character for config in ("tw2s", "hk2s")))


def score_script(text: str) -> int:
    return sum(map(_get_script_sign, "".join(HAN_RUN.findall(text))))


@cache
def standardize_variant(character: str) -> str:
    """Map a Hong Kong variant that is in neither GB 2312 nor Big5, such as 衞, to its standard form."""
    is_standard = character.encode("gb2312", "ignore") or character.encode("big5", "ignore")
    return character if is_standard else _convert_script(character, "hk2t")


def _convert_to_simplified(sentence: str, is_traditional: bool) -> str:
    return _convert_script("".join(map(standardize_variant, sentence)), "tw2s" if is_traditional else "t2s")


def to_simplified(sentence: str) -> str:
    """Normalize `sentence` for a model. Isolated Traditional characters are converted too, so they are not errors."""
    signs = list(map(_get_script_sign, "".join(HAN_RUN.findall(sentence))))
    if 1 in signs or -1 not in signs:
        sentence = _convert_to_simplified(sentence, sum(signs) >= 0)
    return sentence.replace("妳", "你")


class ChineseStyle:
    """Renders replacements in the script of their sentence or, if that is ambiguous, of the whole text."""

    def __init__(self, text: str, required_style: str | None = None) -> None:
        self._text, self._required_sign = text, _SCRIPT_SIGNS.get(required_style or "")

    @cached_property
    def _text_score(self) -> int:
        return score_script(self._text)

    @cached_property
    def _preferred_variants(self) -> dict[int, int]:
        """A translation table from Taiwan's standard forms to the variants that are more frequent in the text."""
        pairs, count = zip("裡為著臺衛敘線說", "裏爲着台衞敍綫説", strict=True), self._text.count
        return {ord(standard): ord(variant) for standard, variant in pairs if count(variant) > count(standard)}

    def render_replacement(self, target: str, sentence: str, start: int, end: int) -> str:
        context = sentence[max(0, start - _SCRIPT_CONTEXT) : end + _SCRIPT_CONTEXT]
        if (self._required_sign or score_script(context) or self._text_score) <= 0:
            return target
        # 发 is 髮 in 头发 and 發 in 发现, so the neighbors are converted with it.
        before = to_simplified(sentence[max(0, start - _CONVERSION_CONTEXT) : start])
        phrase = _convert_script(before + target + to_simplified(sentence[end : end + _CONVERSION_CONTEXT]), "s2tw")
        return phrase[len(before) : len(before) + len(target)].translate(self._preferred_variants)

    def find_style_violations(self, sentence: str) -> Iterator[tuple[int, int, str]]:
        if not (sign := self._required_sign):
            return
        score = score_script(sentence)
        converted = _convert_script(sentence, "s2tw") if sign > 0 or score <= 0 else sentence
        if sign < 0:  # Only from Traditional does OpenCC tell the particle 著, which is 着, from that of 显著.
            converted = _convert_to_simplified(converted, is_traditional=True)
        for offset, (source, target) in enumerate(zip(sentence, converted, strict=True)):
            # 后 is valid in both scripts, so it is converted only if its sentence is in the other script.
            if source != target and (score * sign < 0 or _get_script_sign(source) == -sign or target == "着"):
                yield offset, offset + 1, target
