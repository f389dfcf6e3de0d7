"""HTML: text and the attributes that readers see, but not scripts, styles, code or other languages."""
