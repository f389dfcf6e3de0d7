"""The same sentences as a file of each format."""

import csv
import html
import io
import json
import textwrap
from itertools import batched

from tools.docx_builder import create_docx, create_paragraph, create_run
from tools.office_builder import create_document
from tools.pdf_builder import create_pdf, stack_lines

_SENTENCES_PER_PARAGRAPH = 5
_PDF_LINES_PER_PAGE = 50
#: For each extension: the header, the record of one text, and the footer. A record takes the fields of `format_record`.
TEMPLATES = {
    ".mdx": ("", "{text}\n\n", ""),
    ".yaml": ("", "key{index}: {json}\n", ""),
    ".toml": ("", "key{index} = {json}\n", ""),
    ".ini": ("[messages]\n", "key{index} = {text}\n", ""),
    ".properties": ("", "key{index}={text}\n", ""),
    ".xml": ("<resources>\n", '<string name="key{index}">{xml}</string>\n', "</resources>"),
    ".xlf": (
        '<xliff version="1.2"><file><body>\n',
        '<trans-unit id="{index}"><source>a</source><target>{xml}</target></trans-unit>\n',
        "</body></file></xliff>",
    ),
    ".qt.ts": (
        "<TS><context>\n",
        "<message><source>a</source><translation>{xml}</translation></message>\n",
        "</context></TS>",
    ),
    ".strings": ("", '"key{index}" = {json};\n', ""),
    ".ftl": ("", "key{index} = {text}\n", ""),
    ".arb": ("{", '"key{index}": {json},\n', '"@@locale": "zh"}'),
    **dict.fromkeys((".rst", ".adoc", ".org", ".tex", ".typ"), ("", "{text}\n\n", "")),
    ".ipynb": (
        '{"nbformat": 4, "metadata": {}, "cells": [',
        '{{"cell_type": "markdown", "metadata": {{}}, "source": [{json}]}},\n',
        '{"cell_type": "raw", "metadata": {}, "source": []}]}',
    ),
    ".vue": ("<template>\n", "<p>{xml}</p>\n", "</template>"),
    ".py": ("", "# {text}\nvalue{index} = 1\n", ""),
    **dict.fromkeys((".js", ".ts"), ("", "// {text}\nconst value{index} = 1;\n", "")),
    ".java": ("class A {\n", "// {text}\nint value{index} = 1;\n", "}"),
    ".go": ("package a\n", "// {text}\nvar value{index} = 1\n", ""),
    ".rs": ("", "/// {text}\nconst VALUE{index}: i32 = 1;\n", ""),
    **dict.fromkeys((".c", ".cpp"), ("", "// {text}\nint value{index} = 1;\n", "")),
}
PACKAGE_EXTENSIONS = (".xlsx", ".pptx", ".odt", ".epub")
#: These hold paragraphs, and the other templates sentences.
_PARAGRAPH_EXTENSIONS = (".mdx", ".rst", ".adoc", ".org", ".tex", ".typ", ".ipynb", ".vue")
#: Characters that are syntax in one of the templates.
_SYNTAX_CHARACTERS = frozenset("\\{}<>[]$%#@*_`~|^")


def join_into_paragraphs(sentences):
    return [" ".join(batch) for batch in batched(sentences, _SENTENCES_PER_PARAGRAPH, strict=False)]


def _format_csv(sentences):
    file = io.StringIO()
    csv.writer(file).writerows([("id", "text"), *enumerate(sentences)])
    return file.getvalue()


def _format_json(value):
    return json.dumps(value, ensure_ascii=False)


def _format_cue(number, sentence):
    timestamp = f"{number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}"
    return f"{number}\n{timestamp},000 --> {timestamp},900\n{sentence}\n\n"


def format_record(record, index, text):
    return record.format(index=index, text=text, json=_format_json(text), xml=html.escape(text, quote=False))


def fill_template(extension, texts):
    header, record, footer = TEMPLATES[extension]
    return header + "".join(format_record(record, index, text) for index, text in enumerate(texts)) + footer


def create_wrapped_pdf(paragraphs):
    width = 90 if sum(text.count(" ") for text in paragraphs) > sum(map(len, paragraphs)) / 10 else 45
    lines = (line for text in paragraphs for line in textwrap.wrap(text, width))
    return create_pdf([stack_lines(*page) for page in batched(lines, _PDF_LINES_PER_PAGE, strict=False)])


def create_files(sentences):
    """Return each file's bytes by its extension."""
    sentences = ["".join(" " if item in _SYNTAX_CHARACTERS else item for item in text) for text in sentences]
    paragraphs = join_into_paragraphs(sentences)
    sources = {
        ".txt": "\n\n".join(paragraphs),
        ".md": "\n\n".join(f"> {text}" if index % 4 == 0 else text for index, text in enumerate(paragraphs)),
        ".html": "\n".join(f'<p class="body">{html.escape(text)}</p>' for text in paragraphs),
        ".srt": "".join(_format_cue(number, text) for number, text in enumerate(sentences, 1)),
        ".csv": _format_csv(sentences),
        ".json": _format_json([{"id": index, "text": text} for index, text in enumerate(sentences)]),
        ".po": "".join(f'msgid "m{index}"\nmsgstr {_format_json(text)}\n\n' for index, text in enumerate(sentences)),
    }
    for extension in TEMPLATES:
        sources[extension] = fill_template(extension, paragraphs if extension in _PARAGRAPH_EXTENSIONS else sentences)
    packages = {extension: create_document(extension, paragraphs) for extension in PACKAGE_EXTENSIONS}
    docx = create_docx("".join(create_paragraph(create_run(html.escape(text))) for text in paragraphs))
    binary_files = {".docx": docx, **packages, ".pdf": create_wrapped_pdf(paragraphs)}
    return {extension: source.encode() for extension, source in sources.items()} | binary_files
