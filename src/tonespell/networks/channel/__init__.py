"""The default network: a BERT encoder with a learned error channel."""
