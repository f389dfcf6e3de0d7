import json

SOURCE = "他每天早上都去公圆跑步。\n"


def test_baseline_reports_only_new_findings(run, write_files):
    write_files({"a.txt": SOURCE, "tonespell.toml": 'baseline = "known.json"'})
    assert "known.json" in run("check", ".").err
    assert run("check", ".", "--update-baseline").returncode == 0
    write_files({"a.txt": "我以经吃过饭了。\n" + SOURCE})
    assert [json.loads(line)["original"] for line in run("check", ".", "--format", "json").out.splitlines()] == ["以"]
