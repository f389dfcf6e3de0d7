import torch

from tests.tiny_recipe import RECIPE, encode_texts, parse_recipe
from tonespell.networks.encoder import EncoderInputs
from tonespell.training.run import TrainingRun


def test_channel_pretraining_learns_confusions_without_the_encoder(corpus, tmp_path):
    run = TrainingRun(parse_recipe(RECIPE + "priming = true"), corpus, tmp_path)
    initial, network = run.initialize_network(), run.train_network()
    assert torch.equal(initial.layers[0].up.weight, network.layers[0].up.weight)
    token_ids, keys = network.vocabulary.token_ids, network.embed_features(network.vocabulary_feature_ids)
    logits = network.compute_channel_queries(keys[token_ids["圆"]]) @ keys.T
    logits[token_ids["圆"]] = -torch.inf
    assert logits.argmax() == token_ids["园"]


def test_the_insertion_loss_changes_only_the_insertion_head(corpus, tmp_path):
    options = 'filling = true\nmix = [{ profile = "gaps", share = 1 }]'
    run = TrainingRun(parse_recipe(RECIPE + options, max_tokens=3_000), corpus, tmp_path)
    before, after = run.initialize_network().state_dict(), run.train_network().state_dict()
    assert {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])} == {"insertion_head"}


def test_packed_sequences_do_not_attend_to_each_other(corpus, tmp_path):
    network = TrainingRun(parse_recipe(), corpus, tmp_path).initialize_network()
    inputs = EncoderInputs.from_arrays(encode_texts(network, "我已经吃过", "他每天早上"))
    packed_inputs = EncoderInputs(*inputs[:2], inputs.inverse_indices.view(1, -1), inputs.attribute_ids.view(1, -1))
    packed, _ = network.encode_inputs(packed_inputs, torch.arange(7).repeat(1, 2))
    torch.testing.assert_close(packed.states, network.encode_inputs(inputs)[0].states, atol=1e-3, rtol=0)
