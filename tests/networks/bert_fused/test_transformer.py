import math
import tomllib

import pytest
import torch
from torch import nn

from tests.conftest import ROOT
from tests.networks.bert_fused.corpus import LINES, VI
from tests.networks.bert_fused.reference import run_reference_beam_search
from tonespell import Checker
from tonespell.inference.vocabulary import Vocabulary
from tonespell.networks.bert_fused.bert import PADDING
from tonespell.networks.bert_fused.subword_dataset import SubwordExample, collate_subwords
from tonespell.networks.bert_fused.subword_decoding import decode_texts
from tonespell.networks.bert_fused.subwords import learn_subwords
from tonespell.networks.bert_fused.transformer import DropRates, encode_positions
from tonespell.networks.config import NetworkConfig
from tonespell.networks.registry import create_network, transfer_weights
from tonespell.training.recipe import Recipe, read_recipe
from tonespell.training.run import TrainingRun

CONFIG = NetworkConfig(
    kind="transformer", layer_count=1, hidden_size=32, head_count=2, head_dim=16, intermediate_size=48
)
RECIPE = """
language = "vi"
pairs = { "pairs.tsv" = 1 }
stages = [{ name = "whole", tokens = 4_000, optimizer = "muon", learning_rate = 2e-2, rows = 1, drop_net = 0.2 }]
"""


def create_random_network(bert=None):
    torch.manual_seed(0)
    network = create_network(CONFIG.model_copy(update={"bert": bert}), Vocabulary(VI, learn_subwords(LINES, 70), []))
    for weight in network.requires_grad_(False).parameters():
        weight += 0.2 * torch.randn_like(weight)
    return network


def create_batch(network, texts):
    examples = [SubwordExample(text, *[network.tokenizer.encode_text(text)] * 2) for text in texts]
    return collate_subwords(examples, network.vocabulary, network.config)


def compute_logits(network, batch):
    return network.decode_steps(network.encode_batch(batch, DropRates()), batch.target_ids, DropRates())[0]


def copy_attention(target, source):
    projections = source.query, source.key, source.value
    target.in_proj_weight.copy_(torch.cat([projection.weight for projection in projections]))
    target.in_proj_bias.copy_(torch.cat([projection.bias for projection in projections]))
    target.out_proj = source.output


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
def test_without_bert_the_network_equals_pytorchs_transformer():
    network = create_random_network()
    reference = nn.Transformer(32, 2, 1, 2, 48, dropout=0, batch_first=True, norm_first=True).requires_grad_(False)
    reference.encoder.norm, reference.decoder.norm = network.encoder_norm, network.decoder_norm
    layer_pairs = zip(
        [*reference.encoder.layers, *reference.decoder.layers], network.encoder + network.decoder, strict=True
    )
    for target, source in layer_pairs:
        feed_forward_norm, target.linear1, _, target.linear2 = source.feed_forward
        if isinstance(target, nn.TransformerDecoderLayer):
            target.norm1, target.norm2, target.norm3 = source.target_norm, source.source_norm, feed_forward_norm
            copy_attention(target.self_attn, source.target_attention)
            copy_attention(target.multihead_attn, source.source_attention)
        else:
            target.norm1, target.norm2 = source.source_norm, feed_forward_norm
            copy_attention(target.self_attn, source.source_attention)
    batch = create_batch(network, LINES)
    length, is_padding = batch.source_ids.shape[1], batch.source_ids == PADDING
    inputs = network.token_embeddings(batch.source_ids.clamp(min=0)) * 32**0.5 + encode_positions(
        torch.arange(length), 32
    )
    masks = {"src_key_padding_mask": is_padding, "memory_key_padding_mask": is_padding}
    states = reference(inputs, inputs, tgt_mask=reference.generate_square_subsequent_mask(length), **masks)
    expected = states @ network.token_embeddings.weight.T + network.output_bias
    torch.testing.assert_close(compute_logits(network, batch), expected, atol=1e-4, rtol=1e-4)


def test_positions_are_sinusoids():
    expected = [math.sin(7), math.cos(7), math.sin(0.07), math.cos(0.07)]
    assert encode_positions(torch.tensor([7]), 4)[0].tolist() == pytest.approx(expected)


def test_the_batched_and_cached_search_matches_the_reference(phobert):
    network, texts = create_random_network(phobert), ["Tôi đi học.", "ơn", "Zed đi"]
    for text, subwords in zip(texts, decode_texts(network, texts), strict=True):
        batch = create_batch(network, [text])
        memories = network.encode_batch(batch, DropRates())
        expected_ids = run_reference_beam_search(
            lambda ids, memories=memories: network.decode_steps(memories, ids, DropRates())[0][0, -1].log_softmax(0),
            batch.source_ids.shape[1],
        )
        assert expected_ids
        assert [subword.text for subword in subwords] == network.tokenizer.decode_ids(expected_ids, text)


def test_every_layer_attends_to_bert(phobert):
    network = create_random_network(phobert)
    batch = create_batch(network, LINES)
    for layer in network.encoder + network.decoder:
        logits = compute_logits(network, batch)
        layer.bert_attention.value.weight.zero_()
        assert not torch.allclose(compute_logits(network, batch), logits, atol=1e-3)


def test_adding_bert_to_trained_weights_changes_no_output(phobert):
    plain = create_random_network()
    fused = transfer_weights(plain, CONFIG.model_copy(update={"bert": phobert}))
    actual, expected = (compute_logits(network, create_batch(network, LINES)) for network in (fused, plain))
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


def test_a_trained_and_exported_model_corrects_through_the_checker(phobert, tmp_path):
    (tmp_path / "pairs.tsv").write_text(f"Tôi ko bieets.\t{LINES[2]}\nTôi đi hocj.\tTôi đi học.\n", encoding="utf-8")
    recipe = Recipe(**tomllib.loads(RECIPE), init={"network": CONFIG.model_copy(update={"bert": phobert})})
    checker = Checker(model=TrainingRun(recipe, tmp_path, tmp_path / "run").run_to_completion())
    assert checker.check("Tôi ko bieets.\nTôi  đi hocj.").corrected == f"{LINES[2]}\nTôi  đi học."


@pytest.mark.parametrize("name", ["bert-fused-paper", "bert-fused-phobert"])
def test_the_papers_recipes_build_the_papers_network(name):
    assert read_recipe(ROOT / f"recipes/{name}.toml").init.network.kind == "transformer"
