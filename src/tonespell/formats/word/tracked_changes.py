"""Mark text in WordprocessingML as deleted and inserted, as Word does when it tracks changes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from tonespell.errors import TonespellError
from tonespell.formats.office.package import MAX_XML_BYTES

#: For each `w:t` element, its (start, end, replacement) triples, in order and without overlaps.
#: A replacement that equals its text only moves that text to a run of its own.
type Replacements = Mapping[Element, Sequence[tuple[int, int, str]]]

AUTHOR = "tonespell"
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class TextSpan(NamedTuple):
    """A span of the original text of a `w:t` element."""

    element: Element
    start: int
    end: int


class ChangeTracker:
    """Rebuilds each affected run once, so the time is linear in the size of the output."""

    def __init__(self, roots: Sequence[Element]) -> None:
        self._prefix = f"{{{etree.QName(roots[0]).namespace}}}"
        used_ids = {element.get(self._prefix + "id") for root in roots for element in root.iter(self._prefix + "*")}
        self._ids = (value for value in map(str, count(1)) if value not in used_ids)
        self._date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self._insertions: set[Element] = set()
        self._span_elements: dict[TextSpan, list[Element]] = defaultdict(list)
        self._copied_bytes = 0

    def create_annotation_attributes(self) -> dict[str, str]:
        """Return the attributes of a new revision or comment, with an ID that is unique among both."""
        values = {"id": next(self._ids), "author": AUTHOR, "date": self._date}
        return {self._prefix + name: value for name, value in values.items()}

    def apply_replacements(self, replacements: Replacements) -> Mapping[TextSpan, list[Element]]:
        """Return the revisions, or the run, that now hold each replaced span."""
        runs = dict.fromkeys(map(_get_parent, replacements))
        parents = dict.fromkeys(map(_get_parent, runs))
        for run in runs:
            self._rebuild_run(run, replacements)
        revision_tags = (self._prefix + "ins", self._prefix + "moveTo")
        while revisions := [parent for parent in parents if parent.tag in revision_tags]:
            parents = dict.fromkeys(map(_get_parent, revisions))
            for revision in revisions:
                self._split_revision(revision)
        return self._span_elements

    def _rebuild_run(self, run: Element, replacements: Replacements) -> None:
        properties = run.find(self._prefix + "rPr")
        formatting_size = sum(map(_estimate_size, [run] if properties is None else [run, *properties.iter()]))
        current_run, current_span = None, None
        for span, revision_name, child in self._split_children(run, replacements):
            if current_run is None or span or current_span:
                self._count_copied_bytes(formatting_size)
                current_run, current_span = self._copy_run(run, properties), span
                run.addprevious(element := self._wrap_run(revision_name, current_run) if revision_name else current_run)
                if span:
                    self._span_elements[span].append(element)
            current_run.append(child)
        _get_parent(run).remove(run)

    def _split_children(
        self, run: Element, replacements: Replacements
    ) -> Iterator[tuple[TextSpan | None, str | None, Element]]:
        """Yield the new content of `run`, each element with its replaced span and the name of its revision, if any."""
        for child in list(run):
            if child in replacements:
                text, offset = child.text or "", 0
                fragments: list[tuple[TextSpan | None, str | None, str]] = []
                for start, end, replacement in replacements[child]:
                    span, original = TextSpan(child, start, end), text[start:end]
                    fragments.append((None, None, text[offset:start]))
                    if replacement == original:
                        fragments.append((span, None, original))
                    else:
                        fragments += [(span, "del", original), (span, "ins", replacement)]
                    offset = end
                run.remove(child)
                for fragment_span, revision_name, fragment in (*fragments, (None, None, text[offset:])):
                    if fragment:
                        tag = self._prefix + ("delText" if revision_name == "del" else "t")
                        element = run.makeelement(tag, {_XML_SPACE: "preserve"})
                        element.text = fragment
                        yield fragment_span, revision_name, element
            elif child.tag != self._prefix + "rPr":
                yield None, None, child

    def _split_revision(self, revision: Element) -> None:
        """Move the new insertions out of an existing one, since insertions do not nest."""
        fragment = None
        for child in list(revision):
            if child in self._insertions:
                revision.addprevious(child)
                fragment = None
                continue
            if fragment is None:
                self._count_copied_bytes(_estimate_size(revision))
                fragment = _copy_tag(revision)
                fragment.set(self._prefix + "id", next(self._ids))
                revision.addprevious(fragment)
            fragment.append(child)
        _get_parent(revision).remove(revision)

    def _copy_run(self, run: Element, properties: Element | None) -> Element:
        copy = _copy_tag(run)
        if properties is not None:
            copy.append(deepcopy(properties))
            for element in copy.iter(self._prefix + "rPrChange"):
                element.set(self._prefix + "id", next(self._ids))
        return copy

    def _wrap_run(self, revision_name: str, run: Element) -> Element:
        revision = run.makeelement(self._prefix + revision_name, self.create_annotation_attributes())
        revision.append(run)
        if revision_name == "ins":
            self._insertions.add(revision)
        return revision

    def _count_copied_bytes(self, size: int) -> None:
        self._copied_bytes += size
        if self._copied_bytes > MAX_XML_BYTES:
            raise TonespellError(f"tracked changes would add more than {MAX_XML_BYTES >> 20} MB: split the document")


def _estimate_size(element: Element) -> int:
    """Estimate the serialized size of `element` without its children, in bytes."""
    return 30 + len(element.text or "") + len(element.tail or "") + sum(30 + len(value) for value in element.values())


def _copy_tag(element: Element) -> Element:
    return element.makeelement(element.tag, {str(name): str(value) for name, value in element.items()})


def _get_parent(element: Element) -> Element:
    parent = element.getparent()
    assert parent is not None
    return parent
