# /// script
# requires-python = ">=3.13,<3.14"  # gensim has no build for later versions.
# dependencies = ["gensim>=4.4"]
# ///
"""Train word2vec on JSON token lists from standard input: uv run train_word2vec.py WINDOW OUTPUT.npz"""

import json
import sys

import numpy as np
from gensim.models import Word2Vec

window, output = sys.argv[1:]
# One worker makes training reproducible.
model = Word2Vec(json.load(sys.stdin), vector_size=100, window=int(window), min_count=3, epochs=3, workers=1, seed=0)
np.savez(output, words=model.wv.index_to_key, input_vectors=model.wv.vectors, output_vectors=model.syn1neg)
