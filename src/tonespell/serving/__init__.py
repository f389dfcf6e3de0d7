"""The HTTP server, the language server, and the batch scheduler that they share."""
