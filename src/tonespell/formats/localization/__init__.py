"""Locale and configuration files: values, never keys or placeholders."""

from tonespell.formats.format import Format

FORMATS: dict[str, Format] = {
    "yaml": Format((".yaml", ".yml"), "localization.yaml:create_document"),
    "toml": Format((".toml",), "localization.toml:create_document"),
    "ini": Format((".ini", ".cfg"), "localization.ini:create_document"),
    "properties": Format((".properties",), "localization.properties:PropertiesDocument"),
    "android": Format((".xml",), "localization.xml:create_document"),
    "xliff": Format((".xlf", ".xliff"), "localization.xml:create_document"),
    # TypeScript has the same extension, so a Qt file is recognized by its content.
    "qt": Format((), "localization.xml:create_document"),
    "strings": Format((".strings",), "localization.apple:create_document"),
    "fluent": Format((".ftl",), "localization.fluent:create_document", needs_extra=True),
    "arb": Format((".arb",), "json:create_arb_document"),
}
