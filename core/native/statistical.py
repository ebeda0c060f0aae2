"""SPSS (.sav, .zsav) and SAS transport (.xpt) files."""

from collections.abc import Iterator
from itertools import count
from typing import Any, BinaryIO

from core.native.cells import Damaged, as_text, packets


def variables(
    file: BinaryIO, kind: str, encoding: str | None, chunk_cells: int
) -> Iterator[bytes | dict[str, Any]]:
    """The packets of rows, and then what describes their columns."""
    import pyreadstat  # Here, so that the parent never loads it.

    reader: Any = pyreadstat.read_sav if kind == "SPSS" else pyreadstat.read_xport
    assumed = None

    def read(**options: Any) -> Any:
        nonlocal assumed
        try:
            file.seek(0)
            return reader(file, output_format="dict", encoding=encoding or assumed, **options)
        except UnicodeDecodeError:  # A transport file does not name its encoding.
            if encoding or assumed:
                raise
        assumed = "windows-1252"
        return read(**options)

    try:
        _, meta = read(metadataonly=True)
        names = meta.column_names
        step = max(1, chunk_cells // max(1, len(names)))
        for offset in count(0, step):
            data, _ = read(row_offset=offset, row_limit=step)
            rows = zip(*(map(as_text, data[name]) for name in names), strict=True)
            yield from packets(enumerate(map(list, rows), offset + 1))
            if not names or len(data[names[0]]) < step:
                break
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        cause = "is damaged, or not in that encoding" if encoding else "is damaged"
        raise Damaged(f"The {kind} file {cause}.") from None
    yield {
        "columns": list(map(as_text, names)),
        "descriptions": list(map(as_text, meta.column_labels)),
        "value_labels": {
            column: {as_text(code): as_text(label) for code, label in labels.items()}
            for column, name in enumerate(names)
            if (labels := meta.variable_value_labels.get(name))
        },
        "assumed_encoding": assumed,
    }
