"""Data-parallel training under torchrun. Without it, the world size is 1."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import distributed

#: The other processes wait while the main process evaluates, saves and prunes.
_TIMEOUT = timedelta(hours=2)


@contextmanager
def join_process_group() -> Iterator[None]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo", timeout=_TIMEOUT)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def get_world_size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def get_rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def is_main_process() -> bool:
    """Only the main process writes files and reports progress."""
    return get_rank() == 0


def broadcast_scalar(value: float) -> float:
    """Wait for the main process, and return its `value`."""
    tensor = torch.tensor(value, dtype=torch.float64)
    if get_world_size() > 1:
        distributed.broadcast(tensor, 0)
    return tensor.item()
