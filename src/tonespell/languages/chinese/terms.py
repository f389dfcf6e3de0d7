"""Suggest the term that an allow list needs in order to suppress a Chinese edit."""

from itertools import takewhile

from tonespell.languages.chinese.script import HAN_RUN, to_simplified
from tonespell.languages.chinese.words import CONTEXT_LENGTH, segment_words

#: Single-character function words and light verbs, which delimit an out-of-vocabulary name.
_FUNCTION_WORDS = frozenset(
    "我你您他她它们这那哪谁的地得了着过吗呢吧啊呀是有在和与及或跟对把被让给从向往到于为以上下里中内外前后"
    "不没也都就还又才很太再已将会要能可而但个些每该各之等说叫去来用看"
)
#: The number of characters on each side of an edit that an out-of-vocabulary name may include.
_MAX_NAME_AFFIX_LENGTH = 2


def find_enclosing_term(before: str, source: str, target: str, after: str) -> str:
    """Return `source` with the rest of its word, by segmenting the corrected text.

    A name that is not in the word list is segmented into single characters, so those are joined. The term always
    extends beyond `source`, if the context permits: a single character would be allowed everywhere.
    """
    left = "".join(takewhile(HAN_RUN.match, before[::-1][:CONTEXT_LENGTH]))[::-1]
    right = "".join(takewhile(HAN_RUN.match, after[:CONTEXT_LENGTH]))
    corrected = to_simplified(left + target + right)
    boundaries = segment_words(corrected)
    target_start, target_end = len(left), len(left) + len(target)
    start = max(offset for offset in boundaries if offset <= target_start)
    end = min(offset for offset in boundaries if offset >= target_end)

    def is_name_character(index: int) -> bool:
        return index in boundaries and index + 1 in boundaries and corrected[index] not in _FUNCTION_WORDS

    if source and end - start <= 1 and corrected[start:end] not in _FUNCTION_WORDS:
        while start > target_start - _MAX_NAME_AFFIX_LENGTH and is_name_character(start - 1):
            start -= 1
        while end < target_end + _MAX_NAME_AFFIX_LENGTH and is_name_character(end):
            end += 1
    # An insertion is suppressed only by a term that spans its offset.
    has_context = (start, end) != (target_start, target_end)
    if start == target_start and not (source and has_context):
        start = max((offset for offset in boundaries if offset < start), default=start)
    if end == target_end and not (source and has_context):
        end = min((offset for offset in boundaries if offset > end), default=end)
    return left[start:] + source + right[: end - target_end]
