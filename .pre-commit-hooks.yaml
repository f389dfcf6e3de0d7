- id: tonespell
  name: tonespell
  description: Find spelling errors in Chinese and Vietnamese text.
  entry: tonespell check --force-exclude
  language: python
  language_version: python3.14
  additional_dependencies: [".[formats]"]
  files: |
    (?ix)\.(
      txt|text|md|markdown|mdx|x?html?|rst|adoc|asciidoc|org|tex|ltx|typ|ipynb|vue
      |srt|vtt|ass|ssa|[ct]sv|jsonl?|ndjson
      |po|ya?ml|toml|ini|cfg|properties|xml|xlf|xliff|strings|ftl|arb
      |py[iw]?|[cm]?[jt]s|[jt]sx|java|go|rs|[ch]|cc|hh|[ch]pp|[ch]xx
      |docx|xlsx|pptx|odt|epub|pdf
    )$
  # One process loads the models once, and uses every core itself.
  require_serial: true
