"""Add comments to a Word document (ECMA-376 Part 1, 17.13.4), in the locations where Word shows them."""

import re
from collections import Counter
from collections.abc import Sequence

from lxml import etree
from lxml.etree import _Element as Element

from tonespell.formats.messages import Locale
from tonespell.formats.word.styles import find_child, get_attribute
from tonespell.formats.word.tracked_changes import AUTHOR, ChangeTracker

#: Word refuses to open a file with more comment ranges ([MS-OI29500] 2.1.315).
MAX_COMMENTS = 32_767
_INVALID_XML_CHARACTER = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


class CommentWriter:
    """Word ignores a comment range in a header, footer, note or text box, so every range is in the main story."""

    def __init__(self, main_root: Element, comments_root: Element, tracker: ChangeTracker) -> None:
        self._main_root, self._comments_root, self._tracker = main_root, comments_root, tracker
        self._prefix = f"{{{etree.QName(main_root).namespace}}}"
        self._note_references = {
            (etree.QName(element).localname.removesuffix("Reference"), get_attribute(element, "id")): element
            for element in main_root.iter(self._prefix + "footnoteReference", self._prefix + "endnoteReference")
        }
        self._comment_count = len(comments_root)
        first_lines = {
            get_attribute(comment, "id"): "".join(map(str, comment[0].itertext()))
            for comment in comments_root.iterchildren(self._prefix + "comment")
            if get_attribute(comment, "author") == AUTHOR and len(comment)
        }
        #: The comments of earlier runs, counted by paragraph and first line.
        self._existing_counts = Counter(
            (self._find_paragraph(reference), first_lines.get(get_attribute(reference, "id")))
            for reference in main_root.iter(self._prefix + "commentReference")
        )

    def find_anchor(self, text: Element) -> Element | None:
        """Return the element to comment on for the `w:t` element `text`, or None if Word allows no comment.

        It is `text`, a note's reference mark, the drawing of a text box, or a plain-text content control.
        None of these is replaced when changes are tracked.
        """
        *ancestors, root = [text, *text.iterancestors()]
        if root is not self._main_root:
            note = ancestors[-1]
            reference = self._note_references.get((etree.QName(note).localname, get_attribute(note, "id")))
            return None if reference is None else self.find_anchor(reference)
        for element in reversed(ancestors):
            is_plain_control = element.tag == self._prefix + "sdt" and find_child(element, "sdtPr", "text") is not None
            if is_plain_control or self._is_in_run(element):
                return None if self._find_paragraph(element) is None else element
        return None

    def reserve_comment(self, anchor: Element, first_line: str, *, is_change: bool) -> bool:
        """Return whether to add a comment. A word that stays unchanged may have one from an earlier run."""
        if not is_change and self._existing_counts[key := (self._find_paragraph(anchor), first_line)] > 0:
            self._existing_counts[key] -= 1
            return False
        self._comment_count += 1
        return self._comment_count <= MAX_COMMENTS

    def add_comment(self, first: Element, last: Element, lines: Sequence[str], locale: Locale) -> None:
        """Comment on the range from `first` to `last`. A child of a run represents its run."""
        first, last = (next(item.iterancestors()) if self._is_in_run(item) else item for item in (first, last))
        attributes = self._tracker.create_annotation_attributes()
        identifier = {self._prefix + "id": attributes[self._prefix + "id"]}
        first.addprevious(first.makeelement(self._prefix + "commentRangeStart", identifier))
        last.addnext(reference_run := last.makeelement(self._prefix + "r"))
        etree.SubElement(reference_run, self._prefix + "commentReference", identifier)
        last.addnext(last.makeelement(self._prefix + "commentRangeEnd", identifier))
        comment = etree.SubElement(self._comments_root, self._prefix + "comment", attributes)
        language_attribute = self._prefix + ("eastAsia" if locale.startswith("zh") else "val")
        for line in lines:
            paragraph = self._append_elements(comment, "p")
            if len(comment) == 1:
                self._append_elements(paragraph, "r", "annotationRef")
            run = self._append_elements(paragraph, "r")
            self._append_elements(run, "rPr", "lang").set(language_attribute, locale)
            self._append_elements(run, "t").text = _INVALID_XML_CHARACTER.sub(" ", line)

    def _append_elements(self, parent: Element, *names: str) -> Element:
        """Append nested elements, and return the innermost."""
        for name in names:
            parent = etree.SubElement(parent, self._prefix + name)
        return parent

    def _is_in_run(self, element: Element) -> bool:
        parent = element.getparent()
        return parent is not None and parent.tag == self._prefix + "r"

    def _find_paragraph(self, element: Element) -> Element | None:
        return next(element.iterancestors(self._prefix + "p"), None)
