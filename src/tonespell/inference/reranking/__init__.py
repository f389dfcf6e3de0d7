"""Rerank the candidates of a network with n-gram counts, general or from a domain."""
