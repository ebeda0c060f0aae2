"""SPSS (.sav, .zsav) and SAS transport (.xpt) files.

ReadStat can crash its process on a damaged file, so it runs in a child.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import from_json

from core.tables.grid import Grid, as_text
from core.tables.limits import MAX_INFLATED_BYTES, too_large, unreadable

_CHILD = Path(__file__).with_name("statistical_child.py")
_CHUNK_CELLS = 2_000_000


def _messages(file: BinaryIO, kind: str) -> Generator[Any, None, None]:
    command = [sys.executable, "-P", str(_CHILD), kind, str(_CHUNK_CELLS)]
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        with subprocess.Popen(
            command, stdin=copy, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as child:
            size = 0
            try:
                for line in child.stdout or ():
                    if (size := size + len(line)) > MAX_INFLATED_BYTES:
                        raise too_large("Unpacked, the file", MAX_INFLATED_BYTES, "bytes")
                    if line.endswith(b"\n"):
                        yield from_json(line, cache_strings=False)
                if child.wait():
                    raise unreadable(f"The {kind} file is damaged.")
            finally:
                child.kill()


def read_statistical(file: BinaryIO, kind: str, stack: ExitStack) -> Grid:
    messages = stack.enter_context(closing(_messages(file, kind)))
    names, descriptions, labels = next(messages)
    rows = (list(map(as_text, values)) for values in chain.from_iterable(messages))
    value_labels = {
        column: {as_text(code): as_text(label) for code, label in pairs}
        for column, pairs in enumerate(labels)
        if pairs
    }
    columns = list(map(as_text, names))
    return Grid(columns, enumerate(rows, 1), list(map(as_text, descriptions)), value_labels)
