from tonespell.project.suppression import find_suppressed_spans


def test_directives_suppress_lines_and_ranges():
    text = "A\nB <!-- tonespell: ignore-line -->\n# tonespell: ignore-next-line\n\nC\n"
    text += "D tonespell: off E\ntonespell: on F tonespell:off G"
    spans = list(find_suppressed_spans(text))
    reported = [letter for letter in "ABCDEFG" if not any(start <= text.index(letter) < end for start, end in spans)]
    assert reported == ["A", "D", "F"]
