"""Render an encoder-decoder's unfiltered output as text."""

from tonespell.edits import Edit, apply_edits
from tonespell.inference.model import WINDOW_SIZE
from tonespell.inference.vocabulary import build_sequence
from tonespell.networks.bert_fused.subword_decoding import decode_texts
from tonespell.networks.bert_fused.transformer import Transformer
from tonespell.text.alignment import align_tokens
from tonespell.text.segmentation import split_sentences


def correct_unfiltered(corrector, texts):
    """The Transformer reads and writes the text itself, as in the paper."""
    if isinstance(corrector.network, Transformer):
        outputs = decode_texts(corrector.network, texts)
        return ["".join(subword.text for subword in subwords).strip() for subwords in outputs]
    return _render_syllables(corrector, texts)


def _render_syllables(corrector, texts):
    """Apply every difference. Output tokens have no case, so each takes that of the word it replaces."""
    language, windows = corrector.vocabulary.language, []
    for text_index, text in enumerate(texts):
        for offset, sentence in split_sentences(text):
            tokens = language.tokenize(sentence)
            for window in (tokens[start : start + WINDOW_SIZE] for start in range(0, len(tokens), WINDOW_SIZE)):
                windows.append((text_index, offset, window, build_sequence(window, "typing")))
    outputs = corrector.decode_sequences(sequence for *_, sequence in windows)
    edits = [[] for _ in texts]
    for text_index, offset, tokens, sequence in windows:
        text = texts[text_index]
        style = language.infer_style(text)
        for first, last, target in align_tokens(sequence.tokens[1:-1], [step.token for step in outputs[sequence]]):
            start = end = previous_end = offset + (tokens[first - 1].end if first else tokens[0].start)
            if last > first:
                start, end = offset + tokens[first].start, offset + tokens[last - 1].end
            replacement = style.render_replacement(" ".join(target), text, start, end)
            if start == end:
                replacement = f" {replacement}" if first else f"{replacement} "
            edits[text_index].append(Edit(start if replacement else previous_end, end, "", replacement, 1, "wrong"))
    return list(map(apply_edits, texts, edits, strict=True))
