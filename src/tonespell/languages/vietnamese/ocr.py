"""Simulated OCR errors in Vietnamese."""

from random import Random

from tonespell.languages.noise import WeightedSampler
from tonespell.languages.vietnamese.syllable import TONES, normalize_nfc, split_tone, strip_diacritics

_SIMILAR_GLYPHS = (
    ("m", "rn"), ("m", "in"), ("n", "ri"), ("n", "u"), ("u", "n"), ("h", "b"), ("h", "li"), ("b", "h"), ("c", "e"),
    ("e", "c"), ("i", "l"), ("l", "i"), ("l", "1"), ("i", "1"), ("o", "0"), ("t", "l"), ("t", "f"), ("g", "q"),
    ("y", "v"), ("v", "y"), ("đ", "d"), ("d", "cl"), ("ư", "u"), ("ư", "ur"), ("ơ", "o"), ("a", "o"), ("r", "t"),
)  # fmt: skip
_GRAVE, _ACUTE, _HOOK, _TILDE, _DOT = TONES
_MACRON, _CARON, _DIAERESIS, _CIRCUMFLEX, _BREVE = "\u0304", "\u030c", "\u0308", "\u0302", "\u0306"
_FOREIGN_MARKS = ("", _GRAVE, _ACUTE, _MACRON, _CARON, _DIAERESIS, _CIRCUMFLEX, _TILDE)
#: For each mark, the output of an engine that supports only European letters and pinyin.
_MARK_CONFUSIONS = {
    _ACUTE: WeightedSampler(_FOREIGN_MARKS, (8, 8, 80, 1, 2, 0.5, 0.5, 0)),
    _GRAVE: WeightedSampler(_FOREIGN_MARKS, (8, 85, 5, 1, 0.5, 0.5, 0.5, 0)),
    _HOOK: WeightedSampler(_FOREIGN_MARKS, (25, 45, 22, 3, 3, 1, 1, 0)),
    _TILDE: WeightedSampler(_FOREIGN_MARKS, (20, 6, 4, 30, 28, 8, 1, 3)),
    _DOT: WeightedSampler(_FOREIGN_MARKS, (92, 4, 1, 2, 0.5, 0.5, 0, 0)),
    _CIRCUMFLEX: WeightedSampler(_FOREIGN_MARKS, (48, 30, 5, 12, 2, 1, 2, 0)),
    _BREVE: WeightedSampler(_FOREIGN_MARKS, (20, 8, 3, 7, 60, 1, 1, 0)),
}


def substitute_glyph(word: str, rng: Random) -> str:
    """Replace one letter with a similar glyph. Return an empty string if no letter of `word` has one."""
    pairs = [pair for pair in _SIMILAR_GLYPHS if pair[0] in word]
    return word.replace(*rng.choice(pairs), 1) if pairs else ""


def simulate_foreign_ocr(word: str, rng: Random) -> str:
    """Return `word` as recognized by an engine that was not trained on Vietnamese."""
    text = ""
    for letter in word:
        toneless, tone = split_tone(letter)
        base, has_horn = strip_diacritics(letter), toneless in "ơư"
        if (tone == _DOT and rng.random() < (0.3 if has_horn else 0.06)) or (has_horn and rng.random() < 0.03):
            # The dot below is recognized as a descender, or the letter is dropped.
            text += rng.choice({"o": ("g", "g", "q", ""), "u": ("y", "y", "r", "")}.get(base, ("",)))
            continue
        vowel_mark = _CIRCUMFLEX if toneless in "âêô" else _BREVE if toneless == "ă" else ""
        sampler = _MARK_CONFUSIONS.get(vowel_mark if vowel_mark and tone in ("", _DOT) else tone)
        mark = "" if sampler is None or (base in "iy" and rng.random() < 0.4) else sampler.sample_item(rng)
        text += base + mark + ("r" if has_horn and rng.random() < (0.25 if base == "u" else 0.04) else "")
    return normalize_nfc(text) if rng.random() < 0.97 else substitute_glyph(normalize_nfc(text), rng) or word
