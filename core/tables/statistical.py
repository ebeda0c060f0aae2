"""SPSS (.sav, .zsav) and SAS transport (.xpt) files, read in chunks by ReadStat."""

from collections.abc import Iterator
from itertools import count
from typing import Any, BinaryIO

from core.tables.grid import Grid, Record, as_text
from core.tables.limits import unreadable

_CHUNK_CELLS = 2_000_000


def _read(file: BinaryIO, is_spss: bool, **options: Any) -> tuple[Any, Any]:
    import pyreadstat  # Slow to import, and most files don't need it.

    read = pyreadstat.read_sav if is_spss else pyreadstat.read_xport
    file.seek(0)
    try:
        return read(file, output_format="dict", **options)
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ):
        raise unreadable(
            f"The {'SPSS' if is_spss else 'SAS'} file is damaged."
        ) from None


def read_statistical(file: BinaryIO, *, is_spss: bool) -> Grid:
    _, meta = _read(file, is_spss, metadataonly=True)
    names: list[str] = meta.column_names
    if not names:
        raise unreadable("The file has no variables.")
    step = max(1, _CHUNK_CELLS // len(names))

    def records() -> Iterator[Record]:
        for offset in count(0, step):
            data, _ = _read(file, is_spss, row_offset=offset, row_limit=step)
            columns = [data[name] for name in names]
            for number, values in enumerate(zip(*columns, strict=True), offset + 1):
                yield number, list(map(as_text, values))
            if len(columns[0]) < step:
                return

    labels = {
        names.index(name): {as_text(code): str(label) for code, label in codes.items()}
        for name, codes in meta.variable_value_labels.items()
    }
    return Grid(names, records(), [label or "" for label in meta.column_labels], labels)
