import pytest
import torch

from tonespell.inference.vocabulary import MASK, SPECIAL_TOKENS, UNKNOWN, Vocabulary
from tonespell.languages import LANGUAGES
from tonespell.languages.chinese.characters import get_character
from tonespell.networks.architecture import LossContext
from tonespell.networks.config import NetworkConfig, StageOptions
from tonespell.networks.dataset import Batch
from tonespell.networks.encoder import EncoderInputs
from tonespell.networks.registry import create_network
from tonespell.networks.spellbert import loss as loss_module
from tonespell.networks.spellbert.loss import PretrainingLoss
from tonespell.networks.spellbert.model import NEIGHBOUR_RADIUS

VOCABULARY = Vocabulary(LANGUAGES["zh"], [*SPECIAL_TOKENS, *"清晴请河行，"], [])
IDS = VOCABULARY.token_ids


@pytest.fixture
def network():
    torch.manual_seed(0)
    config = NetworkConfig(kind="spellbert", layer_count=1, hidden_size=8, head_dim=8, intermediate_size=8)
    network = create_network(config, VOCABULARY)
    network.initialize_derived_weights()
    return network


def get_nodes(token, edge_type):
    character = get_character(token)
    return set(character.components if edge_type == "radicals" else character.syllables)


def compute_node_embedding(network, edge_type, node):
    token_ids = [token_id for token, token_id in IDS.items() if node in get_nodes(token, edge_type)]
    return network.token_embeddings.weight[token_ids].mean(0)


def test_the_convolution_is_equation_4(network):
    sequences = [["<start>", *"请行，河清", "<end>"], ["<start>", "晴", "<end>"]]
    expected = []
    for tokens in sequences:
        embeddings = [network.token_embeddings.weight[IDS[token]] for token in tokens]
        for i, token in enumerate(tokens):
            adjacent = {
                edge_type: [compute_node_embedding(network, edge_type, node) for node in get_nodes(token, edge_type)]
                for edge_type in ("radicals", "pinyin")
            }
            adjacent["neighbours"] = [embeddings[j] for j in range(len(tokens)) if 0 < abs(i - j) <= NEIGHBOUR_RADIUS]
            total = network.relations["self_loop"].weight @ embeddings[i]
            for edge_type, nodes in adjacent.items():
                for node in nodes:
                    total = total + network.relations[edge_type].weight @ node / len(nodes)
            expected.append(total.relu())
    token_ids = torch.tensor([[IDS[token] for tokens in sequences for token in tokens]])
    positions = torch.tensor([[index for tokens in sequences for index in range(len(tokens))]])
    actual = network.convolve_graph(token_ids, token_ids, positions)[0]
    torch.testing.assert_close(actual, torch.stack(expected), atol=1e-7, rtol=1e-4)


def test_pretraining_corrupts_in_the_papers_proportions(pretraining_loss):
    clean_ids = torch.tensor([IDS["清"], IDS["，"]]).repeat(200_000, 1)
    token_ids, edge_token_ids, is_selected = pretraining_loss.corrupt_tokens(clean_ids)
    assert is_selected.float().mean(0).tolist() == pytest.approx([0.15, 0], abs=0.005)
    assert torch.equal(token_ids[~is_selected], clean_ids[~is_selected])
    assert torch.equal(edge_token_ids[~is_selected], clean_ids[~is_selected])
    for token, ratio, dropout, edge_token in (("清", 0.1, 0, "清"), (MASK, 0.6, 0.8, "清"), ("晴", 0.15, 0.8, "晴")):
        edge_ids = edge_token_ids[is_selected & (token_ids == IDS[token])]
        assert len(edge_ids) / is_selected.sum() == pytest.approx(ratio, abs=0.01)
        assert (edge_ids == IDS[UNKNOWN]).float().mean() == pytest.approx(dropout, abs=0.02)
        assert set(edge_ids.tolist()) - {IDS[UNKNOWN]} == {IDS[edge_token]}


@pytest.fixture
def pretraining_loss(network, tmp_path):
    (tmp_path / "confusion.txt").write_text("清\t晴请\n", encoding="utf-8")
    return PretrainingLoss(network, LossContext(StageOptions(confusion_files=["confusion.txt"]), tmp_path))


def test_a_character_without_a_confusion_set_is_masked_like_any_other(pretraining_loss):
    token_ids, edge_token_ids, is_selected = pretraining_loss.corrupt_tokens(torch.full((100_000, 1), IDS["河"]))
    is_masked = token_ids == IDS[MASK]
    assert is_masked.sum() / is_selected.sum() == pytest.approx(0.9, abs=0.01)
    assert set(edge_token_ids[is_masked].tolist()) == {IDS["河"], IDS[UNKNOWN]}


@pytest.mark.parametrize(
    ("token", "edge_token", "expected"),
    [(MASK, "清", False), (MASK, UNKNOWN, True), ("清", "清", True), ("晴", "晴", True)],
)
def test_a_masked_characters_edges_are_predicted_only_if_masked(
    pretraining_loss, monkeypatch, token, edge_token, expected
):
    corruption = torch.tensor([[IDS[token]]]), torch.tensor([[IDS[edge_token]]]), torch.tensor([[True]])
    monkeypatch.setattr(pretraining_loss, "corrupt_tokens", lambda _: corruption)
    monkeypatch.setattr(loss_module, "_compute_edge_losses", lambda *_: torch.tensor([1_000.0]))
    zeros = torch.zeros(1, 1, dtype=torch.long)
    batch = Batch(EncoderInputs(torch.tensor([IDS["清"]]), zeros, zeros, zeros), *[zeros] * 5)
    assert (pretraining_loss(batch) > 1_000) == expected
