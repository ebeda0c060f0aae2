"""What a child runs for `core.children.files`. It imports little, as a first start waits for it."""

import os
import resource
import traceback
from collections.abc import Callable, Iterable
from multiprocessing.connection import Connection

from core.refusal import Refusal

_STANDARD_STREAMS = (1, 2)


def produce(
    parent: Connection, function: Callable[..., Iterable[object]], is_many: bool, *arguments: object
) -> None:
    """Sends each result in a tuple, and then None or an exception."""
    # A library's warning or a panic could quote the file.
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        for stream in _STANDARD_STREAMS:
            os.dup2(nowhere.fileno(), stream)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would keep it.
    try:
        results = function(*arguments)
        for result in results if is_many else [results]:
            parent.send((result,))
        parent.send(None)
    except Refusal as refusal:
        parent.send(refusal)
    except MemoryError:
        parent.send(MemoryError())
    except Exception as error:
        where = "".join([*traceback.format_tb(error.__traceback__), str(type(error))])
        parent.send(ChildFailed(where))


class ChildFailed(Exception):
    """A fault of ours. It says where, without the exception's message, which could quote input."""
