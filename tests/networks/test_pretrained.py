import pytest
import torch
import transformers

from tonespell.inference.vocabulary import SPECIAL_TOKENS, Vocabulary
from tonespell.languages import LANGUAGES
from tonespell.networks.encoder import EncoderInputs, FakeQuantizer
from tonespell.networks.pretrained import load_pretrained

SUBWORDS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", "你", "好"]


@pytest.mark.parametrize("family", ["Bert", "XLMRoberta"])
def test_a_converted_network_matches_the_hugging_face_model(tmp_path, monkeypatch, family):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = getattr(transformers, f"{family}Config")(vocab_size=7, pad_token_id=1, initializer_range=0.5, **sizes)
    reference = getattr(transformers, f"{family}ForMaskedLM")(config).eval()
    reference.save_pretrained(tmp_path)
    transformers.BertTokenizer(vocab={name: index for index, name in enumerate(SUBWORDS)}).save_pretrained(tmp_path)
    monkeypatch.setattr(FakeQuantizer, "__call__", lambda _, values: values)

    vocabulary = Vocabulary(LANGUAGES["zh"], [*SPECIAL_TOKENS, "好", "你"], [])
    network = load_pretrained(str(tmp_path), vocabulary)
    ids = map(torch.from_numpy, vocabulary.encode_tokens(["<start>", "你", "<mask>", "<end>"]))
    encoding, _ = network.encode_inputs(EncoderInputs(*ids, torch.arange(4)[None], torch.zeros(1, 4, dtype=torch.long)))
    embeddings = network.token_embeddings.weight
    actual = network.lm_head(encoding.states, embeddings)
    expected = reference(torch.tensor([[2, 5, 4, 3]])).logits[0][:, [0, 2, 3, 4, 6, 5]]
    # For XLM-R, the unknown token takes the mask token's embedding, and all logits shift by a constant.
    first = int(family != "Bert")
    torch.testing.assert_close(actual[:, first:].log_softmax(1), expected[:, first:].log_softmax(1), atol=1e-3, rtol=0)
    assert torch.equal(embeddings[0], embeddings[3]) == (family != "Bert")
