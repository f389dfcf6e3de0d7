"""Dynamic batching of concurrent checks, for the HTTP server and the language server.

Each check runs in its own thread, and blocks there until its token sequences have predictions. One worker thread runs
inference in short time slices, and fills each slice from the checks in round-robin order, so a long text does not delay
a short one.
"""

import time
from bisect import bisect_right
from collections import OrderedDict, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event, Lock
from typing import override

from tonespell.inference.batching import MAX_BATCH_TOKENS, count_tokens
from tonespell.inference.model import Corrector
from tonespell.inference.prediction_cache import CachedModel, Predictions
from tonespell.inference.vocabulary import TokenSequence
from tonespell.serving.cancellation import get_cancel_event, raise_if_cancelled, run_cancellable

#: With a shorter time slice, a large model on a slow CPU gets batches too small to saturate the cores.
_TIME_SLICE_SECONDS, _MAX_TOKENS_PER_SLICE = 0.25, 16_384
_MAX_MODELS = 4


@dataclass
class _Job:
    #: Sorted by length.
    pending: list[TokenSequence]
    cancel_event: Event
    predictions: Predictions = field(default_factory=dict)
    future: Future[Predictions] = field(default_factory=Future)

    @property
    def max_length(self) -> int:
        return count_tokens(self.pending[-1]) if self.pending else 0


type _Batch = list[tuple[_Job, TokenSequence]]


class BatchedModel(CachedModel):
    """Queues its cache misses for `worker`, which batches them with those of other threads."""

    def __init__(self, model: Corrector, worker: ThreadPoolExecutor, cache_size: int) -> None:
        super().__init__(model, cache_size)
        self._worker = worker
        self._jobs: deque[_Job] = deque()
        self._lock, self._is_scheduled = Lock(), False
        self._tokens_per_slice = 128.0

    @property
    def max_small_job_tokens(self) -> float:
        """A job of up to this size is never divided between time slices."""
        return self._tokens_per_slice / 4

    @override
    def _resolve_misses(self, sequences: list[TokenSequence]) -> Predictions:
        job = _Job(sorted(sequences, key=count_tokens), get_cancel_event())
        with self._lock:
            self._jobs.append(job)
            if not self._is_scheduled:
                self._is_scheduled = True
                self._worker.submit(self._run_time_slice)
        return job.future.result()

    def _run_time_slice(self) -> None:
        batch = self._dequeue_time_slice()
        try:
            self._run_batch(batch)
        except Exception:  # Retry each sequence alone, so that an error fails only the job that caused it.
            for job, sequence in batch:
                try:
                    self._run_batch([(job, sequence)])
                except Exception as error:
                    if not job.future.done():
                        job.future.set_exception(error)
        with self._lock:
            for job, _ in batch:
                if not job.pending and not job.future.done():
                    job.future.set_result(job.predictions)
            self._is_scheduled = bool(self._jobs)
            if self._is_scheduled:  # Resubmitting lets another model's queued time slice run first.
                self._worker.submit(self._run_time_slice)

    def _run_batch(self, batch: _Batch) -> None:
        if not batch:
            return
        start_time = time.perf_counter()
        predictions = self._predict_and_cache(sequence for _, sequence in batch)
        tokens_per_second = sum(map(count_tokens, predictions)) / max(1e-4, time.perf_counter() - start_time)
        target = min(tokens_per_second * _TIME_SLICE_SECONDS, _MAX_TOKENS_PER_SLICE)
        self._tokens_per_slice += 0.3 * (target - self._tokens_per_slice)
        for job, sequence in batch:
            job.predictions[sequence] = predictions[sequence]

    def _dequeue_time_slice(self) -> _Batch:
        batch: _Batch = []
        token_count = 0
        with self._lock:
            while self._jobs and token_count < max(1, self._tokens_per_slice):
                job = self._jobs.popleft()
                if job.cancel_event.is_set() or job.future.done():
                    job.future.cancel()
                elif len(job.pending) * job.max_length <= self.max_small_job_tokens:
                    # Dequeuing a small job at once is faster than one length bucket at a time.
                    batch += ((job, sequence) for sequence in job.pending)
                    token_count += sum(map(count_tokens, job.pending))
                    job.pending.clear()
                else:
                    bucket = self._dequeue_length_bucket(job)
                    batch += bucket
                    token_count += len(bucket) * count_tokens(bucket[0][1])
                    self._jobs.append(job)
            self._jobs = deque(job for job in self._jobs if job.pending)
        return batch

    def _dequeue_length_bucket(self, first_job: _Job) -> _Batch:
        """The longest sequence of `first_job`, and every job's sequences of that length: they need no padding."""
        length = first_job.max_length
        bucket: _Batch = []
        batch_size = max(1, int(min(MAX_BATCH_TOKENS, self._tokens_per_slice / 2)) // length)
        for job in (first_job, *(job for job in self._jobs if not job.cancel_event.is_set())):
            end = bisect_right(job.pending, length, key=count_tokens)
            while end and len(bucket) < batch_size and count_tokens(job.pending[end - 1]) == length:
                bucket.append((job, job.pending.pop(end := end - 1)))
        return bucket


class BatchScheduler:
    def __init__(self, max_checks: int, cache_size: int) -> None:
        """Runs up to `max_checks` concurrently, and caches `cache_size` token sequences for each model."""
        self._check_executor, self._worker = ThreadPoolExecutor(max_checks, "check"), ThreadPoolExecutor(1, "model")
        self._cache_size, self._lock = cache_size, Lock()
        self._models: OrderedDict[int, BatchedModel] = OrderedDict()

    def wrap_model(self, model: Corrector) -> BatchedModel:
        """A `Checker.model_wrapper`. It runs before each batch of a check, so a cancelled check stops here."""
        raise_if_cancelled()
        with self._lock:
            wrapper = self._models.pop(id(model), None) or BatchedModel(model, self._worker, self._cache_size)
            self._models[id(model)] = wrapper
            if len(self._models) > _MAX_MODELS:
                self._models.popitem(last=False)
            return wrapper

    def get_short_check_size(self) -> float:
        """Return the tokens, or characters, that the most recently used model checks in a fraction of a time slice."""
        with self._lock:
            return next(reversed(self._models.values())).max_small_job_tokens if self._models else 0

    async def run_check[T](self, check: Callable[[], T]) -> T:
        """Run `check` in a thread. If the caller is cancelled, its pending sequences are discarded."""
        return await run_cancellable(self._check_executor, check)
