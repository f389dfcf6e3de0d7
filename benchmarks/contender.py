"""Time one corrector for speed.py. It has no top-level project import, because pycorrector's Python runs it too."""

import json
import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

BATCH_SIZE = 32


def split_batches(sentences):
    return (sentences[start : start + BATCH_SIZE] for start in range(0, len(sentences), BATCH_SIZE))


def load_pycorrector(bert_name):
    from pycorrector import MacBertCorrector

    # BERT has the architecture of pycorrector's MacBERT, and therefore the same cost.
    corrector = MacBertCorrector(bert_name)

    def correct_sentences(sentences):
        # Some sentences raise IndexError after the forward pass. One call per batch keeps the other batches timed.
        for batch in split_batches(sentences):
            with suppress(IndexError):
                corrector.correct_batch(batch, batch_size=BATCH_SIZE)

    return correct_sentences


def load_plain_int8(model_directory):
    """The timed work ends at the argmax over the logits: no text is decoded."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer, options = Tokenizer.from_file(f"{model_directory}/tokenizer.json"), onnxruntime.SessionOptions()
    tokenizer.enable_padding()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(f"{model_directory}/int8.onnx", options)

    def correct_sentences(sentences):
        for encodings in map(tokenizer.encode_batch, split_batches(sorted(sentences, key=len))):
            input_ids = np.array([encoding.ids for encoding in encodings])
            attention_mask = np.array([encoding.attention_mask for encoding in encodings])
            session.run(None, {"input_ids": input_ids, "attention_mask": attention_mask})[0].argmax(2)

    return correct_sentences


def load_symspellpy(frequencies_path):
    """It looks up one word at a time, which on Vietnamese is faster and more accurate than `lookup_compound`."""
    from symspellpy import SymSpell, Verbosity

    speller, word_pattern = SymSpell(), re.compile(r"[^\W\d_]+")
    speller.load_dictionary(frequencies_path, 0, 1, encoding="utf-8")

    def correct_word(match):
        return speller.lookup(match[0], Verbosity.TOP, include_unknown=True, transfer_casing=True)[0].term

    return lambda sentences: [word_pattern.sub(correct_word, sentence) for sentence in sentences]


def load_tonespell(model):
    from tonespell import Checker

    checker = Checker(model=model)
    return lambda sentences: [result.corrected for result in checker.check_many(sentences)]


LOADERS = {
    "pycorrector": load_pycorrector,
    "plain_int8": load_plain_int8,
    "symspellpy": load_symspellpy,
    "tonespell": load_tonespell,
}


def time_call(function, *arguments):
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def read_peak_memory_mb(pid):
    """From /proc, because the peak from `getrusage` is at least the parent's resident size at the fork."""
    match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(match[1]) / 1024 if match else 0


def main(loader_name, loader_argument):
    job = json.load(sys.stdin)
    correct_sentences = LOADERS[loader_name](loader_argument)
    correct_sentences(job["sentences"][:1])
    measurements = {
        "startup_seconds": time.time() - job["start_time"],
        "throughputs": {
            name: sum(map(len, sentences)) / time_call(correct_sentences, sentences)
            for name, sentences in job["workloads"].items()
        },
        "latencies": [time_call(correct_sentences, [sentence]) for sentence in job["sentences"]],
        "peak_memory_mb": read_peak_memory_mb("self"),
    }
    print(json.dumps(measurements))


if __name__ == "__main__":
    main(*sys.argv[1:])
