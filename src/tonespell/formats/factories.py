"""The document factories of the text formats that need only a segment reader."""

from functools import partial

from tonespell.formats.delimited import read_delimited
from tonespell.formats.document import TextDocument
from tonespell.formats.gettext import find_po_charset, read_po
from tonespell.formats.json import read_json
from tonespell.formats.plain import read_plain_text
from tonespell.formats.subtitles import read_ass, read_cues

open_plain_text = partial(TextDocument, read_plain_text)
open_cues = partial(TextDocument, read_cues)
open_ass = partial(TextDocument, read_ass)
open_delimited = partial(TextDocument, read_delimited)
open_json = partial(TextDocument, read_json)
open_po = partial(TextDocument, read_po, find_charset=find_po_charset)
