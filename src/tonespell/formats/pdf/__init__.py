"""PDF, which is checked and annotated but never rewritten."""
