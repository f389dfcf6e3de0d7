"""The signatures of errata tables, which quote misspellings and so must not be checked or corrected."""

import os
from codecs import BOM_UTF8

COLUMN_NAMES = tuple("file location context original suggestion kind confidence severity alternatives".split())
_CSV_HEADER = ",".join(COLUMN_NAMES).encode()
CSV_START = BOM_UTF8 + _CSV_HEADER + b"\r\n"  # Excel needs the byte-order mark to read UTF-8.
HTML_START = b"""<!DOCTYPE html>
<!-- tonespell: off -->
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="tonespell">
"""
#: The ZIP comment of a workbook. Spreadsheet programs drop it when they save.
XLSX_END = b"tonespell errata"


def is_errata_file(path: str | os.PathLike[str]) -> bool:
    try:
        if not os.path.isfile(path):  # Reading a pipe would consume it.
            return False
        with open(path, "rb", buffering=0) as file:
            if not (start := file.read(2 * len(HTML_START))).startswith(b"PK"):
                # Git and editors convert line terminators and byte-order marks.
                return (
                    start.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").startswith((_CSV_HEADER + b"\n", HTML_START))
                )
            file.seek(-len(XLSX_END), os.SEEK_END)
            return file.read() == XLSX_END
    except OSError:
        return False
