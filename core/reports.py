"""Self-contained HTML reports. Everything added is escaped, so users' text stays text."""

import base64
import contextlib
import io
from collections.abc import Iterable, Iterator, Sequence
from html import escape

import matplotlib
from matplotlib.figure import Figure

_PLOT_STYLE = {
    "text.parse_math": False,  # A label may hold a user's dollar signs.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": "cycler(color=['#2563a8', '#d9772b', '#3b8f63', '#8a5aa8', '#b23b4a'])",
    "legend.frameon": False,
}

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
  max-width: 56rem; margin: 2rem auto; padding: 0 1rem; }}
h2 {{ margin-top: 2.2rem; border-bottom: 1px solid #d5dae1; }}
.table {{ overflow-x: auto; margin: 1rem 0; }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; }}
th, td {{ padding: .25rem .7rem; border-bottom: 1px solid #e3e7ec; text-align: right; }}
th:first-child, td:first-child {{ text-align: left; }}
thead th {{ border-bottom: 2px solid #1c2430; }}
caption, figcaption {{ text-align: left; color: #55606e; }}
figure {{ margin: 1rem 0; break-inside: avoid; }}
img {{ max-width: 100%; }}
.alert {{ border-left: 4px solid #b23b4a; background: #fbf1f2; padding: .6rem 1rem; }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


@contextlib.contextmanager
def styled_figure(width: float = 6.5, height: float = 3.4) -> Iterator[Figure]:
    """A figure in the reports' style. Draw and save it inside the block."""
    with matplotlib.rc_context(_PLOT_STYLE):  # type: ignore[arg-type]
        yield Figure(figsize=(width, height), layout="constrained")


class Report:
    def __init__(self, title: str) -> None:
        self._title = title
        self._parts: list[str] = []

    def heading(self, text: str, level: int = 2) -> None:
        self._parts.append(f"<h{level}>{escape(text)}</h{level}>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def alert(self, text: str) -> None:
        self._parts.append(f'<p class="alert">{escape(text)}</p>')

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[object]], caption: str = ""
    ) -> None:
        body = "\n".join(_row("td", row) for row in rows)
        self._parts.append(
            f'<div class="table"><table><caption>{escape(caption)}</caption>'
            f"<thead>{_row('th', header)}</thead><tbody>{body}</tbody></table></div>"
        )

    @contextlib.contextmanager
    def figure(self, caption: str, width: float = 6.5, height: float = 3.4) -> Iterator[Figure]:
        """Draw on the yielded figure; it joins the report when the block ends."""
        image = io.BytesIO()
        with styled_figure(width, height) as figure:
            yield figure
            figure.savefig(image, format="svg", metadata={"Date": None})
        source = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
        self._parts.append(
            f'<figure><img alt="{escape(caption)}" src="{source}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def html(self) -> str:
        return _PAGE.format(title=escape(self._title), body="\n".join(self._parts))


def _row(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(_text(cell))}</{tag}>' for cell in cells)}</tr>"


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"
    return "" if cell is None else str(cell)
