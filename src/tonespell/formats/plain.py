"""Plain text, and the files that are checked as plain text only because their format has no reader."""

import re
from collections.abc import Iterator

from tonespell.formats.document import ReaderOptions
from tonespell.formats.segments import TextSegment, create_rejecting_escape, keep_unescaped

NO_READER_REASON = "this file type has no reader that separates prose from code and keys"
_PLAIN_EXTENSIONS = ("", ".txt", ".text")
#: Build and configuration files whose extension, if they have one, is that of plain text.
_CODE_FILE_NAME = re.compile(
    r"\.[^.]*|[A-Z]\w+file|BUILD|BUCK|WORKSPACE|CODEOWNERS|(?:PKG|APK)BUILD|Kbuild|Kconfig|SCons\w+|Dockerfile.+"
    r"|(?i:(?:gnu)?makefile|(?:docker|container|just)file|config(?:ure)?|crontab|hosts|rules|control"
    r"|(?:cmake\w+|meson_options|robots|(?:(?:dev|test)[-_])?requirements(?:[-_]\w+)?)\.txt)"
)


def is_plain_text(extension: str, file_name: str) -> bool:
    """An unknown extension is not plain text: most are code or configuration."""
    return extension in _PLAIN_EXTENSIONS and not _CODE_FILE_NAME.fullmatch(file_name)


def read_plain_text(source: str, options: ReaderOptions) -> Iterator[TextSegment]:
    is_code = source.startswith(("#!", "<?xml", "<?php")) or not is_plain_text(options.extension, options.file_name)
    yield TextSegment(0, len(source), source, create_rejecting_escape(NO_READER_REASON) if is_code else keep_unescaped)
