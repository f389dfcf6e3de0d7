"""The PyTorch networks: one subpackage for each architecture, with its model, loss and export."""
