"""Post-training quantization: store an exported network in fewer bits, at the least change to its predictions."""
