"""Check concurrent short requests together, since a thread handoff and a batch each cost as much as a sentence."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from tonespell.checker import Checker
from tonespell.edits import Result
from tonespell.serving.scheduler import BatchScheduler

#: Twice the iterations of the event loop from sending a response to queueing the same client's next request.
_QUIET_ITERATIONS = 6

#: The texts of each request, by the future of its results.
type _Batch = dict[asyncio.Future[list[Result]], Sequence[str]]


@dataclass
class _Queue:
    dispatcher: asyncio.Task[None]
    batch: _Batch = field(default_factory=dict)
    character_count: int = 0


class RequestCoalescer[Key: Hashable]:
    """Requests with equal keys that arrive together, or during a batch, become one batch. Use it on the event loop.

    A batch is limited to `BatchScheduler.get_short_check_size`, and a full one starts at once. A request is therefore
    delayed by little work of others, and the requests for a slow model are scheduled individually.
    """

    def __init__(self, scheduler: BatchScheduler, get_checker: Callable[[Key], Checker]) -> None:
        """`get_checker` is called in a thread, once for each batch."""
        self._scheduler, self._get_checker = scheduler, get_checker
        self._queues: dict[Key, _Queue] = {}

    async def check_texts(self, texts: Sequence[str], key: Key) -> list[Result]:
        size, max_size = sum(map(len, texts)) + len(texts), self._scheduler.get_short_check_size()
        if size > max_size:
            return await self._scheduler.run_check(lambda: list(self._get_checker(key).check_many(texts)))
        if not (queue := self._queues.get(key)):
            queue = self._queues[key] = _Queue(asyncio.create_task(self._dispatch_batches(key)))
        if queue.character_count + size > max_size:
            self._start_batch(queue, key)
        future: asyncio.Future[list[Result]] = asyncio.get_running_loop().create_future()
        queue.batch[future] = texts
        queue.character_count += size
        return await future

    async def _dispatch_batches(self, key: Key) -> None:
        queue = self._queues[key]
        while queue.batch:
            # While the event loop still reads requests, a batch would only contend with it for the GIL.
            batch, request_count = queue.batch, 0
            while queue.batch is batch and len(batch) > request_count:
                request_count = len(batch)
                for _ in range(_QUIET_ITERATIONS):
                    await asyncio.sleep(0)
            if task := self._start_batch(queue, key):
                await asyncio.wait([task])
        del self._queues[key]

    def _start_batch(self, queue: _Queue, key: Key) -> asyncio.Task[None] | None:
        batch = {future: texts for future, texts in queue.batch.items() if not future.cancelled()}
        queue.batch, queue.character_count = {}, 0
        if not batch:
            return None
        task = asyncio.create_task(self._run_batch(batch, key))
        # The task has ended by then, unless the last of its requests was cancelled.
        asyncio.gather(*batch, return_exceptions=True).add_done_callback(lambda _: task.cancel())
        return task

    async def _run_batch(self, batch: _Batch, key: Key) -> None:
        texts = list(chain.from_iterable(batch.values()))
        try:
            results = iter(await self._scheduler.run_check(lambda: self._get_checker(key).check_batch(texts)))
        except Exception as error:
            for future, request_texts in batch.items():
                if future.cancelled():
                    continue
                if len(batch) == 1:
                    future.set_exception(error)
                else:  # Retry each request alone, so that an error fails only the one that caused it.
                    await self._run_batch({future: request_texts}, key)
            return
        for future, request_texts in batch.items():
            request_results = list(islice(results, len(request_texts)))
            if not future.cancelled():
                future.set_result(request_results)
