"""Exact and fuzzy matching of the terms that a user lists."""
