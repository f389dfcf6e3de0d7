"""BERT's encoder, for the networks that score candidates at each token.

Activations are quantized in training exactly as in the exported graph. "Flat" tensors and indices merge the dimensions
[rows, length] into one, [tokens].
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar, NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from tonespell.inference.calibration import ModelSettings
from tonespell.inference.candidates import TOP_K, Ranking
from tonespell.inference.model import Model
from tonespell.inference.vocabulary import NetworkInputs, Vocabulary
from tonespell.networks.base import LAYER_NORM_EPSILON, MASKED_LOGIT, Network
from tonespell.networks.config import NetworkConfig


class FakeQuantizer(NamedTuple):
    """Rounds values to those that a byte b represents, (b - zero_point) * scale, with straight-through gradients."""

    scale: float
    zero_point: int

    def __call__(self, values: Tensor) -> Tensor:
        clipped = functional.hardtanh(values, -self.zero_point * self.scale, (255 - self.zero_point) * self.scale)
        if torch.compiler.is_compiling():  # The compiler rewrites in-place operations, and fuses these anyway.
            return clipped + ((clipped / self.scale).round() * self.scale - clipped).detach()
        clipped.detach().div_(self.scale).round_().mul_(self.scale)
        return clipped


SIGNED_QUANTIZER, GELU_QUANTIZER = FakeQuantizer(1 / 32, 128), FakeQuantizer(1 / 32, 6)
#: Its clipping at zero is the ReLU.
RELU_QUANTIZER = FakeQuantizer(1 / 32, 0)


class EncoderInputs(NamedTuple):
    """`NetworkInputs` as tensors."""

    token_ids: Tensor  # [distinct tokens]
    feature_ids: Tensor  # [distinct tokens, MAX_FEATURES]
    inverse_indices: Tensor  # [rows, length]: indices into the distinct tokens
    attribute_ids: Tensor  # [rows, length]

    @classmethod
    def from_arrays(cls, arrays: NetworkInputs, device: torch.device | None = None) -> EncoderInputs:
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))


class Layer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.head_dim, attention_size = config.head_dim, config.head_count * config.head_dim
        self.query_key_value = nn.Linear(config.hidden_size, 3 * attention_size)
        self.attention_output = nn.Linear(attention_size, config.hidden_size)
        self.attention_norm = nn.LayerNorm(config.hidden_size, LAYER_NORM_EPSILON)
        self.up = nn.Linear(config.hidden_size, config.intermediate_size)
        self.down = nn.Linear(config.intermediate_size, config.hidden_size)
        self.feed_forward_norm = nn.LayerNorm(config.hidden_size, LAYER_NORM_EPSILON)

    def compute_attention(self, states: Tensor, mask: Tensor | None) -> Tensor:
        projected = self.query_key_value(states).unflatten(-1, (3, -1, self.head_dim))
        query, key, value = projected.permute(2, 0, 3, 1, 4)  # Each [rows, heads, length, head_dim].
        # On a CPU, PyTorch's fused attention spends longer setting up its many small matmuls than computing them.
        scores = (query @ key.mT).mul_(self.head_dim**-0.5)
        if mask is not None:
            scores += torch.where(mask, 0, MASKED_LOGIT).to(scores.dtype)
        return SIGNED_QUANTIZER((scores.softmax(-1) @ value).transpose(1, 2).flatten(2))

    def compute_intermediate(self, states: Tensor) -> Tensor:
        return GELU_QUANTIZER(functional.gelu(self.up(states)))

    def compute_output(self, states: Tensor, attention: Tensor) -> Tensor:
        """The position-wise remainder of the layer."""
        states = self.attention_norm(states + self.attention_output(attention))
        return cast(Tensor, self.feed_forward_norm(states + self.down(self.compute_intermediate(states))))

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        return self.compute_output(states, self.compute_attention(states, mask))


type RunLayer = Callable[[Layer, Tensor, Tensor | None], Tensor]
#: Flat indices [n], and a probability distribution at each [n, classes].
type Distributions = tuple[Tensor, Tensor]


class Encoder(Network, ABC):
    #: Whether it reads the format of `encode_packed`.
    is_packed: ClassVar[bool] = False

    def __init__(self, config: NetworkConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layer_count))

    @abstractmethod
    def embed_inputs(self, inputs: EncoderInputs, positions: Tensor) -> Tensor:
        """[rows, length, hidden_size], without the position embeddings."""

    @abstractmethod
    def predict_distributions(self, inputs: EncoderInputs) -> tuple[Distributions, Distributions]:
        """Over the candidates at each detected error, and over the tokens at each detected insertion position."""

    @property
    def attention_layers(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]

    def freeze_layers(self, layer_count: int) -> None:
        for index, layer in enumerate(self.attention_layers):
            layer.requires_grad_(index >= layer_count)

    def run_layers(self, embeddings: Tensor, positions: Tensor | None, run_layer: RunLayer) -> list[Tensor]:
        """Return each layer's flat states. With `positions`, a row holds several sequences."""
        mask = None if positions is None else build_sequence_mask(positions)[:, None]
        if positions is None:
            positions = torch.arange(embeddings.shape[1], device=embeddings.device)
        states, layer_states = self.input_norm(embeddings + self.position_embeddings(positions)), []
        for layer in self.attention_layers:
            # No gradient flows through a frozen layer, which saves two thirds of its computation.
            states = run_layer(layer, states if layer.up.weight.requires_grad else states.detach(), mask)
            layer_states.append(states.flatten(0, 1))
        return layer_states

    def rank_candidates(self, batches: Iterable[NetworkInputs]) -> Iterator[tuple[Ranking, Ranking]]:
        """A `Scorer` that runs in PyTorch, for dev scores and as the reference for an export."""
        for batch in batches:
            with torch.no_grad():
                errors, insertions = self.predict_distributions(EncoderInputs.from_arrays(batch, self.device))
            yield _select_top_k(*errors), _select_top_k(*insertions)

    def create_corrector(self, settings: ModelSettings) -> Model:
        return Model(self.vocabulary, self.rank_candidates, settings, is_packed=self.is_packed)


def build_sequence_mask(positions: Tensor) -> Tensor:
    """[rows, length, length]: whether two tokens of a row belong to the same sequence."""
    sequence_ids = (positions == 0).cumsum(1)
    return sequence_ids[:, :, None] == sequence_ids[:, None, :]


def _select_top_k(indices: Tensor, probabilities: Tensor) -> Ranking:
    top_k = probabilities.topk(TOP_K)
    return Ranking(indices.cpu().numpy(), top_k.indices.cpu().numpy(), top_k.values.cpu().numpy())
