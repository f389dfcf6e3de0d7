"""Build minimal PDFs for tests and benchmarks. Their text can be extracted, but their font has no glyphs."""

from itertools import batched

FONT_SIZE, LINE_PITCH = 10, 14
_FONT = (
    "<</Type/Font/Subtype/Type0/BaseFont/Sans/Encoding/Identity-H/ToUnicode 4 0 R/DescendantFonts[<</Type/Font"
    "/Subtype/CIDFontType2/BaseFont/Sans/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
    "/DW 1000/W[0 8191 500]/FontDescriptor<</Type/FontDescriptor/FontName/Sans/Flags 4/Ascent 880/Descent -120>>>>]>>"
)
_IMAGE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


def _create_stream(content):
    return f"<</Length {len(content)}>>\nstream\n{content}\nendstream"


def _create_unicode_map(pages):
    code_points = sorted({ord(character) for lines in pages for text, *_ in lines for character in text})
    sections = (
        f"{len(batch)} beginbfchar {''.join(f'<{code:04x}><{code:04x}>' for code in batch)} endbfchar"
        for batch in batched(code_points, 100, strict=False)
    )
    return f"begincmap 1 begincodespacerange <0000><ffff> endcodespacerange {' '.join(sections)} endcmap"


def stack_lines(*texts, x=50, y=780, size=FONT_SIZE):
    """Position `texts` one below the other, as `create_pdf` takes them."""
    return [(text, x, y - LINE_PITCH * index, size) for index, text in enumerate(texts)]


def create_pdf(pages, trailer=""):
    """Each page is a list of (text, x, y, font size). A page without text gets an image, like a scan."""
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>", _FONT]
    objects.append(_create_stream(_create_unicode_map(pages)))
    for lines in pages:
        page = "/Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
        operators = (
            f"BT /F {size} Tf {x} {y} Td <{text.encode('utf-16-be').hex()}> Tj ET" for text, x, y, size in lines
        )
        objects += [f"<<{page}/Contents {len(objects) + 2} 0 R>>", _create_stream("\n".join(operators) or _IMAGE)]
    parts, entries = ["%PDF-1.7\n"], ["0000000000 65535 f \n"]
    offset = len(parts[0])
    for number, content in enumerate(objects, 1):
        entries.append(f"{offset:010} 00000 n \n")
        parts.append(f"{number} 0 obj\n{content}\nendobj\n")
        offset += len(parts[-1])
    parts.append(f"xref\n0 {len(entries)}\n{''.join(entries)}trailer\n<</Size {len(entries)}/Root 1 0 R{trailer}>>\n")
    return f"{''.join(parts)}startxref\n{offset}\n%%EOF\n".encode()
