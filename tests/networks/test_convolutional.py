"""The fast models' network, and its packed batches."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import FORMAT_1
from tests.tiny_recipe import LINES, RECIPE, make_sequence, parse_recipe
from tonespell import Checker, TonespellError
from tonespell.inference.batching import MAX_PACKED_TOKENS, batch_packed, encode_packed
from tonespell.inference.model_directory import ModelDirectory
from tonespell.inference.vocabulary import END, START, UNKNOWN
from tonespell.networks.channel.loss import build_teacher_inputs
from tonespell.networks.convolutional import ConvDataset
from tonespell.networks.dataset import PackedDataset
from tonespell.networks.registry import restore_network
from tonespell.training.corpus import Corpus
from tonespell.training.examples import ExampleSampler
from tonespell.training.run import TrainingRun

WORDS = {
    "zh": [*"他每天早上都去公圆园跑步。，以经𠮷", "Wi-Fi", "2024", " "],
    "vi": [f"{word} " for word in "Cảm ơn bạn đã chia sẽ sẻ kinh nghiem vieejt Zxq 12 , .".split()],
}


@pytest.mark.parametrize("code", WORDS)
@given(data=st.data())
def test_predictions_do_not_depend_on_the_position_in_a_row(code, data, fast):
    texts = data.draw(st.lists(st.lists(st.sampled_from(WORDS[code]), max_size=12).map("".join), max_size=6))
    model, sequences = fast[code], [make_sequence(text, code) for text in texts]
    assert model.predict(sequences) == {sequence: model.predict([sequence])[sequence] for sequence in sequences}


@given(st.lists(st.integers(1, 126), max_size=80))
def test_rows_keep_every_sequence_and_all_but_the_last_two_are_full(lengths):
    sequences = [make_sequence("好" * length) for length in lengths]
    rows = list(batch_packed(sequences))
    assert [sequence for row in rows for sequence in row] == sequences
    assert all(0 <= sum(len(sequence.tokens) for sequence in row) - MAX_PACKED_TOKENS < 128 for row in rows[:-2])


def test_the_ngram_attributes_are_lower_at_an_error(fast):
    correct, incorrect = (
        encode_packed(fast["zh"].vocabulary, [make_sequence(text)]).attribute_ids
        for text in ("去公园散步", "去公圆散步")
    )
    assert (correct[2:, 3] > incorrect[2:, 3]).all()
    assert np.array_equal(correct[0], incorrect[0])


def test_only_oov_tokens_have_feature_ids(fast):
    vocabulary = fast["vi"].vocabulary
    inputs = encode_packed(vocabulary, [make_sequence("tiếng vieejt", "vi"), make_sequence("vieejt nam", "vi")])
    tokens = [vocabulary.tokens[token_id] for token_id in inputs.token_ids[inputs.inverse_indices[0, 1:6]]]
    assert tokens == ["tiếng", UNKNOWN, END, START, UNKNOWN]
    assert np.array_equal(inputs.feature_ids, vocabulary.encode_tokens(["vieejt"])[1])


def test_a_teacher_encodes_a_students_batch_like_its_own(corpus, tmp_path):
    recipe = parse_recipe(RECIPE + "noise = 9")
    teacher, [stage] = TrainingRun(recipe, corpus, tmp_path).initialize_network(), recipe.stages
    examples = ExampleSampler(recipe, stage, Corpus(recipe, corpus))
    teacher_batch, student_batch = (
        dataset(teacher, examples, stage, "")[0] for dataset in (PackedDataset, ConvDataset)
    )
    assert len(student_batch.inputs.feature_ids)
    torch.testing.assert_close(
        teacher.encode_inputs(build_teacher_inputs(student_batch), student_batch.positions)[0],
        teacher.encode_inputs(teacher_batch.inputs, teacher_batch.positions)[0],
    )


def test_a_convolutional_student_learns_from_a_transformer_teacher(corpus, tmp_path):
    TrainingRun(parse_recipe(), corpus, tmp_path / "teacher").train_network()
    teacher = repr(str(tmp_path / "teacher/first.pt"))
    recipe = parse_recipe(f"start.model = {teacher}{RECIPE}teacher = {teacher}", "local", max_tokens=20_000)
    directory = TrainingRun(recipe, corpus, tmp_path / "student").run_to_completion()
    assert Checker("zh", directory).check(LINES[1].replace("已", "以")).corrected == LINES[1]


@pytest.mark.parametrize(("key", "value"), [("prune", "{ heads = 1, inner = 8 }"), ("frozen", "1")])
def test_options_that_need_attention_layers_are_rejected(corpus, tmp_path, key, value):
    with pytest.raises(TonespellError, match=f"does not support {key}$"):
        TrainingRun(parse_recipe(f"{RECIPE}{key} = {value}", "local"), corpus, tmp_path).train_network()


def test_a_format_1_model_runs_and_is_restored():
    directory = FORMAT_1 / "model-local"
    assert Checker(model=directory).check("他每天早上都去公圆跑步。").corrected == LINES[0]
    assert restore_network(ModelDirectory.from_path(directory)).config.kind == "local"
