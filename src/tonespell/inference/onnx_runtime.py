"""Run an exported network on ONNX Runtime."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import ExitStack
from io import BufferedIOBase, BytesIO
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Lock, main_thread
from typing import Any

from tonespell.inference.candidates import Ranking
from tonespell.inference.vocabulary import NetworkInputs

_MAX_SMALL_GRAPH_BYTES = 24_000_000
#: Batches in flight per thread. With more, the caller is still decoding a backlog after inference has ended.
_PREFETCH_FACTOR = 2
#: The stored name of each field of NetworkInputs.
_INPUT_NAMES = ("units", "features", "slots", "cues")


def count_available_cores() -> int:
    """Count the cores that this process may use, which can be fewer than the machine has."""
    return os.process_cpu_count() or 1


def create_session(graph: bytes | Path, threads: int) -> Any:
    # ONNX Runtime's official builds report to Microsoft unless this is set before they start (its Privacy.md).
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A spinning thread would take a core from another batch.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # It would cache an allocation plan for every input shape.
    options.log_severity_level = 4  # Errors are also raised as exceptions.
    disabled = ["SkipLayerNormFusion"]  # The fused kernel is ten times slower than a separate Add and LayerNorm.
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(graph, options, providers, disabled_optimizers=disabled, enable_fallback=0)


def _run_in_session_pool(session: Any, inputs: dict[str, Any]) -> list[Any]:
    """Run a batch on one of the session's threads. An additional calling thread would oversubscribe the cores."""
    results: SimpleQueue[tuple[list[Any], str]] = SimpleQueue()
    session.run_async(None, inputs, lambda arrays, _, error: results.put(([x.copy() for x in arrays], error)), None)
    outputs, error = results.get()
    if error:
        raise RuntimeError(error)
    return outputs


class OnnxScorer:
    """A small network runs one batch per thread. A large one runs two, with intra-op threads for a low latency."""

    def __init__(self, read_graph: Callable[[], bytes | BufferedIOBase], threads: int | None) -> None:
        self._read_graph, self._threads, self._is_small = read_graph, threads or count_available_cores(), False
        #: By process id. A forked child inherits a session without its threads, and can neither use nor destroy it.
        self._sessions = {os.getpid(): self._start_session()}

    def __call__(self, batches: Iterable[NetworkInputs]) -> Iterator[tuple[Ranking, Ranking]]:
        if (process_id := os.getpid()) not in self._sessions:
            self._sessions[process_id] = self._start_session()
        session, caller_lock = self._sessions[process_id], Lock()

        def run_batch(batch: NetworkInputs) -> tuple[Ranking, Ranking]:
            inputs = dict(zip(_INPUT_NAMES, batch, strict=True))
            if self._is_small:
                outputs = session.run(None, inputs)
            elif caller_lock.acquire(blocking=False):
                try:
                    outputs = session.run(None, inputs)
                finally:
                    caller_lock.release()
            else:
                outputs = _run_in_session_pool(session, inputs)
            return Ranking(*outputs[:3]), Ranking(*outputs[3:])

        batches = iter(batches)
        head = list(islice(batches, self._threads if self._is_small else min(2, self._threads)))
        # After the main thread has exited, an executor can be neither used nor imported.
        if len(head) <= 1 or not main_thread().is_alive():
            yield from map(run_batch, chain(head, batches))
            return
        with futures.ThreadPoolExecutor(len(head)) as pool:
            yield from pool.map(run_batch, chain(head, batches), buffersize=_PREFETCH_FACTOR * len(head))

    def _start_session(self) -> Any:
        """A session retains a graph that is passed as bytes, so pass a temporary file wherever one can be written."""
        with ExitStack() as stack:
            try:
                path = Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)), "network.onnx")
                with self._open_graph() as stream, path.open("wb") as file:
                    shutil.copyfileobj(stream, file)  # Page faults make one large buffer twice as slow.
                graph: bytes | Path = path
                size = path.stat().st_size
            except OSError:
                size = len(graph := self._open_graph().read())
            self._is_small = size < _MAX_SMALL_GRAPH_BYTES
            return create_session(graph, 1 if self._is_small else self._threads)

    def _open_graph(self) -> BufferedIOBase:
        return BytesIO(graph) if isinstance(graph := self._read_graph(), bytes) else graph
