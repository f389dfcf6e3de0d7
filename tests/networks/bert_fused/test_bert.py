import torch
import transformers

from tests.tiny_recipe import make_sequence
from tonespell.networks.bert_fused.bert import PADDING, FrozenBert


def test_phobert_reads_words_and_its_subwords_are_aligned_with_syllables(phobert):
    subwords = FrozenBert(phobert).encode_sequences([make_sequence(text, "vi") for text in ("Sinh viên đi ơn", "đi")])
    names = transformers.AutoTokenizer.from_pretrained(phobert).convert_ids_to_tokens(subwords.ids[0].tolist())
    assert names == ["<s>", "Sinh_viên", "đi", "ơ@@", "n", "</s>"]
    assert subwords.first_token.tolist() == [[0, 1, 3, 4, 4, 5], [0, 1, 2, PADDING, PADDING, PADDING]]
    assert subwords.last_token[0].tolist() == [0, 2, 3, 4, 4, 5]


def test_text_is_read_as_written_and_the_states_are_those_of_the_requested_layer(phobert):
    tokenizer = transformers.AutoTokenizer.from_pretrained(phobert)
    model = transformers.AutoModel.from_pretrained(phobert).eval()
    for layer_count, hidden_index in ((1, 1), (None, 2), (9, 2)):
        bert = FrozenBert(phobert, layer_count)
        ids = bert.encode_texts(["Tôi đi học.", "Sinh viên"])
        expected_ids = tokenizer("Sinh_viên", return_tensors="pt").input_ids
        assert ids[1].tolist() == expected_ids[0].tolist() + [PADDING] * (ids.shape[1] - 3)
        expected = model(expected_ids, output_hidden_states=True).hidden_states[hidden_index][0]
        torch.testing.assert_close(bert.compute_states(ids)[1, :3], expected)
