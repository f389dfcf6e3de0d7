import torch

from tests.tiny_recipe import LINES, encode_texts, parse_recipe
from tonespell.networks.config import PruningConfig
from tonespell.networks.encoder import EncoderInputs
from tonespell.training.pruning import prune_network
from tonespell.training.run import TrainingRun


@torch.no_grad()
def test_pruning_redundant_heads_and_neurons_preserves_the_states(corpus, tmp_path):
    recipe = parse_recipe()
    run = TrainingRun(recipe, corpus, tmp_path)
    network = run.initialize_network()
    for layer in network.layers:
        # Every head and neuron is duplicated, so half of them are redundant.
        layer.query_key_value.weight.copy_(20 * layer.query_key_value.weight.view(3, 2, 16, 32)[:, [0, 0]].view(96, 32))
        layer.up.weight.copy_(20 * layer.up.weight[:32].repeat(2, 1))
    inputs = EncoderInputs.from_arrays(encode_texts(network, LINES[0]))
    expected = network.encode_inputs(inputs)[0].states
    dataset = run.create_dataset(recipe.stages[0], network)
    pruned = prune_network(network, [dataset[i] for i in range(4)], PruningConfig(head_count=2, intermediate_size=40))
    assert (pruned.config.head_count, pruned.config.intermediate_size) == (2, 40)
    assert (pruned.encode_inputs(inputs)[0].states - expected).norm() < 0.02 * expected.norm()
