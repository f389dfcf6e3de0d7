"""Prompt for each edit. Prompts go to standard error, so that standard output stays free for a diff."""

import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice

from tonespell.cli.occurrences import Occurrence, locate_occurrences
from tonespell.cli.reports import print_finding
from tonespell.cli.terminal import print_error, sanitize_text
from tonespell.edits import Edit
from tonespell.errors import TonespellError
from tonespell.formats.prose import UnsafeEdit
from tonespell.io.word_lists import add_allowed_term
from tonespell.project.workspace import CheckedFile, Target, Workspace

_MAX_LISTED_ITEMS = 20

#: A word that was chosen from a menu, or the index of an alternative.
type _Response = str | int
type _Group = deque[tuple[Target, Occurrence]]


class InteractiveSession:
    """A group is the occurrences of one correction, in all files, that have not been reviewed yet."""

    def __init__(self, workspace: Workspace, files: Iterable[CheckedFile]) -> None:
        """`select_edits` must be called for each of `files`, in order."""
        self._workspace = workspace
        self._allowed_terms: set[str] = set()
        self._accept_all = self.has_quit = False
        self._groups: dict[tuple[str, str], _Group] = defaultdict(deque)
        #: The replacement in the prose that was chosen for a whole group, or None to skip it.
        self._group_choices: dict[tuple[str, str], str | None] = {}
        for file in files:
            for occurrence in locate_occurrences(file, file.safe_edits):
                self._groups[occurrence.correction].append((file.target, occurrence))

    def select_edits(self, file: CheckedFile) -> Iterator[Edit]:
        for edit in file.safe_edits:
            prose_edit = file.prose_edits[edit]
            group = self._groups[prose_edit.original, prose_edit.replacement]
            selected_edit = self._review_first(file, group)
            group.popleft()
            if self.has_quit:
                return
            if selected_edit:
                yield selected_edit

    def _review_first(self, file: CheckedFile, group: _Group) -> Edit | None:
        """Return the edit to apply for the first occurrence of `group`, if any."""
        occurrence = group[0][1]
        edit = occurrence.finding.edit
        while not self.has_quit and occurrence.term not in self._allowed_terms:
            if occurrence.correction in self._group_choices:
                if (choice := self._group_choices[occurrence.correction]) is None:
                    return None
                if chosen_edit := _locate_choice(file, occurrence, choice):
                    return chosen_edit
            if self._accept_all:  # If a group's choice is unsafe here, the rejected default does not replace it.
                return None if occurrence.correction in self._group_choices else edit
            print_finding(occurrence.finding, sys.stderr)
            menu = {"dictionary": f'add "{occurrence.term}" to the [d]ictionary'}
            menu |= {"group": f"[g]roup of {len(group):,}"} if len(group) > 1 else {}
            match _prompt_user(edit, "", menu | {"all": "[a]ll", "quit": "[q]uit"}):
                case int(index):
                    return _choose_replacement(edit, edit.alternatives[index])
                case "yes":
                    return edit
                case "no":
                    return None
                case "dictionary":
                    self._allow_terms([group[0]])
                case "group":
                    self._review_group(group)
                case "all":
                    self._accept_all = True
                case _:
                    self.has_quit = True
        return None

    def _review_group(self, group: _Group) -> None:
        first = group[0][1]
        for _, occurrence in islice(group, _MAX_LISTED_ITEMS):
            print(f"    {occurrence.format_example()}", file=sys.stderr)
        if len(group) > _MAX_LISTED_ITEMS:
            print(f"    and {len(group) - _MAX_LISTED_ITEMS:,} more", file=sys.stderr)
        terms = [f'"{term}"' for term in dict.fromkeys(occurrence.term for _, occurrence in group)]
        listed_terms = ", ".join(terms) if len(terms) <= _MAX_LISTED_ITEMS else f"{len(terms):,} terms"
        menu = {"dictionary": f"add {listed_terms} to the [d]ictionary", "back": "[b]ack"}
        match _prompt_user(first.edit, f"For all {len(group):,}: ", menu):
            case int(index):
                self._group_choices[first.correction] = first.edit.alternatives[index]
            case "yes":
                self._group_choices[first.correction] = first.edit.replacement
            case "no":
                self._group_choices[first.correction] = None
            case "dictionary":
                self._allow_terms(group)
            case "quit":
                self.has_quit = True

    def _allow_terms(self, items: Iterable[tuple[Target, Occurrence]]) -> None:
        entries = dict.fromkeys((self._workspace.get_words_file(target), item.term) for target, item in items)
        for path, term in entries:
            try:
                add_allowed_term(path, term)
            except TonespellError as error:  # The prompt repeats, so the earlier responses are not lost.
                print_error(error)
                return
            self._allowed_terms.add(term)


def _choose_replacement(edit: Edit, replacement: str) -> Edit:
    """The confidence is 1, since the reviewer has made the choice."""
    alternatives = tuple(text for text in edit.suggestions if text != replacement)
    return replace(edit, replacement=replacement, confidence=1.0, alternatives=alternatives)


def _locate_choice(file: CheckedFile, occurrence: Occurrence, choice: str) -> Edit | None:
    """Return the edit of the file that puts `choice` in the prose, or None if that is unsafe at `occurrence`."""
    edit = occurrence.finding.edit
    if choice == occurrence.edit.replacement:
        return edit
    chosen_edit = file.document.locate_edit(_choose_replacement(occurrence.edit, choice))
    is_same_span = (chosen_edit.start, chosen_edit.end) == (edit.start, edit.end)
    return chosen_edit if is_same_span and not isinstance(chosen_edit, UnsafeEdit) else None


def _prompt_user(edit: Edit, prefix: str, other_labels: Mapping[str, str]) -> _Response:
    """Offer the suggestions of `edit`, and the keys of `other_labels`. End of input means "quit"."""
    labels: dict[_Response, str] = {"yes": "[y]es"} if edit.is_change else {}
    labels |= {"no": "[n]o"} | {index: f'[{index + 1}] "{text}"' for index, text in enumerate(edit.alternatives)}
    labels.update(other_labels.items())
    while True:
        print(sanitize_text(f"{prefix}{', '.join(labels.values())}? "), end="", file=sys.stderr, flush=True)
        text = (sys.stdin.readline() or "quit").strip().lower()
        for response in (*labels, "quit") if text else ():
            if text == str(response + 1) if isinstance(response, int) else response.startswith(text):
                return response
