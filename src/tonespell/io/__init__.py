"""Files, encodings, compression and permissions."""
