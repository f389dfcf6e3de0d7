"""Segmentation, alignment and offsets of text, independent of language."""
