"""Recognize generated and vendored files, in which a correction would be overwritten."""

import re

_GENERATED_PATH = re.compile(
    r"/(?:node_modules|bower_components|site-packages)/"
    r"|/(?:_?vendor|third[_-]party)/.*\.(?:[ch]|[ch]pp|cc|go|java|[cm]?[jt]sx?|pyi?|rs)$"
    r"|(?:[.-]lock\.(?:json|ya?ml|toml)|/npm-shrinkwrap\.json|[.-]min\.[cm]?js|_pb2(?:_grpc)?\.pyi?|\.pb\.(?:go|cc|h))$"
)
#: The conventions of Go and of Phabricator, which most code generators follow.
_GENERATED_HEADER = re.compile(rb"^\W*(?:Code generated .* DO NOT EDIT|@generated\b)", re.MULTILINE)
_HEADER_BYTES = 1024


def has_generated_path(relative_path: str) -> bool:
    """`relative_path` has forward slashes, and starts below the directory that the user named."""
    return _GENERATED_PATH.search(f"/{relative_path}") is not None


def has_generated_header(data: bytes) -> bool:
    header = data[:_HEADER_BYTES]
    return b"generated" in header and _GENERATED_HEADER.search(header) is not None
