import pytest
import torch
import transformers

from tests.networks.bert_fused.corpus import LINES


@pytest.fixture(scope="package")
def phobert(tmp_path_factory):
    """PhoBERT's architecture and tokenizer, with a tiny vocabulary and random weights."""
    directory, words = tmp_path_factory.mktemp("phobert"), ["Sinh_viên", "kinh_nghiệm", "đi"]
    letters = sorted({*"".join(LINES)} - {" "})
    subwords = [*words, *letters, *(f"{letter}@@" for letter in letters)]
    merges = (f"{word[:i]} {word[i]}{'</w>' * (i == len(word) - 1)}" for word in words for i in range(1, len(word)))
    (directory / "vocab.txt").write_text("".join(f"{subword} 1\n" for subword in subwords), encoding="utf-8")
    (directory / "bpe.codes").write_text("".join(f"{merge} 1\n" for merge in merges), encoding="utf-8")
    tokenizer = transformers.PhobertTokenizer(str(directory / "vocab.txt"), str(directory / "bpe.codes"))
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.RobertaConfig(vocab_size=len(tokenizer) + 1, max_position_embeddings=258, **sizes)
    transformers.RobertaModel(config).save_pretrained(directory / "model")
    tokenizer.save_pretrained(directory / "model")
    return str(directory / "model")
