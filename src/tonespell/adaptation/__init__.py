"""Adapt a model to a user's domain with n-gram counts, terms and substitutions. Only fine-tuning needs PyTorch."""
