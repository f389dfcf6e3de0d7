"""Check the files of a project: find them, resolve their settings, and filter their findings."""
