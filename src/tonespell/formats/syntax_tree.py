"""Parse text with a tree-sitter grammar, and give the spans of its nodes in code points."""

import time
from collections.abc import Callable, Container, Iterator
from functools import cache

import numpy as np
from tree_sitter import Language, Node, Parser

from tonespell.errors import TonespellError

#: A tree of dense code takes up to 150 times the size of its source.
MAX_SOURCE_BYTES = 16 << 20
#: Error recovery takes quadratic time on some inputs. Valid ones take under 1 s of processor time for each megabyte.
_BASE_TIMEOUT_SECONDS, _TIMEOUT_SECONDS_PER_BYTE = 5, 5e-6
_READ_BYTES = 1 << 12

#: The `language` function of a grammar's package, such as `tree_sitter_python.language`.
type Grammar = Callable[[], object]


@cache
def _load_language(grammar: Grammar) -> Language:
    return Language(grammar())


class SyntaxTree:
    def __init__(self, source: str, grammar: Grammar) -> None:
        self.source, data = source, source.encode(errors="replace")
        if len(data) > MAX_SOURCE_BYTES:
            raise TonespellError(f"larger than {MAX_SOURCE_BYTES >> 20} MB, the limit for this format: split the file")
        self.root = _parse_bytes(data, grammar)
        is_character_start = np.frombuffer(data + b"\n", np.uint8) & 0xC0 != 0x80
        self._character_counts = is_character_start.cumsum(dtype=np.int32).data

    def get_span(self, node: Node) -> tuple[int, int]:
        return self._character_counts[node.start_byte] - 1, self._character_counts[node.end_byte] - 1

    def get_text(self, node: Node) -> str:
        return self.source[slice(*self.get_span(node))]

    def walk_nodes(
        self, should_descend: Callable[[Node], bool], root: Node | None = None
    ) -> Iterator[tuple[Node, int]]:
        """Yield `root` and its descendants in source order, each with its depth below `root`.

        Prefer this to `Node.parent` and `Node.next_sibling`, each of which searches from the root of the tree.
        """
        cursor, depth = (root or self.root).walk(), 0
        while node := cursor.node:
            yield node, depth
            if should_descend(node) and cursor.goto_first_child():
                depth += 1
                continue
            while not cursor.goto_next_sibling():
                if not cursor.goto_parent():
                    return
                depth -= 1

    def find_nodes(self, node_types: Container[str], root: Node | None = None) -> Iterator[Node]:
        """Yield the outermost nodes of `node_types` in source order."""
        nodes = self.walk_nodes(lambda node: node.type not in node_types, root)
        return (node for node, _ in nodes if node.type in node_types)

    def validate_syntax(self, format_name: str) -> None:
        """Raise TonespellError with the line of the first syntax error, if there is one."""
        if self.root.has_error:
            nodes = (node for node, _ in self.walk_nodes(lambda node: node.has_error))
            error = next((node for node in nodes if node.is_error or node.is_missing), self.root)
            raise TonespellError(f"line {error.start_point[0] + 1}: not valid {format_name}")


def _parse_bytes(data: bytes, grammar: Grammar) -> Node:
    timeout = _BASE_TIMEOUT_SECONDS + _TIMEOUT_SECONDS_PER_BYTE * len(data)
    deadline = time.thread_time() + timeout

    def read_chunk(offset: int, _: object) -> bytes:
        """An empty chunk ends the input, which stops the parser."""
        return data[offset : offset + _READ_BYTES] if time.thread_time() < deadline else b""

    tree = Parser(_load_language(grammar)).parse(read_chunk)
    if time.thread_time() >= deadline:
        raise TonespellError(
            f"parsing timed out after {timeout:.0f} s: correct the file's syntax errors, or exclude it"
        )
    return tree.root_node
