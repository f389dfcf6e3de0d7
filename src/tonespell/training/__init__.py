"""Train networks and rerankers from recipes."""
