"""A frozen Hugging Face encoder, and the alignment of its subwords with tokens."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tonespell.errors import TonespellError
from tonespell.inference.vocabulary import TokenSequence, restore_case
from tonespell.networks.config import NetworkConfig

PADDING = -1
_MAX_WORD_SYLLABLES = 4


class Subwords(NamedTuple):
    """Each is [rows, subwords]. A subword belongs to the word that spans the tokens `first_token` to `last_token`."""

    ids: Tensor
    first_token: Tensor
    last_token: Tensor


class FrozenBert:
    """Not an `nn.Module`, so that its weights are neither trained nor saved."""

    def __init__(self, name: str, layer_count: int | None = None) -> None:
        import transformers  # Slow to import, and most networks have no BERT.

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            config.num_hidden_layers = min(config.num_hidden_layers, layer_count or config.num_hidden_layers)
            model = transformers.AutoModel.from_pretrained(
                name, config=config, trust_remote_code=False, dtype=torch.float32
            )
        except (OSError, ValueError) as error:
            raise TonespellError(f"{name}: cannot be loaded as an encoder: {str(error).splitlines()[0]}") from error
        self._arguments, self._model = (name, layer_count), model.eval().requires_grad_(False)
        self.hidden_size: int = model.config.hidden_size
        # RoBERTa reserves two positions for padding.
        self._max_subwords: int = model.config.max_position_embeddings - 2
        #: PhoBERT was trained on words, and its vocabulary joins their syllables with underscores: sinh_viên.
        self._compounds = {subword for subword in self._tokenizer.get_vocab() if "_" in subword.strip("_")}
        self._encode_word_cached = lru_cache(maxsize=1 << 16)(self._encode_word)

    def __reduce__(self) -> tuple[type[FrozenBert], tuple[str, int | None]]:
        """A worker process loads the model by name."""
        return FrozenBert, self._arguments

    def encode_sequences(self, sequences: Sequence[TokenSequence]) -> Subwords:
        syllable_rows = (list(map(restore_case, *sequence, strict=True))[1:-1] for sequence in sequences)
        rows = [torch.tensor(self._encode_words(syllables)) for syllables in syllable_rows]
        return Subwords(*pad_sequence(rows, batch_first=True, padding_value=PADDING).unbind(2))

    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        """Return the subword ids of `texts` as they are written, [rows, subwords]."""
        return pad_rows([[subword_id for subword_id, _, _ in self._encode_words(text.split())] for text in texts])

    @torch.no_grad()
    def compute_states(self, ids: Tensor) -> Tensor:
        """[rows, subwords, hidden_size], from the last layer that was loaded."""
        model, mask = self._model.to(ids.device), ids != PADDING
        ids = ids.where(mask, self._tokenizer.pad_token_id)
        states: Tensor = model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        return states

    def _encode_words(self, syllables: Sequence[str]) -> list[tuple[int, int, int]]:
        """Segment the syllables into words by forward maximum matching, and return the fields of each subword."""
        row, start = [(self._tokenizer.cls_token_id, 0, 0)], 0
        while start < len(syllables):
            ends = range(min(start + _MAX_WORD_SYLLABLES, len(syllables)), start + 1, -1)
            end = next((end for end in ends if self._is_compound("_".join(syllables[start:end]))), start + 1)
            subword_ids = self._encode_word_cached("_".join(syllables[start:end]))
            row, start = row + [(subword_id, start + 1, end) for subword_id in subword_ids], end
        return [*row[: self._max_subwords - 1], (self._tokenizer.sep_token_id, start + 1, start + 1)]

    def _is_compound(self, word: str) -> bool:
        return word in self._compounds or word.lower() in self._compounds

    def _encode_word(self, word: str) -> list[int]:
        # Byte-level tokenizers mark the start of a word by its space, and the others ignore it.
        return list(self._tokenizer.encode(f" {word}", add_special_tokens=False, split_special_tokens=True))


_load_cached = cache(FrozenBert)


def load_bert(config: NetworkConfig) -> FrozenBert | None:
    return _load_cached(config.bert, config.bert_layer_count) if config.bert else None


def pad_rows(rows: Sequence[list[int]]) -> Tensor:
    length = max(map(len, rows))
    return torch.tensor([row + [PADDING] * (length - len(row)) for row in rows])
