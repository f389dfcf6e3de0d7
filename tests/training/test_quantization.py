from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.tiny_recipe import RECIPE, assert_export_matches_network
from tonespell import Checker
from tonespell.errors import TonespellError
from tonespell.inference.model_directory import NETWORK, ModelDirectory
from tonespell.networks.onnx_graph import MAX_WEIGHT
from tonespell.networks.registry import restore_network
from tonespell.training.quantization import rounding
from tonespell.training.quantization.allocation import Matrix, allocate_scales
from tonespell.training.quantization.fisher import FisherFactors
from tonespell.training.quantization.model import requantize_model
from tonespell.training.quantization.rounding import Feedback, round_with_feedback
from tools import quantize

STORED = Path(__file__).parent.parent / "stored" / "format-1"


def create_covariance(rng, size):
    """Its eigenvalues decay, as those of a network's activations do."""
    basis = rng.normal(size=(size, size)) / np.arange(1, size + 1)
    covariance = torch.tensor(basis @ basis.T, dtype=torch.float32)
    return covariance / covariance.diagonal().mean()


def create_matrix(rng, sensitivity, shape=(96, 48)):
    factors = FisherFactors(*shape)
    factors.row_blocks, factors.columns, factors.trace = [torch.eye(shape[0])], torch.eye(shape[1]), sensitivity
    integers = np.rint(rng.normal(size=shape) * 16).astype(np.float32)
    return Matrix.from_factors(integers, np.ones(shape[0], np.float32), factors, np.ones(shape[1], np.float32))


def compute_entropy(integers):
    probabilities = np.unique_counts(integers).counts / integers.size
    return -probabilities @ np.log2(probabilities)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (8, 8), (17, 30), (30, 17)])
def test_tiled_rounding_matches_the_sequential_definition(shape, monkeypatch):
    monkeypatch.setattr(rounding, "_TILE_SIZE", 8)
    rng = np.random.default_rng(0)
    weights, scales = rng.normal(size=shape).astype(np.float32), rng.uniform(0.3, 0.6, shape[0]).astype(np.float32)
    rows, columns = (Feedback.from_covariance(create_covariance(rng, size), 1) for size in shape)
    row_filter, column_filter = (np.eye(len(axis.order)) + axis.coefficients for axis in (rows, columns))
    errors, expected = np.zeros(shape), np.zeros(shape, int)
    for i, j in np.ndindex(shape):
        row, column = rows.order[i], columns.order[j]
        expected[row, column] = round((weights[row, column] + row_filter[i] @ errors @ column_filter[j]) / scales[row])
        errors[i, j] = weights[row, column] - expected[row, column] * scales[row]
    assert round_with_feedback(weights, scales, rows, columns).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_feedback_along_each_axis_reduces_the_weighted_error(seed):
    rng = np.random.default_rng(seed)
    weights, scales = rng.normal(size=(64, 64)).astype(np.float32), np.full(64, 0.5, np.float32)
    rows, columns, identity = create_covariance(rng, 64), create_covariance(rng, 64), torch.eye(64)

    def compute_loss(*covariances):
        integers = round_with_feedback(weights, scales, *(Feedback.from_covariance(c, 1) for c in covariances))
        errors = torch.tensor(weights - integers * scales[:, None])
        return (rows @ errors @ columns @ errors.T).trace()

    assert compute_loss(rows, columns) < compute_loss(identity, columns) / 2 < compute_loss(identity, identity) / 4


def test_feedback_never_exceeds_the_weights_that_are_safe_without_vnni():
    rng = np.random.default_rng(0)
    weights = rng.choice([-0.49, 0.49], (32, 32)).astype(np.float32) + rng.choice([-MAX_WEIGHT, MAX_WEIGHT], (32, 32))
    feedback = Feedback.from_covariance(create_covariance(rng, 32), 1)
    integers = round_with_feedback(weights.astype(np.float32), np.ones(32, np.float32), feedback, feedback)
    assert np.abs(integers).max() == MAX_WEIGHT


@pytest.mark.parametrize("mean_bits", [3.2, 4.0])
def test_a_matrix_of_16_times_the_sensitivity_gets_two_more_bits(mean_bits):
    rng = np.random.default_rng(0)
    matrices = [create_matrix(rng, 1), create_matrix(rng, 16)]
    integers = map(Matrix.round_weights, matrices, allocate_scales(matrices, mean_bits), strict=True)
    assert list(map(compute_entropy, integers)) == pytest.approx([mean_bits - 1, mean_bits + 1], abs=0.1)


def test_a_matrix_that_is_allocated_its_current_precision_is_unchanged():
    matrix = create_matrix(np.random.default_rng(0), 1)
    [scales] = allocate_scales([matrix], 7)
    assert np.array_equal(matrix.round_weights(scales) * scales[:, None], matrix.weights)


def test_a_matrix_that_the_sample_never_used_keeps_two_bits():
    rng = np.random.default_rng(0)
    used = create_matrix(rng, 1)
    unused = Matrix.from_factors(used.weights, used.scales, FisherFactors(96, 48), np.ones(48, np.float32))
    _, scales = allocate_scales([used, unused], 3)
    assert compute_entropy(unused.round_weights(scales)) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("name", ["model", "model-local", "model-shortcuts"])
def test_the_command_writes_a_smaller_model_that_corrects_and_restores(name, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("tonespell.training.quantization.model.SMALL_MATRIX_SIZE", 1_000)
    (recipe := tmp_path / "recipe.toml").write_text(RECIPE)
    source = ModelDirectory.from_path(STORED / name)
    quantize.main([*map(str, (recipe, corpus, source.path, tmp_path / name)), "--bits=4", "--tokens=600"])
    output = ModelDirectory.from_path(tmp_path / name)
    assert (
        replace(output, path=source.path, checksums=output.checksums | {NETWORK: source.checksums[NETWORK]}) == source
    )
    assert len(output.read_file(NETWORK)) < 0.85 * len(source.read_file(NETWORK))
    assert Checker("zh", output.path).check("我以经吃过饭了。").corrected == "我已经吃过饭了。"
    assert_export_matches_network(output, restore_network(output), ["我以经吃过饭了。"])


def test_the_source_is_never_overwritten():
    with pytest.raises(TonespellError, match="another directory"):
        requantize_model(ModelDirectory.from_path(STORED / "model"), STORED / "model" / ".." / "model", [], 3)


def test_a_model_without_a_large_matrix_is_rejected(tmp_path):
    with pytest.raises(TonespellError, match="no matrix of over 200,000 weights"):
        requantize_model(ModelDirectory.from_path(STORED / "model"), tmp_path, [], 3)
