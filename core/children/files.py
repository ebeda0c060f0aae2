"""Work on an untrusted file, in a child that ends at its limits or when the caller leaves."""

import logging
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar, cast

from core.children.contained import ChildFailed, produce
from core.children.process import Child, ChildStopped
from core.errors import Problem, internal_error

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_NICE = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    """`seconds` counts only the waiting for the child, so a slow consumer does not use them up."""

    seconds: float = 60
    memory_bytes: int = 400 * 1024**2
    # Starts the refusal's sentence, and `advice` follows that.
    work: str = "Reading the file"
    advice: str = ""
    # Slow imports that the function's own module does not make.
    preload: Sequence[str] = ()


def run_in_child(
    limits: Limits,
    function: Callable[Arguments, Result],
    *arguments: Arguments.args,
    **none: Arguments.kwargs,
) -> Result:
    """Blocks, so call it on a worker's thread. See `Child` for what the arguments may be.

    A Problem that the function raises is raised here. Past a limit it is 413, and a crash 422.
    """
    [result] = _results(limits, function, False, arguments, none)
    return cast(Result, result)


def stream_from_child(
    limits: Limits,
    function: Callable[Arguments, Iterable[Result]],
    *arguments: Arguments.args,
    **none: Arguments.kwargs,
) -> Generator[Result, None, None]:
    """As `run_in_child`, for a generator. It runs only a little ahead, and closing this ends it."""
    return _results(limits, function, True, arguments, none)


def _results(
    limits: Limits,
    function: Callable[..., object],
    is_many: bool,
    arguments: Sequence[object],
    keywords: dict[str, Any],
) -> Generator[Any, None, None]:
    if keywords:
        raise TypeError("Pass a child's arguments by position.")
    preload = (function.__module__, *limits.preload)
    given = (function, is_many, *arguments)
    left = limits.seconds
    with Child(
        produce, *given, memory_bytes=limits.memory_bytes, nice=_NICE, preload=preload
    ) as child:
        while True:
            asked_at = time.monotonic()
            try:
                message = child.receive(left)
            except ChildStopped as stopped:
                raise _refusal(limits, stopped) from None
            left -= time.monotonic() - asked_at
            if not isinstance(message, tuple):
                break
            yield message[0]
    if isinstance(message, MemoryError):
        raise _refusal(limits, ChildStopped("memory", None))
    if isinstance(message, ChildFailed):
        log.error("A child process failed. %s", message)
        raise internal_error()
    if message is not None:
        raise message


def _refusal(limits: Limits, stopped: ChildStopped) -> Problem:
    if stopped.reason != "crash":
        megabytes = limits.memory_bytes // 1024**2
        spent = f"{limits.seconds:.0f} s" if stopped.reason == "time" else f"{megabytes:,} MiB"
        detail = f"{limits.work} takes more than the limit of {spent}. {limits.advice}"
        return Problem(413, "file_too_large", detail.strip(), "/file")
    if stopped.status is None:
        log.error("A child process could not start.")
        return internal_error()
    return Problem(422, "unreadable_file", "The file is damaged: it crashed its reader.", "/file")
