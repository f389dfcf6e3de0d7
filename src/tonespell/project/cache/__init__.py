"""The on-disk cache of `check` and `fix`. docs/cache.md describes it."""
