"""The training loop for one stage of a recipe, with its checkpoints and progress reports."""

import json
import math
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset

from tonespell.errors import TonespellError
from tonespell.inference.onnx_runtime import count_available_cores
from tonespell.inference.vocabulary import Vocabulary
from tonespell.io.files import write_atomically
from tonespell.io.progress import ProgressBar
from tonespell.languages import get_language
from tonespell.networks.base import Network
from tonespell.networks.config import NetworkConfig
from tonespell.networks.dataset import move_to_device
from tonespell.networks.registry import create_network
from tonespell.training.distributed import broadcast_scalar, get_rank, get_world_size, is_main_process
from tonespell.training.muon import Muon
from tonespell.training.recipe import Stage

_EVALUATION_INTERVAL_SECONDS = 900
_LOG_INTERVAL_SECONDS = 20
SAVE_INTERVAL_SECONDS = 300.0
_WARMUP_RATIO, _MAX_WARMUP_BATCHES = 0.04, 1_000
#: The names of the parameters that a pretrained encoder lacks.
_NEW_PARAMETER = re.compile(r"feature_|channel_|attribute_|state_query|action_head|alignment_|\w+_head\.bias")


class Checkpoint(NamedTuple):
    """A network and its progress in a stage. A finished stage has no optimizer state or EMA weights."""

    network: Network
    batch_count: int = 0
    elapsed_seconds: float = 0.0
    optimizer_state: dict[str, Any] | None = None
    ema_weights: list[torch.Tensor] | None = None

    def write_file(self, path: Path) -> None:
        vocabulary = self.network.vocabulary
        content = {
            "vocabulary": (vocabulary.language.code, vocabulary.tokens, vocabulary.features),
            "shape": self.network.config.model_dump(),
            "weights": self.network.get_stored_weights(),
            "progress": (self.batch_count, self.elapsed_seconds, self.optimizer_state or {}, self.ema_weights or []),
        }
        with write_atomically(path) as file:
            torch.save(content, file)

    @classmethod
    def from_file(cls, path: Path) -> Checkpoint:
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
        except Exception as error:  # The unpickler can raise any exception type on corrupt input.
            raise TonespellError(f"{path}: not a readable checkpoint: remove it to retrain that stage") from error
        code, tokens, features = content["vocabulary"]
        network = create_network(NetworkConfig(**content["shape"]), Vocabulary(get_language(code), tokens, features))
        network.load_stored_weights(content["weights"])
        return cls(network, *content["progress"])


class ProgressReporter(ProgressBar):
    def __init__(self, stage_name: str, log_path: Path, compute_scores: Callable[[], dict[str, float]]) -> None:
        super().__init__(stage_name, 1, log_interval_seconds=_LOG_INTERVAL_SECONDS, is_enabled=is_main_process())
        self._stage_name, self._log_path, self._compute_scores = stage_name, log_path, compute_scores
        self._smoothed_loss: float | None = None
        self._last_evaluation_time = time.monotonic()

    def record_step(self, progress: float, token_count: int, loss: float) -> None:
        self._smoothed_loss = loss if self._smoothed_loss is None else 0.8 * self._smoothed_loss + 0.2 * loss
        self.update(progress, f"{token_count:,} tokens, loss {self._smoothed_loss:.4f}")
        if time.monotonic() - self._last_evaluation_time > _EVALUATION_INTERVAL_SECONDS:
            self.log_scores(token_count)

    def log_scores(self, token_count: int | None) -> None:
        scores = self._compute_scores()
        status = f"{token_count:,} tokens" if token_count else "done"
        self.print_line(", ".join([status, *(f"{name} {score:.1f}" for name, score in scores.items())]))
        record = {"stage": self._stage_name, "tokens": token_count, "loss": self._smoothed_loss, "dev": scores}
        with self._log_path.open("a", encoding="utf-8") as log_file:
            print(json.dumps(record), file=log_file)
        self._last_evaluation_time = time.monotonic()


def compute_progress(stage: Stage, batch_count: int, elapsed_seconds: float) -> float:
    """Return the completed fraction of `stage`, by the nearer of its limits."""
    token_progress = batch_count * stage.tokens_per_batch / (stage.max_tokens or math.inf)
    return min(1.0, max(token_progress, elapsed_seconds / 60 / (stage.max_minutes or math.inf)))


