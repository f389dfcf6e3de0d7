"""Run stored models: token sequences in, predictions and edits out. Nothing here imports PyTorch."""
