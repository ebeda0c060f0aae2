"""One supervised `quartet` process."""

import asyncio
import contextlib
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Mapping, Sequence

STOP_SECONDS = 8


@contextlib.asynccontextmanager
async def child_process(
    arguments: Sequence[str], environment: Mapping[str, str]
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run `quartet ARGUMENTS`. Leaving the block ends it, and every process that it started."""
    process = await asyncio.create_subprocess_exec(
        # -P keeps a folder named `core` in the working directory off the import path.
        *(sys.executable, "-P", "-m", "quartet", *arguments, "--supervised"),
        env=os.environ | dict(environment),
        stdin=asyncio.subprocess.PIPE,
        process_group=0,
    )
    try:
        yield process
    finally:
        try:
            with contextlib.suppress(ProcessLookupError, TimeoutError):
                process.terminate()
                await asyncio.wait_for(process.wait(), STOP_SECONDS)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()


def stop_when_parent_ends() -> None:
    """In the child: its standard input closes even when the parent is killed outright."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()
