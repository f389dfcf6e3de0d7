"""SpellBERT (Ji, Yan and Qiu, 2021)."""
