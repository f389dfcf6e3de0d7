"""Source code, Vue components and notebooks."""

from tonespell.formats.format import Format

_SOURCE_EXTENSIONS = {
    "python": (".py", ".pyi", ".pyw"),
    "javascript": (".js", ".mjs", ".cjs", ".jsx"),
    "typescript": (".ts", ".mts", ".cts"),
    "tsx": (".tsx",),
    "java": (".java",),
    "go": (".go",),
    "rust": (".rs",),
    "c": (".c",),
    "cpp": (".cpp", ".cc", ".cxx", ".h", ".hpp", ".hh", ".hxx"),
}
LANGUAGE_BY_EXTENSION = {extension: name for name, extensions in _SOURCE_EXTENSIONS.items() for extension in extensions}

FORMATS: dict[str, Format] = {
    **{
        name: Format(extensions, "code.document:SourceDocument", needs_extra=True)
        for name, extensions in _SOURCE_EXTENSIONS.items()
    },
    "vue": Format((".vue",), "code.vue:VueDocument", needs_extra=True),
    "notebook": Format((".ipynb",), "code.notebook:NotebookDocument"),
}
