"""Check chunks on this machine: a process and a model for each core."""

import multiprocessing
import os
import signal
from collections.abc import Generator, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from threading import Thread

from tonespell.batch.chunks import ChunkChecker
from tonespell.errors import TonespellError

_chunk_checker: ChunkChecker


def _initialize_worker(chunk_checker: ChunkChecker) -> None:
    global _chunk_checker
    _chunk_checker = chunk_checker
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Without this, the workers of a killed parent would block forever, each holding a model in memory."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _check_chunk(texts: list[str]) -> bytes:
    return _chunk_checker(texts)


def check_locally(core_count: int, chunk_checker: ChunkChecker, chunks: Iterator[list[str]]) -> Generator[bytes]:
    first_chunks = list(islice(chunks, core_count))
    if len(first_chunks) <= 1:
        yield from map(chunk_checker, chain(first_chunks, chunks))
        return
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(len(first_chunks), context, _initialize_worker, (chunk_checker,)) as pool:
        try:
            yield from pool.map(_check_chunk, chain(first_chunks, chunks), buffersize=3 * core_count)
        except BrokenProcessPool as error:
            message = "a worker was killed, possibly for lack of memory: run again, with fewer --threads"
            raise TonespellError(message) from error
        except BaseException:
            pool.kill_workers()
            raise
