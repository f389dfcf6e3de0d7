"""Store a trained model in fewer bits: python -m tools.quantize RECIPE DATA MODEL OUTPUT --bits 3"""

import argparse
from pathlib import Path
from random import Random

import torch

from tonespell.errors import TonespellError
from tonespell.inference.model import WINDOW_SIZE
from tonespell.inference.model_directory import NETWORK, ModelDirectory
from tonespell.inference.vocabulary import build_sequence
from tonespell.languages import get_language
from tonespell.training.corpus import Corpus
from tonespell.training.examples import ExampleSampler
from tonespell.training.quantization.model import requantize_model
from tonespell.training.recipe import read_recipe

EXTRA_TEXT_WEIGHT = 2
MIN_BITS, MAX_BITS = 2, 7


def sample_sequences(recipe, data_directory, token_count):
    """Yield about `token_count` tokens of the examples that the last stage of `recipe` trains on."""
    examples, rng = ExampleSampler(recipe, recipe.stages[-1], Corpus(recipe, data_directory)), Random(recipe.seed)
    while token_count > 0:
        pair, error_source = examples.sample_example(rng)
        sequence = build_sequence(get_language(recipe.language).tokenize(pair.source)[:WINDOW_SIZE], error_source)
        token_count -= len(sequence.tokens)
        yield sequence


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("recipe", "data", "model", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--bits", type=float, required=True, help="the mean bits per weight of the large matrices")
    parser.add_argument("--tokens", type=int, default=24_000, help="the size of the sample")
    parser.add_argument("--text", action="append", default=[], help="a pattern under DATA to add to the recipe's text")
    options = parser.parse_args(arguments)
    if not MIN_BITS <= options.bits <= MAX_BITS or options.tokens < 1:
        parser.error(f"--bits must be from {MIN_BITS} to {MAX_BITS}, and --tokens must be positive")
    try:
        recipe, source = read_recipe(options.recipe), ModelDirectory.from_path(options.model)
        if recipe.language != source.language:
            parser.error(f"the model is for the language {source.language}, and the recipe is for {recipe.language}")
        recipe = recipe.model_copy(update={"text": recipe.text | dict.fromkeys(options.text, EXTRA_TEXT_WEIGHT)})
        requantize_model(source, options.output, sample_sequences(recipe, options.data, options.tokens), options.bits)
    except TonespellError as error:
        parser.error(str(error))
    print(f"{options.output / NETWORK}: {(options.output / NETWORK).stat().st_size:,} bytes")


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # The gradients at confident tokens underflow, and subnormal arithmetic is slow.
    main()
