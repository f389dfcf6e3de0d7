"""The interfaces between the trainer and an architecture's loss and export."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from tonespell.inference.calibration import ModelSettings
from tonespell.inference.model import Model
from tonespell.inference.reranking.mlp import MLP
from tonespell.inference.vocabulary import TokenSequence
from tonespell.networks.base import Network
from tonespell.networks.config import StageOptions
from tonespell.networks.encoder import Layer


class LossContext(NamedTuple):
    options: StageOptions
    data_directory: Path
    teacher: Network | None = None
    use_compile: bool = False


class Loss[N: Network](nn.Module):
    """`forward` maps a batch to a scalar. The network is a submodule, so DistributedDataParallel can wrap the loss."""

    def __init__(self, network: N, context: LossContext) -> None:
        super().__init__()
        self.network, self.context = network, context
        self.run_layer = torch.compile(Layer.forward, dynamic=False, disable=not context.use_compile)


class ExportOptions(NamedTuple):
    settings: ModelSettings
    weight_bits: float
    detection_threshold: float | None
    #: Inputs on which to measure the range of the activations.
    samples: Iterable[TokenSequence]
    #: Receives the quantized model.
    create_reranker: Callable[[Model], MLP | None]
