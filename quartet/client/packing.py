"""Several files, or a folder, as one upload."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from quartet.client.errors import QuartetError
from quartet.client.transport import File, opened

# One file, or a folder, or several paths of either kind.
Files = File | Sequence[str | os.PathLike[str]]


@contextmanager
def packed(files: Files, leave_out: Container[Path] = ()) -> Iterator[tuple[str, BinaryIO]]:
    """As `opened`. The same files always give the same bytes, so a run can be resumed."""
    given = [files] if isinstance(files, str | os.PathLike) else files
    if not isinstance(given, Sequence):
        with opened(given) as upload:
            yield upload
        return
    paths = [Path(os.path.abspath(one)) for one in given]  # noqa: PTH100 (links keep their names)
    if len(paths) == 1 and not paths[0].is_dir():
        with opened(paths[0]) as upload:
            yield upload
        return
    found = [
        file for path in paths for file in _files(path, set()) if file.resolve() not in leave_out
    ]
    if not found:
        raise QuartetError("There are no files to send.")
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in paths])
    with tempfile.TemporaryFile() as stream:
        with zipfile.ZipFile(stream, "w") as archive:
            for file in dict.fromkeys(found):
                name = os.fsencode(file.relative_to(root).as_posix()).decode(errors="replace")
                with (
                    file.open("rb") as source,
                    archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as target,
                ):
                    shutil.copyfileobj(source, target)
        stream.seek(0)
        yield "files.zip", stream


def _files(path: Path, seen: set[Path]) -> Iterator[Path]:
    """In order of name, without what is hidden."""
    if not path.is_dir():
        yield path
    elif path.resolve() not in seen:
        seen.add(path.resolve())
        for child in sorted(path.iterdir()):
            if not child.name.startswith(".") and (child.is_dir() or child.is_file()):
                yield from _files(child, seen)
