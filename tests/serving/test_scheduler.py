import asyncio
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event

import pytest

from tonespell.inference.calibration import ModelSettings
from tonespell.inference.model import Prediction
from tonespell.inference.prediction_cache import CachedModel
from tonespell.inference.vocabulary import TokenSequence
from tonespell.serving.cancellation import get_cancel_event, raise_if_cancelled, run_cancellable
from tonespell.serving.scheduler import BatchScheduler
from tools.http_client import TIMEOUT_SECONDS, wait_until


class EchoModel:
    """Records its batches, blocks until `released` is set, and predicts each sequence's first token."""

    vocabulary, settings = None, ModelSettings()

    def __init__(self):
        self.batches, self.released = [], Event()

    def predict(self, sequences):
        self.batches.append(batch := list(sequences))
        assert self.released.wait(TIMEOUT_SECONDS)
        if any("invalid" in sequence.tokens[0] for sequence in batch):
            raise ValueError
        return {sequence: [Prediction(0, False, [(sequence.tokens[0], 1.0)])] for sequence in batch}


def create_sequences(prefix, count):
    return [TokenSequence((f"{prefix}{index}",) * 20, bytes(20)) for index in range(count)]


def run_concurrently(first_text, *other_texts):
    """The other texts are queued while the model is blocked in its first batch. `first_text` needs several."""
    model = EchoModel()
    wrapper = BatchScheduler(1, 1000).wrap_model(model)
    with ThreadPoolExecutor() as executor:
        futures = [executor.submit(wrapper.predict, first_text)]
        wait_until(lambda: model.batches)
        futures += [executor.submit(wrapper.predict, text) for text in other_texts]
        wait_until(lambda: len(wrapper._jobs) == len(futures))
        model.released.set()
    return futures, model


def test_queued_checks_are_batched_and_get_their_own_predictions():
    texts = [create_sequences("long", 500), create_sequences("a", 1), create_sequences("b", 2)]
    futures, model = run_concurrently(*texts)
    assert {*texts[1], *texts[2]} < set(model.batches[1])
    for text, future in zip(texts, futures, strict=True):
        predicted = {sequence: predictions[0].candidates[0][0] for sequence, predictions in future.result().items()}
        assert predicted == {sequence: sequence.tokens[0] for sequence in text}


@pytest.mark.parametrize("wrap_model", [CachedModel, lambda model, size: BatchScheduler(1, size).wrap_model(model)])
@pytest.mark.parametrize(("cache_size", "expected_miss_count"), [(100, 1), (4, 7), (0, 11)])
def test_only_cache_misses_reach_the_model(wrap_model, cache_size, expected_miss_count):
    model = EchoModel()
    model.released.set()
    wrapper = wrap_model(model, cache_size)
    wrapper.predict(create_sequences("old", 10))
    model.batches.clear()
    assert len(wrapper.predict(create_sequences("old", 10) + create_sequences("new", 1))) == 11
    assert sum(map(len, model.batches)) == expected_miss_count


def test_model_error_fails_only_its_own_check():
    (failed, succeeded), _ = run_concurrently(create_sequences("invalid", 100), create_sequences("valid", 1))
    assert isinstance(failed.exception(), ValueError)
    assert len(succeeded.result()) == 1


def test_cancellation_interrupts_a_running_function_and_skips_a_queued_one():
    events = []

    def run_until_cancelled():
        events.append("started")
        get_cancel_event().wait(TIMEOUT_SECONDS)
        try:
            raise_if_cancelled()
        except CancelledError:
            events.append("interrupted")

    async def main(executor):
        running, queued = (asyncio.create_task(run_cancellable(executor, run_until_cancelled)) for _ in range(2))
        await asyncio.to_thread(wait_until, lambda: events)
        for task in (queued, running):
            task.cancel()
            await asyncio.wait([task])

    with ThreadPoolExecutor(1) as executor:
        asyncio.run(main(executor))
    assert events == ["started", "interrupted"]
