from pathlib import Path

from tonespell.project.workspace import Workspace

SOURCE = "他每天早上都去公圆跑步。\n"


def check_paths(*paths, force_exclude=False, **settings):
    """Return the replacements for each file, and the errors."""
    errors = []
    workspace = Workspace(settings, None, errors.append)
    checked = workspace.check_files(workspace.find_targets(map(Path, paths), None, force_exclude=force_exclude))
    return {file.target.path.as_posix(): [edit.replacement for edit in file.prose_edits] for file in checked}, errors


def test_directory_walk_follows_gitignore_and_the_config(write_files, tmp_path):
    names = ["a.md", "docs/b.txt", "built/c.txt", "old/d.txt", ".hidden/e.txt", "code.rb", "f.xyz", "~$g.docx"]
    write_files(dict.fromkeys(names, SOURCE))
    write_files({"blob": b"\x7fELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0>\0\1\0\0\0\xf0", "bad.json": '{"公园'})
    write_files({".gitignore": "built/\n", "tonespell.toml": 'exclude = ["old/"]\ninclude = ["*.xyz"]'})
    (tmp_path / "link.txt").symlink_to("old/d.txt")
    replacements, errors = check_paths(".")
    assert replacements == {"a.md": ["园"], "docs/b.txt": ["园"], "f.xyz": ["园"]}
    assert [str(error).partition(":")[0] for error in errors] == ["bad.json"]
    assert check_paths("old/d.txt")[0] == {"old/d.txt": ["园"]}
    assert check_paths("old/d.txt", force_exclude=True)[0] == {}


def test_nearest_config_applies_with_its_overrides(write_files):
    text = SOURCE + "他从北大毕业。"
    write_files(dict.fromkeys(["a.txt", "shop/b.txt", "nested/deep/c.txt"], text))
    write_files({"nested/pyproject.toml": '[tool.tonespell]\nignore = ["sound"]', "shop/pyproject.toml": "[project]"})
    config = '\ufeffreplace-files = ["r.txt"]\r\n[[overrides]]\npaths = ["shop"]\nallow = ["公圆"]'
    write_files({"tonespell.toml": config, "r.txt": "北大 北京大学\n"})
    expected = {"a.txt": ["园", "北京大学"], "shop/b.txt": ["北京大学"], "nested/deep/c.txt": []}
    assert check_paths(".")[0] == expected | {"shop/pyproject.toml": []}
    assert check_paths("nested", ignore=["shape"])[0] == {"nested/deep/c.txt": ["园"]}


def test_markup_placeholders_and_wraps_do_not_hide_errors_from_the_model(write_files):
    wrapped = "天气好的时候，他每天早上都去公\n圆跑步。\n"
    write_files({"a.md": "他每天早上都去**公**[圆](a)跑步。\n\n<!-- tonespell: off -->\n\n" + SOURCE, "b.txt": wrapped})
    write_files({"c.po": 'msgid "a"\nmsgstr "Cảm ơn %(ten)s đã chia sẽ {so_luong} ảnh với {ban}."\n'})
    assert check_paths(".")[0] == {"a.md": ["园"], "b.txt": ["园"], "c.po": ["sẻ"]}


def test_oversized_file_is_rejected_without_being_read(write_files):
    with open("a.txt", "wb") as file:
        file.truncate(1 << 40)
    assert "larger than" in str(check_paths("a.txt")[1][0])
