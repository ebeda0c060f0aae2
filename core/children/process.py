"""The parent's hold on one child process."""

import contextlib
import io
import math
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from multiprocessing import Pipe
from typing import IO, Any, Literal, Self, cast

from core.children.launcher import Handed
from core.departure import CallerLeft, is_caller_waiting

_POLL_SECONDS = 0.05
_STANDARD_ERROR = 2
# A process with threads cannot fork safely.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class ChildStopped(Exception):
    """The child is gone. `status` is its exit status, or minus the signal that ended it."""

    def __init__(self, reason: Literal["time", "memory", "crash"], status: int | None) -> None:
        super().__init__(reason, status)
        self.reason = reason
        self.status = status


class _Launcher:
    def __init__(self, modules: Sequence[str], environment: Mapping[str, str]) -> None:
        self.requests, theirs = socket.socketpair()
        start = "from core.children.launcher import main; main()"
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", start, str(theirs.fileno()), *modules],
                env={**os.environ, **environment, "PYTHONPATH": os.pathsep.join(_import_path())},
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is for the parent, which then ends its children.
            )

    def close(self) -> None:
        self.requests.close()
        self.process.kill()
        self.process.wait()


def _import_path() -> list[str]:
    return [folder for folder in sys.path if folder]


_shared: dict[tuple[str, ...], _Launcher] = {}
_sharing = threading.Lock()


def _shared_launcher(modules: tuple[str, ...]) -> _Launcher:
    with _sharing:
        if modules not in _shared or _shared[modules].process.poll() is not None:
            _shared[modules] = _Launcher(modules, _ONE_THREAD)
        return _shared[modules]


class Child:
    """Runs `function(connection, *arguments)` in a process that ends when this one does.

    The function must be a module's own, and the arguments are pickled. An open binary file among
    them arrives as a copy, at its start. Children of the same module and `preload` are forked from
    one launcher within milliseconds; one with its own `environment` gets a fresh interpreter.
    `memory_bytes` is how far it may grow beyond what those imports take.
    """

    def __init__(
        self,
        function: Callable[..., object],
        *arguments: object,
        memory_bytes: int | None = None,
        nice: int = 0,
        preload: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        modules = (function.__module__, *preload)
        self._status: int | None = None
        self._is_swollen = False
        self._own = None if environment is None else _Launcher(modules, environment)
        with contextlib.ExitStack() as theirs:
            given, files = list(arguments), list[int]()
            for place, argument in enumerate(arguments):
                if isinstance(argument, io.IOBase):
                    given[place] = Handed(len(files))
                    files.append(theirs.enter_context(_copy(cast(IO[bytes], argument))).fileno())
            self._lifeline, lifeline = Pipe()
            self._channel, channel = Pipe()
            ends = [theirs.enter_context(end).fileno() for end in (lifeline, channel)]
            self._lifeline.send(memory_bytes)
            launcher = self._own or _shared_launcher(modules)
            socket.send_fds(launcher.requests, [b"\0"], ends + files)
            # macOS can lose a socket in transit if the sender closes it first.
            while not self._lifeline.poll(_POLL_SECONDS) and launcher.process.poll() is None:
                pass
        self.send((nice, function, given))

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` says why it is gone.
            self._channel.send(message)

    def receive(
        self, seconds: float = math.inf, is_wanted: Callable[[], bool] = is_caller_waiting
    ) -> Any:
        """The next message. Or else ends the child, and raises ChildStopped or CallerLeft."""
        deadline = time.monotonic() + seconds
        while is_wanted():
            if time.monotonic() > deadline:
                raise ChildStopped("time", self.close())
            try:
                if self._channel.poll(_POLL_SECONDS):
                    return self._channel.recv()
            except (EOFError, OSError):
                status = self.close()
                raise ChildStopped("memory" if self._is_swollen else "crash", status) from None
        self.close()
        raise CallerLeft

    @property
    def is_alive(self) -> bool:
        """For a child that has nothing to say: any news of it is its end."""
        return not (self._channel.closed or self._channel.poll())

    def close(self) -> int | None:
        """End the child and whatever it started. Its status; None if it never began."""
        if not self._lifeline.closed:
            with contextlib.suppress(OSError):
                self._lifeline.send(None)
            with self._channel, self._lifeline, contextlib.suppress(EOFError, OSError):
                self._lifeline.recv()  # That it started.
                self._status, self._is_swollen = self._lifeline.recv()
            if self._own:
                self._own.close()
        return self._status

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _copy(file: IO[bytes]) -> IO[bytes]:
    """A shared descriptor would share its position too. The copy has no name."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    file.seek(0)
    shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy
