"""Results as Markdown, ready for the docs."""

from collections.abc import Iterable, Sequence

import click


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Floats get three significant digits; format one yourself for more."""
    lines = [list(columns), *([_format(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    click.echo(f"\n### {title}\n")
    for line in lines:
        click.echo(f"| {' | '.join(map(str.ljust, line, widths))} |")


def _format(cell: object) -> str:
    if isinstance(cell, float):
        return f"{float(f'{cell:.3g}'):,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"
    if isinstance(cell, int) and not isinstance(cell, bool):
        return f"{cell:,}"
    return "-" if cell is None else str(cell)
