"""The user's dictionary: allowed terms, which are never changed, and terms that are always replaced."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping

from ahocorasick_rs import AhoCorasick

from tonespell.edits import Edit, exclude_spans, remove_overlaps
from tonespell.errors import TonespellError
from tonespell.languages import LANGUAGES
from tonespell.languages.vietnamese.syllable import normalize_nfc, normalize_nfd
from tonespell.text.identifiers import mask_identifiers
from tonespell.text.segmentation import SOFT_WRAP_PATTERN, find_token_spans


class _TermMatcher:
    """Finds the start, end and term of every occurrence of the terms, in NFC or NFD."""

    def __init__(self, terms: Iterable[str], option_name: str) -> None:
        terms_by_spelling: dict[str, str] = {}
        for term in terms:
            if not isinstance(term, str) or not term.strip():
                raise TonespellError(f"{option_name} holds {term!r}: each entry must be a word or a phrase")
            terms_by_spelling |= {normalize_nfc(term): term, normalize_nfd(term): term}
        self._terms = list(terms_by_spelling.values())
        self._automaton = AhoCorasick(list(terms_by_spelling)) if self._terms else None

    def find_matches(self, text: str) -> Iterator[tuple[int, int, str]]:
        if self._automaton:
            # The automaton needs valid Unicode. A lone surrogate becomes one question mark, which preserves offsets.
            valid_text = text.encode(errors="replace").decode()
            for index, start, end in self._automaton.find_matches_as_indexes(valid_text, overlapping=True):
                yield start, end, self._terms[index]

    def find_spans_across_lines(self, text: str) -> Iterator[tuple[int, int]]:
        """Also match where a line break replaces a space, or separates two Chinese characters."""
        # From line_starts[i] in the unwrapped text, adding shifts[i] gives the offset in `text`.
        line_starts, shifts = [0], [0]

        def unwrap_line(wrap: re.Match[str]) -> str:
            separator = "" if LANGUAGES["zh"].contains_script(text[wrap.start() - 1]) else " "
            shifts.append(shifts[-1] + len(wrap[0]) - len(separator))
            line_starts.append(wrap.end() - shifts[-1])
            return separator

        def to_text_offset(offset: int) -> int:
            return offset + shifts[bisect_right(line_starts, offset) - 1]

        matches = self.find_matches(SOFT_WRAP_PATTERN.sub(unwrap_line, text)) if self._terms else ()
        return ((to_text_offset(start), to_text_offset(end - 1) + 1) for start, end, _ in matches)


class Dictionary:
    def __init__(self, allow: Iterable[str], replace: Mapping[str, str]) -> None:
        if isinstance(allow, str):
            raise TypeError("allow takes a list of terms, not one string")
        self.terms = list(allow)
        self._allow_matcher, self._replace_matcher = _TermMatcher(self.terms, "allow"), _TermMatcher(replace, "replace")
        for source, target in replace.items():
            if not isinstance(target, str) or re.search(r"[\0-\x1f]", source + target):
                raise TonespellError(f"replace turns {source!r} into {target!r}: both must be text on one line")
        self._replacements = dict(replace)

    def apply_to_edits(self, text: str, edits: list[Edit]) -> list[Edit]:
        """Allowed terms take precedence over replacements, and both over the model's `edits`."""
        if not self.terms and not self._replacements:
            return remove_overlaps(edits)
        # Only Latin word boundaries apply: an allowed Chinese term is protected inside a longer word too.
        spans = self._allow_matcher.find_spans_across_lines(text)
        allowed_spans = [span for span in spans if LANGUAGES["vi"].is_whole_word(text, *span)]
        replacements: list[Edit] = []
        for edit in exclude_spans(allowed_spans, self._find_replacements(text)):
            if not replacements or edit.start >= replacements[-1].end:
                replacements.append(edit)
        model_edits = exclude_spans(allowed_spans + [(edit.start, edit.end) for edit in replacements], edits)
        return remove_overlaps([edit for edit in replacements if edit.original != edit.replacement] + model_edits)

    def _find_replacements(self, text: str) -> list[Edit]:
        """Return whole-word matches, leftmost and then longest first. They can overlap."""
        edits = [
            Edit(start, end, text[start:end], self._replacements[term], 1.0, "dictionary")
            for start, end, term in self._replace_matcher.find_matches(text)
            if all(language.is_whole_word(text, start, end) for language in LANGUAGES.values())
        ]
        # Part of a URL or a placeholder is never replaced. A whole verbatim token, such as TP.HCM, can be.
        spans = find_token_spans(mask_identifiers(text)) if edits else []
        verbatim_spans = [(start, end) for start, end, is_verbatim in spans if is_verbatim]

        def is_inside_verbatim(offset: int) -> bool:
            preceding_count = bisect_right(verbatim_spans, (offset, 0))
            return preceding_count > 0 and offset < verbatim_spans[preceding_count - 1][1]

        edits = [edit for edit in edits if not is_inside_verbatim(edit.start) and not is_inside_verbatim(edit.end)]
        return sorted(edits, key=lambda edit: (edit.start, -edit.end))