def train_stage(
    stage: Stage,
    checkpoint: Checkpoint,
    dataset: Dataset[Any],
    compute_loss: nn.Module,
    seed: int,
    checkpoint_path: Path,
    reporter: ProgressReporter,
) -> Checkpoint:
    """Train from `checkpoint` to the end of `stage`, and save to `checkpoint_path` periodically."""
    network, batch_count, elapsed_seconds, optimizer_state, ema_weights = checkpoint
    device, world_size, is_cuda = network.device, get_world_size(), network.device.type == "cuda"
    optimizer, lr_multipliers = _create_optimizer(network, stage)
    if optimizer_state:
        optimizer.load_state_dict(optimizer_state)
    # On a CPU the network needs every core, and takes far longer than building the batches does.
    worker_count = max(1, count_available_cores() // torch.cuda.device_count() - 1) if is_cuda else 0
    batch_indices = range(batch_count + get_rank(), sys.maxsize, world_size)
    loader = DataLoader(dataset, None, sampler=batch_indices, num_workers=worker_count, pin_memory=is_cuda)
    if world_size > 1:
        # Most losses leave some parameters unused. Those get no gradient, as in a single process.
        compute_loss = DistributedDataParallel(compute_loss, broadcast_buffers=False, find_unused_parameters=True)
    weights = [parameter.detach() for parameter in network.parameters()]
    ema_weights = [ema.to(device, copy=True) for ema in ema_weights or weights] if stage.ema_window_tokens else []
    save_interval_seconds = min(SAVE_INTERVAL_SECONDS, 6 * (stage.max_minutes or math.inf))

    last_save_seconds, last_step_time = elapsed_seconds, None
    for batch in loader:
        if (progress := compute_progress(stage, batch_count, elapsed_seconds)) >= 1:
            break
        warmup = max(progress / _WARMUP_RATIO, (batch_count + 1) / _MAX_WARMUP_BATCHES)
        learning_rate = stage.learning_rate * min(1.0, warmup, (1 - progress) / (stage.decay_ratio or 1e-9))
        for group, multiplier in zip(optimizer.param_groups, lr_multipliers, strict=True):
            group["lr"] = learning_rate * multiplier
        optimizer.zero_grad()
        torch.manual_seed(seed + batch_count + get_rank())
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_native_bfloat16(device)):
            loss = compute_loss(move_to_device(batch, device))
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        # Timing starts after the first step, which on a GPU is mostly compilation.
        now, batch_count = time.monotonic(), batch_count + world_size
        elapsed_seconds, last_step_time = broadcast_scalar(elapsed_seconds + now - (last_step_time or now)), now
        if stage.ema_window_tokens:
            ema_rate = min(1.0, max(1 / batch_count, stage.tokens_per_batch / stage.ema_window_tokens) * world_size)
            for ema, weight in zip(ema_weights, weights, strict=True):
                ema.lerp_(weight, ema_rate)
        if not is_main_process():
            continue
        if not is_cuda or batch_count // world_size % 20 == 0:  # Reading the loss synchronizes with the GPU.
            progress = compute_progress(stage, batch_count, elapsed_seconds)
            reporter.record_step(progress, batch_count * stage.tokens_per_batch, loss.item())
        if elapsed_seconds - last_save_seconds >= save_interval_seconds:
            checkpoint = Checkpoint(network, batch_count, elapsed_seconds, optimizer.state_dict(), ema_weights)
            checkpoint.write_file(checkpoint_path)
            last_save_seconds = elapsed_seconds
    for ema, weight in zip(ema_weights, weights, strict=False):
        weight.copy_(ema)
    return Checkpoint(network, batch_count, elapsed_seconds)


def _create_optimizer(network: Network, stage: Stage) -> tuple[torch.optim.Optimizer, list[float]]:
    """Return the optimizer, and the learning-rate multiplier of each of its parameter groups."""
    use_muon = stage.optimizer == "muon"
    matrices = {module.weight for module in network.modules() if use_muon and isinstance(module, nn.Linear)}
    groups: dict[tuple[float, float, bool], list[torch.Tensor]] = {}
    for name, parameter in network.named_parameters():
        multiplier = stage.new_parameter_lr_multiplier if _NEW_PARAMETER.match(name) else 1
        weight_decay = stage.weight_decay if parameter.ndim > 1 else 0.0
        groups.setdefault((multiplier, weight_decay, parameter in matrices), []).append(parameter)
    parameter_groups = [
        {"params": parameters, "weight_decay": weight_decay, "orthogonalize": is_matrix}
        for (_, weight_decay, is_matrix), parameters in groups.items()
    ]
    optimizer = (Muon if use_muon else torch.optim.AdamW)(parameter_groups, betas=(0.9, 0.98), fused=True)
    return optimizer, [multiplier for multiplier, *_ in groups]


def _has_native_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())
