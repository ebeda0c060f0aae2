"""Which columns of a table hold the nine items."""

import re
from collections.abc import Sequence

from core.errors import Problem
from core.tables import Expect, Table, normalise
from services.depression_phq9.instrument import ITEMS, TOPICS
from services.depression_phq9.recognition import find_items, numbered_runs

_ITEM_HEADER = re.compile(
    r"phq|dpq0|^q\d+_\d|\d{5}-\d|interest|hopeless|sleep|tired|energy|appetite|failure|concentrat",
    re.IGNORECASE,
)
_FIRST_OF_TWO_HEADERS = {"ResponseId", "ResponseID", "Respondent ID"}
_RESPONDENT = re.compile(
    r"u?id|pid|seqn|mrn|responseid|email(address)?"
    r"|(record|respondent|participant|subject|patient|student|study|user|person)"
    r"(id|no|number|code)|respondent|participant"
)
_ASK = "Name the nine columns, in the form's order, with `items`."


def header_signs(items: Sequence[str] = ()) -> Expect:
    """What tells the header from a title above it, and the data from a code book's sheet."""
    return _listed(items) or _is_header


def _listed(items: Sequence[str]) -> Sequence[str]:
    """The nine may also come as one text, with commas between them."""
    return items[0].split(",", ITEMS) if len(items) == 1 else items


def _is_header(cells: list[str]) -> bool:
    item_like = sum(bool(_ITEM_HEADER.search(cell)) for cell in cells)
    return item_like > ITEMS // 2 or not _FIRST_OF_TWO_HEADERS.isdisjoint(cells)


def named_column(table: Table, name: str, field: str) -> int:
    """The column that a caller's `field` names."""
    column = table.find(name)
    if column is None:
        detail = f"`{field}` names the column '{name[:80]}', which the file does not have."
        raise Problem(422, "missing_column", detail, f"/{field}")
    return column


def respondent_columns(table: Table) -> list[int]:
    return [i for i, name in enumerate(table.columns) if _RESPONDENT.fullmatch(normalise(name))]


def item_columns(table: Table, items: Sequence[str] = ()) -> list[int]:
    if items:
        columns = [named_column(table, name, "items") for name in _listed(items)]
        if len(columns) != ITEMS or len(set(columns)) != ITEMS:
            raise Problem(422, "invalid_items", "`items` needs nine different columns.", "/items")
        return columns
    candidates = find_items(table.columns, table.descriptions)
    if absent := [f"{i + 1} ({TOPICS[i].lower()})" for i, c in enumerate(candidates) if not c]:
        which = "the PHQ-9's items" if len(absent) == ITEMS else f"item {', '.join(absent)}"
        runs = "; ".join(numbered_runs(table.columns)[:5])
        hint = f" These are numbered 1 to 9: {runs}." if runs else ""
        detail = f"No header identifies {which}. {_ASK}{hint}"
        raise Problem(422, "items_not_found", detail, "/items")
    for item, columns in enumerate(candidates, start=1):
        if len(columns) > 1:
            detail = f"Columns {columns[0] + 1} and {columns[1] + 1} both look like item {item}."
            raise Problem(422, "ambiguous_items", f"{detail} {_ASK}", "/items")
    return [columns[0] for columns in candidates]
