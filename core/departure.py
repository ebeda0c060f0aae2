"""Whether the caller of the work on this thread is still waiting for it."""

import threading
from contextvars import Context, ContextVar, copy_context

# Set by the queue that runs the work.
departure: ContextVar[threading.Event | None] = ContextVar("departure", default=None)


class CallerLeft(Exception):
    """Unwinds work that nobody is waiting for."""


def is_caller_waiting() -> bool:
    event = departure.get()
    return event is None or not event.is_set()


def context_for_thread() -> tuple[Context, threading.Event]:
    """A copy of the request's context, and the event to set when its caller leaves."""
    context, left = copy_context(), threading.Event()
    context.run(departure.set, left)
    return context, left
