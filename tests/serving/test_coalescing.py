import asyncio
from random import Random
from threading import Event
from types import SimpleNamespace

import pytest

from tonespell.edits import Result
from tonespell.serving.cancellation import get_cancel_event
from tonespell.serving.coalescing import RequestCoalescer
from tonespell.serving.scheduler import BatchScheduler
from tools.http_client import TIMEOUT_SECONDS, wait_until

MAX_BATCH_SIZE = 40


class Harness:
    """Its checkers record each batch, block until `released` is set, and prefix each text with their key."""

    def __init__(self):
        self.batches, self.cancel_events, self.released = [], [], Event()
        scheduler = BatchScheduler(64, 0)
        scheduler.get_short_check_size = lambda: MAX_BATCH_SIZE
        self.coalescer = RequestCoalescer(scheduler, self._get_checker)

    def _get_checker(self, key):
        def check_batch(texts):
            self.cancel_events.append(get_cancel_event())
            self.batches.append(texts)
            assert self.released.wait(TIMEOUT_SECONDS)
            if "invalid" in texts:
                raise ValueError
            return [Result(key + text, ()) for text in texts]

        return SimpleNamespace(check_batch=check_batch, check_many=check_batch)

    def submit_request(self, *texts, key=""):
        return asyncio.create_task(self.coalescer.check_texts(texts, key))

    async def wait_for_batches(self, count):
        await asyncio.to_thread(wait_until, lambda: len(self.batches) == count)

    async def start_blocked_request(self):
        task = self.submit_request("first")
        await self.wait_for_batches(1)
        return task


@pytest.fixture
def harness():
    yield (harness := Harness())
    harness.released.set()


def test_requests_that_wait_become_one_batch_without_the_cancelled_ones(harness):
    async def main():
        running, waiting = await harness.start_blocked_request(), []
        for text in "abc":
            waiting.append(harness.submit_request(text))
            await asyncio.sleep(0.01)
        waiting.pop(1).cancel()
        harness.released.set()
        await asyncio.gather(running, *waiting)

    asyncio.run(main())
    assert harness.batches == [["first"], ["a", "c"]]


def test_requests_of_consecutive_loop_iterations_share_a_batch(harness):
    async def main():
        tasks = []
        for text in "abcdefghij":
            tasks.append(harness.submit_request(text))
            await asyncio.sleep(0)
        await asyncio.gather(*tasks)

    harness.released.set()
    asyncio.run(main())
    assert harness.batches == [list("abcdefghij")]


def test_full_batch_long_request_and_other_key_do_not_wait_for_a_running_batch(harness):
    async def main():
        tasks = [await harness.start_blocked_request()]
        tasks += [harness.submit_request(text) for text in ("a" * 30, "b" * 30, "c" * MAX_BATCH_SIZE)]
        tasks.append(harness.submit_request("d", key="other"))
        await harness.wait_for_batches(4)
        assert sorted(texts[0][0] for texts in harness.batches[1:]) == ["a", "c", "d"]
        harness.released.set()
        await asyncio.gather(*tasks)

    asyncio.run(main())


def test_batch_is_cancelled_with_its_last_request(harness):
    async def main():
        first, second = map(harness.submit_request, "ab")
        await harness.wait_for_batches(1)
        first.cancel()
        await asyncio.sleep(0.01)
        assert not harness.cancel_events[0].is_set()
        second.cancel()
        await asyncio.to_thread(wait_until, harness.cancel_events[0].is_set)

    asyncio.run(main())
    assert harness.batches == [["a", "b"]]


@pytest.mark.parametrize("seed", range(5))
def test_each_request_gets_its_own_results_or_error(harness, seed):
    rng, expected_by_task = Random(seed), {}
    harness.released.set()

    async def main():
        for index in range(200):
            key, texts = rng.choice("xy"), [f"{index}." * rng.randint(0, 6) for _ in range(rng.randint(0, 3))]
            texts += ["invalid"] * (rng.random() < 0.1)
            expected = ValueError if "invalid" in texts else [Result(key + text, ()) for text in texts]
            expected_by_task[harness.submit_request(*texts, key=key)] = expected
            if rng.random() < 0.3:
                await asyncio.sleep(0)
            if rng.random() < 0.1 and (task := rng.choice(list(expected_by_task)[-5:])).cancel():
                expected_by_task[task] = asyncio.CancelledError
        await asyncio.wait(expected_by_task, timeout=TIMEOUT_SECONDS)
        await asyncio.to_thread(wait_until, lambda: not harness.coalescer._queues)

    asyncio.run(main())
    for task, expected in expected_by_task.items():
        if task.cancelled():
            assert expected is asyncio.CancelledError
        else:
            assert (type(task.exception()) if task.exception() else task.result()) == expected
