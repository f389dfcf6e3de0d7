"""The Vietnamese paper's baseline, after Fivez et al. (2017): candidates by edit distance, ranked by the context."""

import json
import subprocess
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA
from uv import find_uv_bin

from tonespell.edits import Edit, apply_edits
from tonespell.io.files import read_lines
from tonespell.languages import LANGUAGES
from tonespell.languages.vietnamese.keyboard import to_keystrokes

VIETNAMESE = LANGUAGES["vi"]
WINDOW_SIZE, MAX_DISTANCE = 4, 2


def train_vectors(paths, line_count):
    """Train on the first `line_count` lines of each file, in a Python version that gensim supports."""
    sentences = [
        VIETNAMESE.tokenize(line).normalized for path in paths for line in islice(read_lines(path), line_count)
    ]
    with TemporaryDirectory() as directory:
        output = Path(directory, "vectors.npz")
        command = [find_uv_bin(), "run", Path(__file__).with_name("train_word2vec.py"), str(WINDOW_SIZE), output]
        subprocess.run(command, input=json.dumps(sentences), text=True, check=True)
        with np.load(output) as arrays:
            return arrays["words"].tolist(), arrays["input_vectors"], arrays["output_vectors"]


class Word2VecCorrector:
    """Corrects only invalid syllables that are not capitalized in mid-sentence."""

    def __init__(self, words, input_vectors, output_vectors):
        self._input_vectors = dict(zip(words, input_vectors, strict=True))
        # A word's input vector is trained to lie near its neighbours' output vectors, not near their input vectors.
        self._output_vectors = {
            word: row / np.linalg.norm(row) for word, row in zip(words, output_vectors, strict=True)
        }
        self._syllables = [word for word in words if VIETNAMESE.is_word(word)]
        self._keystrokes = list(map(to_keystrokes, self._syllables))
        self._find_candidates_cached = cache(self._find_candidates)

    def correct_text(self, text):
        tokens, style, edits = VIETNAMESE.tokenize(text), VIETNAMESE.infer_style(text), []
        for index, token in enumerate(tokens):
            is_name = index > 0 and text[token.start].isupper()
            if is_name or VIETNAMESE.is_word(token.normalized) or not VIETNAMESE.is_editable(text, token):
                continue
            if candidates := self._find_candidates_cached(token.normalized):
                context = np.zeros_like(self._output_vectors[candidates[0]])
                for neighbour in range(max(0, index - WINDOW_SIZE), min(len(tokens), index + WINDOW_SIZE + 1)):
                    if neighbour != index and tokens[neighbour].normalized in self._input_vectors:
                        context += self._input_vectors[tokens[neighbour].normalized] / abs(neighbour - index)
                best = max(candidates, key=lambda word: self._output_vectors[word] @ context)
                replacement = style.render_replacement(best, text, token.start, token.end)
                edits.append(Edit(token.start, token.end, "", replacement, 1, "typo"))
        return apply_edits(text, edits)

    def _find_candidates(self, token):
        """Return the syllables at the minimum edit distance, in letters or in Telex keystrokes."""
        distances = np.minimum(
            process.cdist([token], self._syllables, scorer=OSA.distance)[0],
            process.cdist([to_keystrokes(token)], self._keystrokes, scorer=OSA.distance)[0],
        )
        return [self._syllables[index] for index in np.flatnonzero(distances == min(distances.min(), MAX_DISTANCE))]
