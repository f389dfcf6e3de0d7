"""Markdown and MDX: text, but not code, maths, link targets or the keys of front matter."""
