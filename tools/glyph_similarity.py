"""Build the glyph similarity table for the Chinese rerankers: python -m tools.glyph_similarity

It is an extract of the OCR confusion sets of tools.chinese_confusions, which are too slow to load for every check.
"""

from itertools import islice

import numpy as np

from tonespell.languages.ngrams import (
    GLYPH_SIMILARITY_TABLE,
    get_counts_path,
    hash_ngrams,
    hash_token,
    serialize_counts,
)
from tonespell.languages.tables import load_table

#: Converts a confusion rate to a count.
COUNT_SCALE = 1_000
#: More would exceed the size budget of Chinese in the wheel.
MAX_SOURCES_PER_TARGET = 80


def build_table() -> bytes:
    rows = [
        (hash_token(source), hash_token(target), round(rate * COUNT_SCALE))
        for target, (sources, rates) in load_table("chinese", "slips")["scanned"].items()
        for source, rate in islice(zip(sources, rates, strict=True), MAX_SOURCES_PER_TARGET)
    ]
    source_hashes, target_hashes, counts = np.array(rows, np.uint64).T
    return serialize_counts(hash_ngrams(source_hashes, target_hashes), counts.astype(np.int64))


if __name__ == "__main__":
    get_counts_path("zh", GLYPH_SIMILARITY_TABLE).write_bytes(build_table())
