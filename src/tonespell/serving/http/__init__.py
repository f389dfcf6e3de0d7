"""The HTTP server: a JSON API, the LanguageTool protocol and a web page, as thin interfaces to Checker."""
