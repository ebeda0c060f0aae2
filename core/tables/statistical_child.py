"""A script: an SPSS or SAS transport file on standard input, JSON lines on standard output.

The first line describes the variables, and each later one is a list of rows.
"""

import json
import sys
from itertools import count, islice
from typing import Any

import pyreadstat


def main(kind: str, chunk_cells: int) -> None:
    reader: Any = pyreadstat.read_sav if kind == "SPSS" else pyreadstat.read_xport

    def read(**options: Any) -> Any:
        sys.stdin.buffer.seek(0)
        return reader(sys.stdin.buffer, output_format="dict", **options)

    _, meta = read(metadataonly=True)
    names = meta.column_names
    labels = [list(meta.variable_value_labels.get(name, {}).items()) for name in names]
    print(json.dumps([names, meta.column_labels, labels]))
    step = max(1, chunk_cells // len(names))
    for offset in count(0, step):
        data, _ = read(row_offset=offset, row_limit=step)
        rows = zip(*(data[name] for name in names), strict=True)
        while some := list(islice(rows, 500)):
            print(json.dumps(some, default=str))
        if len(data[names[0]]) < step:
            return


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
