import json

from rich.cells import cell_len

from tests.cli.conftest import SOURCE


def test_carets_align_under_wide_characters(run, source_file):
    result = run("check", source_file.name)
    header, line, carets, next_header = result.out.splitlines()[:4]
    assert result.returncode == 1
    assert header.startswith('a b.txt:2:10: "圆" → "园" (sound, ')
    assert carets == " " * cell_len(line[: line.index("圆")]) + "^^"
    assert next_header.startswith('a b.txt:3:20: "sẽ" → "sẻ"')


def test_long_line_is_truncated_and_control_characters_are_removed(run):
    _, line, carets = run(
        "check", "-", stdin="今天天气很好。" * 50 + "\x1b[2J他每天早上都去公圆跑步。" + "今天天气很好。" * 50
    ).out.splitlines()
    assert cell_len(line) <= 80
    assert "\x1b" not in line
    assert carets.index("^") == cell_len(line[: line.index("圆")])


def test_json_report_matches_the_python_api(run, source_file, checker):
    rows = [json.loads(line) for line in run("check", "--format", "json", source_file.name).out.splitlines()]
    assert [(row["path"], row["line"], row["column"]) for row in rows] == [("a b.txt", 2, 10), ("a b.txt", 3, 20)]
    assert [(row["start"], row["replacement"], row["confidence"]) for row in rows] == [
        (edit.start, edit.replacement, edit.confidence) for edit in checker.check(SOURCE).edits
    ]


def test_sarif_and_github_reports_have_escaped_locations(run, source_file):
    path = source_file.rename(source_file.with_name("a,b c.txt"))
    location = json.loads(run("check", "--format", "sarif", path.name).out)["runs"][0]["results"][0]["locations"][0]
    assert location["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2Cb%20c.txt"},
        "region": {"startLine": 2, "startColumn": 10, "endColumn": 11},
    }
    assert run("check", "--format", "github", path.name).out.startswith("::error file=a%2Cb c.txt,line=2,col=10,")


def test_unreadable_file_does_not_stop_the_others(run, source_file):
    result = run("check", "missing.txt", source_file.name)
    assert result.returncode == 2
    assert "公圆" in result.out
