import tomllib

import pytest
import torch

from tests.networks.bert_fused.corpus import LINES, VI, WORDS
from tests.networks.bert_fused.reference import run_reference_beam_search
from tests.tiny_recipe import make_sequence
from tonespell import Checker
from tonespell.inference.vocabulary import SPECIAL_TOKENS, Vocabulary
from tonespell.networks.bert_fused.pointer_generator import FusedLayer, build_histories
from tonespell.networks.bert_fused.syllable_dataset import SyllableDataset, collate_syllables
from tonespell.networks.bert_fused.syllable_decoding import decode_syllables, merge_probabilities
from tonespell.networks.bert_fused.transformer import DropRates
from tonespell.networks.config import NetworkConfig
from tonespell.networks.registry import create_network
from tonespell.training.recipe import Recipe
from tonespell.training.run import TrainingRun

CONFIG = NetworkConfig(
    kind="fused", layer_count=1, hidden_size=32, head_count=2, head_dim=16, intermediate_size=32, feature_size=16
)
RECIPE = """
language = "vi"
text = { "text.txt" = 1 }
pairs = { "pairs.tsv" = 1 }
mix = [{ profile = "paper", share = 1 }]
stages = [{ name = "whole", tokens = 20_000, learning_rate = 1e-2, rows = 1, pairs = 0.5, drop_net = 0.5 }]
"""


@pytest.fixture(params=["input", "attention"])
def network(request, phobert):
    torch.manual_seed(1)
    config = CONFIG.model_copy(update={"bert": phobert, "fusion": request.param})
    network = create_network(config, Vocabulary(VI, [*SPECIAL_TOKENS, *WORDS], ["letter:a"]))
    with torch.no_grad():
        for name, weight in network.named_parameters():
            weight += torch.randn_like(weight) * (0 if name == "alignment_weights" else 0.2)
        network.action_head.bias.fill_(2)
    return network


def decode_without_cache(network, source):
    batch, oov_tokens = collate_syllables([(source, ())], network.vocabulary, network.config)
    memory, tokens = network.encode_batch(batch, DropRates()), network.vocabulary.tokens + oov_tokens

    def predict_log_probabilities(ids):
        output, _ = network.decode_steps(memory, build_histories(ids), torch.arange(ids.shape[1]), DropRates())
        return merge_probabilities(output, batch.source_ids, len(tokens))[0, -1].log()

    return [tokens[index] for index in run_reference_beam_search(predict_log_probabilities, len(source.tokens))]


@torch.no_grad()
def test_the_batched_and_cached_search_matches_the_reference(network):
    sources = [make_sequence(line, "vi") for line in (*LINES, "Zed hocj")]
    outputs = [[step.token for step in output] for output in decode_syllables(network, sources)]
    assert outputs == [decode_without_cache(network, source) for source in sources]
    assert outputs != [list(source.tokens[1:-1]) for source in sources]


def test_bert_affects_the_states_but_is_neither_trained_nor_saved(network, monkeypatch):
    batch, _ = collate_syllables([(make_sequence(LINES[0], "vi"), ())], network.vocabulary, network.config)
    states = network.encode_batch(batch, DropRates()).states
    monkeypatch.setattr(network.bert, "compute_states", lambda ids: torch.zeros(*ids.shape, 8))
    assert not torch.allclose(network.encode_batch(batch, DropRates()).states, states, atol=1e-3)
    assert not any("word_embeddings" in name for name in network.state_dict())


@pytest.mark.parametrize(
    ("rate", "expected"), [(0, {0.5: 1}), (0.4, {0: 0.2, 0.5: 0.6, 1: 0.2}), (1, {0: 0.5, 1: 0.5})]
)
def test_drop_net_uses_each_attention_alone_at_half_its_rate(rate, expected):
    torch.manual_seed(0)
    layer, zero = FusedLayer(CONFIG, 8), torch.zeros(())
    layer.bert_attention.forward = lambda *_: torch.ones(())
    weights = [layer.fuse_bert(zero, zero, (zero, zero), zero, DropRates(drop_net=rate)).item() for _ in range(2_000)]
    assert {weight: weights.count(weight) / 2_000 for weight in set(weights)} == pytest.approx(expected, abs=0.03)


def test_training_uses_batches_of_a_fixed_token_count_and_exports_a_model(phobert, tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(LINES), encoding="utf-8")
    (tmp_path / "pairs.tsv").write_text(f"Tôi ko bieets.\t{LINES[2]}\n", encoding="utf-8")
    config = CONFIG.model_copy(update={"bert": phobert, "fusion": "attention"})
    recipe = Recipe(**tomllib.loads(RECIPE), init={"network": config})
    run = TrainingRun(recipe, tmp_path, tmp_path / "run")
    dataset = run.create_dataset(recipe.stages[0], run.initialize_network())
    assert isinstance(dataset, SyllableDataset)
    assert [dataset[index].source_ids.numel() for index in range(16)] == pytest.approx([128] * 16, rel=0.3)
    assert Checker(model=run.run_to_completion()).check("Tôi ko bieets.").corrected == LINES[2]
