"""The BERT-fused Transformer for Vietnamese, and its pointer-generator variant."""
