"""Check chunks on Ray Data. Only this process touches the files, so the cluster needs no shared disk."""

import json
import logging
import os
from collections.abc import Generator, Iterator
from itertools import islice
from typing import Any
from unittest.mock import patch

from tonespell.batch.chunks import ChunkChecker
from tonespell.errors import TonespellError

#: Each dataset starts its own actors. This size is minutes of work, which amortizes that.
_CHUNKS_PER_CORE = 128


class _CheckerActor:
    def __init__(self, chunk_checker: ChunkChecker) -> None:
        self._chunk_checker = chunk_checker

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        # The texts arrive as ASCII JSON, since an Arrow string cannot contain a lone surrogate.
        return {"response": self._chunk_checker(json.loads(row["texts"])).decode()}


def connect_to_cluster(address: str) -> None:
    """Connect to the cluster at `address`. For "local", start one that listens on loopback and sends nothing."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Read on import. It selects loopback on Linux too.
    import ray
    from ray._private.node import Node
    from ray.exceptions import RayError

    # Ray queries Google's metadata server about any TPU that it detects.
    resources = {"resources": {"TPU": 0}, "num_gpus": 0} if address == "local" else {}
    # A head node's API server queries cloud metadata addresses before it reads RAY_USAGE_STATS_ENABLED. No option
    # disables that process, and Ray Data does not need it. If Ray renames the method, this fails before it starts.
    with patch.object(Node, "start_api_server"):
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **resources)
        except (ConnectionError, ValueError, RayError) as error:
            raise TonespellError(f"no Ray cluster responds at {address}: {str(error).splitlines()[0]}") from error


def check_on_ray(address: str, chunk_checker: ChunkChecker, chunks: Iterator[list[str]]) -> Generator[bytes]:
    connect_to_cluster(address)
    import ray
    from ray.exceptions import RayError

    try:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        while True:
            core_count = max(1, int(ray.cluster_resources().get("CPU", 1)))
            if not (rows := [{"texts": json.dumps(chunk)} for chunk in islice(chunks, _CHUNKS_PER_CORE * core_count)]):
                return
            dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
            # Ray restarts an actor that has died, and resubmits its chunks.
            pool = ray.data.ActorPoolStrategy(min_size=1, max_size=min(core_count, len(rows)))
            dataset = dataset.map(_CheckerActor, fn_constructor_args=[chunk_checker], compute=pool, num_cpus=1)
            yield from (row["response"].encode() for row in dataset.iter_rows())
    except RayError as error:
        raise TonespellError(f"the job failed on Ray: {str(error).strip().splitlines()[-1]}") from error
    finally:
        ray.shutdown()
