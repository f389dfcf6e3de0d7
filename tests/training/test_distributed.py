import os
import socket
import subprocess
import sys
from pathlib import Path

import torch

from tests.tiny_recipe import RECIPE
from tonespell import Checker
from tonespell.training.trainer import Checkpoint

#: It freezes one layer, and leaves the embeddings and the other layer unused.
SECOND_STAGE = """
[[stages]]
name = "second"
tokens = 2_000
learning_rate = 1e-4
rows = 2
frozen = 1
filling = true
mix = [{ profile = "gaps", share = 1 }]
"""


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_two_processes_under_torchrun_train_one_network(corpus, tmp_path):
    (tmp_path / "ddp.toml").write_text(RECIPE + SECOND_STAGE)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"]
    result = subprocess.run(
        [*torchrun, "--master-port", str(find_free_port()), "-m", "tonespell", "train", "ddp.toml", "--data", corpus],
        cwd=tmp_path,
        env=os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout.split()) == (0, [str(Path("runs/ddp/model"))]), result.stderr
    first, second = (Checkpoint.from_file(tmp_path / f"runs/ddp/{name}.pt") for name in ("first", "second"))
    assert first.batch_count == 158  # 157 batches, rounded up to a multiple of the world size.
    before, after = first.network.state_dict(), second.network.state_dict()
    assert {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])} == {"insertion_head"}
    assert Checker("zh", tmp_path / "runs/ddp/model").check("我以经吃过饭了。").corrected == "我已经吃过饭了。"
