"""Which columns of a table hold the items, the total and the demographics."""

import re
from collections.abc import Sequence
from contextlib import suppress

from core.errors import Problem
from core.tables import Table, normalise
from services.depression_phq9.demographics import TRAITS
from services.depression_phq9.instrument import ITEMS, SELF_HARM, TOPICS
from services.depression_phq9.recognition import (
    Candidates,
    find_items,
    is_total,
    may_be_item_9,
    may_be_total,
    numbered_runs,
)
from services.depression_phq9.schemas import Instrument
from services.depression_phq9.surveys.coding import UNREADABLE, read_mark

PHQ8_MESSAGE = (
    "The file has no item 9, so it was scored as a PHQ-8. It says nothing about thoughts of death "
    "or self-harm."
)
_ASK = "Name the nine columns, in the form's order, with `items`."
_TRAIT_NAMES = {normalise(name) for trait in TRAITS for name in trait.columns}
_AFTER_A_PHQ8 = re.compile(r"difficult|complete|total|sum|score|(?<!\d)0?1$")


def listed_items(items: Sequence[str]) -> Sequence[str]:
    """They may also come as one text, with commas between them or as "D1 to D9"."""
    if len(items) != 1:
        return items
    if run := re.fullmatch(r"(.{0,100}?)(0?)1 ?(?:to|-|:|\.\.) ?\1\2([89])", items[0].strip()):
        return [f"{run[1]}{run[2]}{item}" for item in range(1, int(run[3]) + 1)]
    return items[0].split(",", ITEMS)


def named_column(table: Table, name: str, field: str) -> int:
    """The column that a caller's `field` names. "age" also finds NHANES's RIDAGEYR."""
    aliases = [t.columns for t in TRAITS if normalise(name) == normalise(t.name)]
    column = table.find(name, *(aliases[0] if aliases else ()))
    if column is None:
        detail = f"`{field}` names the column '{name[:80]}', which the file does not have."
        raise Problem(422, "missing_column", detail, f"/{field}")
    return column


def demographic_columns(table: Table) -> list[int]:
    """The first column for each of the paper's factors, also if it is put as a question."""
    plain = [
        {normalise(re.sub(r"(?i)what( is|'s) your|\(.*\)", "", text[:200])) for text in texts}
        for texts in zip(table.columns, table.descriptions, strict=True)
    ]
    found = (
        [i for i, names in enumerate(plain) if not names.isdisjoint(map(normalise, trait.columns))]
        for trait in TRAITS
    )
    return [columns[0] for columns in found if columns]


def total_column(table: Table) -> int | None:
    """The file's own total, to check against the items. One that names the scale comes first."""
    items = {at for found in find_items(table.columns, table.descriptions) for at in found}
    names = [(at, name) for at, name in enumerate(table.columns) if at not in items]
    return next((at for fits in (is_total, may_be_total) for at, name in names if fits(name)), None)


def instrument_of(items: Sequence[object]) -> Instrument:
    return "phq9" if len(items) == ITEMS else "phq8"


def item_columns(table: Table, items: Sequence[str] = ()) -> list[int]:
    """Nine, or a PHQ-8's eight."""
    if items:
        return _named_items(table, listed_items(items))
    candidates = item_candidates(table)
    for item, columns in enumerate(candidates, start=1):
        if len(columns) > 1:
            detail = f"Columns {columns[0] + 1} and {columns[1] + 1} both look like item {item}."
            raise Problem(422, "ambiguous_items", f"{detail} {_ASK}", "/items")
    return [columns[0] for columns in candidates]


def item_candidates(table: Table) -> Candidates:
    """For each of the nine or eight items, a column or more."""
    candidates = find_items(table.columns, table.descriptions)
    if all(candidates):
        return candidates
    if all(eight := candidates[:SELF_HARM]):
        if (doubted := _unrecognised_item_9(table, eight)) is None:
            return eight
        detail = (
            f"Items 1 to 8 were found, and column {doubted + 1} may be item 9. {_ASK} "
            "For a PHQ-8, name the eight."
        )
        raise Problem(422, "items_not_found", detail, "/items")
    absent = [f"{i + 1} ({TOPICS[i].lower()})" for i, found in enumerate(candidates) if not found]
    which = "the PHQ-9's items" if len(absent) == ITEMS else f"item {', '.join(absent)}"
    runs = "; ".join(numbered_runs(table.columns)[:5])
    hint = f" These are numbered 1 to 9: {runs}." if runs else ""
    raise Problem(422, "items_not_found", f"No header identifies {which}. {_ASK}{hint}", "/items")


def _named_items(table: Table, names: Sequence[str]) -> list[int]:
    columns = [named_column(table, name, "items") for name in names]
    if len(set(columns)) != len(columns) or len(columns) not in (ITEMS - 1, ITEMS):
        detail = "`items` needs nine different columns, or a PHQ-8's eight."
        raise Problem(422, "invalid_items", detail, "/items")
    if len(columns) < ITEMS and find_items(table.columns, table.descriptions)[SELF_HARM]:
        detail = "`items` names eight columns, but the file has item 9, which must not go unread."
        raise Problem(422, "invalid_items", detail, "/items")
    return columns


def _unrecognised_item_9(table: Table, eight: Candidates) -> int | None:
    """Scoring such a file as a PHQ-8 would hide every report of self-harm."""
    items = {at for found in eight for at in found}
    for at, texts in enumerate(zip(table.columns, table.descriptions, strict=True)):
        if at not in items and any(map(may_be_item_9, texts)):
            return at
    after = max(items) + 1
    if after == len(table.columns) or "phq8" in normalise(table.columns[eight[0][0]]):
        return None
    name = normalise(table.columns[after])
    if name in _TRAIT_NAMES or _AFTER_A_PHQ8.search(name):
        return None
    with suppress(ZeroDivisionError):
        filled = [row for row in table.sample if table.text(row, after)]
        answers = sum(read_mark(table, row, after) != UNREADABLE for row in filled)
        return after if answers / len(filled) > 0.8 else None
    return None
