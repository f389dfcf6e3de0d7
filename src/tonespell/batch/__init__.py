"""Correct corpora of any size: a streaming interface to Checker for files of rows."""
