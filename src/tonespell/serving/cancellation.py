"""Cooperative cancellation of functions that a coroutine runs in a thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor
from contextvars import ContextVar, copy_context
from threading import Event

_cancel_event: ContextVar[Event] = ContextVar("cancel_event")
_NEVER_SET = Event()


async def run_cancellable[T](executor: Executor, function: Callable[[], T]) -> T:
    """If the caller is cancelled, a queued `function` never starts, and a running one has its cancel event set."""
    context, cancel_event = copy_context(), Event()
    context.run(_cancel_event.set, cancel_event)
    try:
        return await asyncio.get_running_loop().run_in_executor(executor, context.run, function)
    finally:
        cancel_event.set()


def get_cancel_event() -> Event:
    """Outside `run_cancellable`, the event is never set."""
    return _cancel_event.get(_NEVER_SET)


def raise_if_cancelled() -> None:
    if get_cancel_event().is_set():
        raise CancelledError
