"""The language server: a thin interface to Checker for editors."""
