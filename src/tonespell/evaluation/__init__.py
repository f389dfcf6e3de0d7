"""Metrics that compare the output of a corrector with target sentences."""
