"""Which columns make a visit. A row has one, or several side by side."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_

from core.errors import Problem
from core.tables import Table, normalise
from services.depression_phq9.instrument import ITEMS, SELF_HARM
from services.depression_phq9.recognition import find_items, is_total, may_be_total, names_item_9
from services.depression_phq9.surveys.dates import date_columns, elapsed_days
from services.depression_phq9.surveys.item_rows import INSTRUMENT_HEADERS
from services.depression_phq9.surveys.layout import (
    item_candidates,
    item_columns,
    named_column,
    total_column,
)
from services.depression_phq9.surveys.people import event_column

_TOKEN = re.compile(r"\d+|[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")
_SUM_WORDS = {"total", "tot", "sum", "score"}
_LATER = re.compile(r"post|follow|final|(fu|t|visit|wave)\d$|fu$")
_FORM_DATE = re.compile(r"phq|visit|assess|encounter|questionnaire|complet|^date$|authored")
_VISIT_NAMES = ("visit", "visit name", "event", "timepoint", "day", "days", "week", "month")
_CARE = (
    ("clinician", "provider", "therapist", "care manager", "physician", "doctor", "practitioner"),
    ("site", "clinic", "location", "practice", "facility", "redcap_data_access_group"),
    ("arm", "study arm", "treatment arm", "treatment", "treatment group", "group", "condition"),
)


@dataclass(frozen=True)
class Visit:
    items: Sequence[int | None]  # In a file of totals, only item 9 may be there.
    tag: Counter[str]  # The words of its columns' names that other visits' lack.
    total: int | None = None
    date: int | None = None

    @property
    def has_items(self) -> bool:
        return self.items[0] is not None

    @property
    def name(self) -> str:
        return " ".join(self.tag.elements())


def care_columns(table: Table) -> list[int]:
    """Of the clinician, the site and the arm."""
    found = (
        table.find(*(f"{name}{ending}" for name in names for ending in ("", " name", " id")))
        for names in _CARE
    )
    return [column for column in found if column is not None]


def scale_column(table: Table) -> int | None:
    """The column that says whose total a row has, in a file that also holds other scales'."""
    column = table.find(*INSTRUMENT_HEADERS)
    return column if any(names_phq9(table.text(row, column)) for row in table.sample) else None


def names_phq9(scale: str) -> bool:
    return re.search(r"(phq|patienthealthquestionnaire)9", normalise(scale[:200])) is not None


def find_visits(
    table: Table, items: Sequence[str], dates: Sequence[str] | None, totals: Sequence[str] = ()
) -> list[Visit]:
    """The arguments are the caller's names for columns. With None, no dates are looked for."""
    named = [named_column(table, name, "total") for name in totals]
    candidates = find_items(table.columns, table.descriptions)
    taken = {at for found in candidates for at in found}
    is_mixed = scale_column(table) is not None  # Then a bare "score" is the PHQ-9's on some rows.
    sums = named or [
        at
        for at, name in enumerate(table.columns)
        if at not in taken and (_is_sum(name) or (is_mixed and may_be_total(name)))
    ]
    if items:
        visits = [Visit(item_columns(table, items), Counter())]
    elif sums and sum(map(bool, candidates)) <= ITEMS // 2:
        visits = _of_totals(table, sums)
    else:
        visits = _of_items(table)
    if not sums and (bare := total_column(table)) is not None:
        sums = [bare]
    if visits[0].has_items and (matched := _match(table, visits, sums, bool(named))):
        visits = [replace(visit, total=at) for visit, at in zip(visits, matched, strict=True)]
    if dates is None:
        return visits
    if len(visits) > 1 == len(dates) and table.find(dates[0]) is None:  # "date" for date_1, date_2.
        stem = _tokens(dates[0])
        fitting = [at for at, name in enumerate(table.columns) if stem <= _tokens(name)]
        dates = [table.columns[at] for at in _match(table, visits, fitting, False)] or dates
    matched = _dates(table, visits, [named_column(table, name, "date") for name in dates])
    return (
        [replace(visit, date=at) for visit, at in zip(visits, matched, strict=True)]
        if matched
        else visits
    )


def _tokens(name: str) -> Counter[str]:
    return Counter(token.lower() for token in _TOKEN.findall(name[:200]))


def _tags(table: Table, columns: Sequence[int]) -> list[Counter[str]]:
    tokens = [_tokens(table.columns[at]) for at in columns]
    return [own - reduce(and_, tokens) for own in tokens]


def _is_sum(name: str) -> bool:
    """A total that names the scale: `phq9_total`, `phq9`, `phq_score_6m` or `phq9_baseline`."""
    tokens, plain = _tokens(name), normalise(name)
    if "phq" not in tokens or re.search(r"phq(2|4|15)|previous|prior|change|dat[eu]", plain):
        return is_total(name)
    is_timed = elapsed_days(re.sub(r"(?i)phq.?[89]", "", name)) is not None
    is_timed = is_timed or bool(_LATER.search(plain))
    return may_be_total(name) or (
        not names_item_9(name) and (is_timed or bool(tokens.keys() & _SUM_WORDS))
    )


def _of_items(table: Table) -> list[Visit]:
    try:
        candidates = item_candidates(table)
    except Problem as problem:
        if not any(may_be_total(name.rstrip("0123456789")) for name in table.columns):
            raise
        detail = f"{problem.detail} For outcomes from totals alone, name their column with `total`."
        raise Problem(422, problem.code, detail, "/items") from None
    tags = [_tags(table, columns) for columns in candidates]
    visits = []
    for place, tag in enumerate(tags[0]):
        # Headers that simply repeat have the same tags, and go by their order.
        turn = tags[0][:place].count(tag)
        own = [
            [at for at, other in zip(columns, others, strict=True) if other == tag]
            for columns, others in zip(candidates, tags, strict=True)
        ]
        if any(len(columns) != tags[0].count(tag) for columns in own):
            break
        visits.append(Visit([columns[turn] for columns in own], tag))
    used = [at for visit in visits for at in visit.items]
    if not len(set(used)) == len(used) == sum(map(len, candidates)):
        detail = (
            "Several columns look like one item, and they do not make whole visits. "
            "Name them alike, such as phq9_1_baseline and phq9_1_6m, or choose nine with `items`."
        )
        raise Problem(422, "ambiguous_items", detail, "/items")
    return visits


def _of_totals(table: Table, sums: list[int]) -> list[Visit]:
    absent: list[int | None] = [None] * SELF_HARM
    tags = _tags(table, sums)
    visits = [Visit([*absent, None], tag, at) for tag, at in zip(tags, sums, strict=True)]
    texts = enumerate(zip(table.columns, table.descriptions, strict=True))
    ninths = [at for at, names in texts if at not in sums and any(map(names_item_9, names))]
    if not ninths:
        return visits
    if not (matched := _match(table, visits, ninths, False)):
        detail = "Some columns look like item 9, but not one for each total. Name them alike."
        raise Problem(422, "ambiguous_items", detail, "/total")
    return [replace(v, items=[*absent, at]) for v, at in zip(visits, matched, strict=True)]


def _match(table: Table, visits: list[Visit], columns: list[int], is_ordered: bool) -> list[int]:
    """A column for each visit: by their names, or else by where they stand. Empty if in doubt."""
    if len(visits) == 1:
        return columns if len(columns) == 1 else []
    if len(columns) < len(visits):
        return []
    tags = _tags(table, columns)
    by_tag = [[at for at, tag in zip(columns, tags, strict=True) if tag == v.tag] for v in visits]
    by_part = [[at for at in columns if v.tag <= _tokens(table.columns[at])] for v in visits]
    for found in (by_tag, by_part):
        if all(len(own) == 1 for own in found) and len({own[0] for own in found}) == len(visits):
            return [own[0] for own in found]
    starts = [visit.total if visit.items[0] is None else visit.items[0] for visit in visits]
    order = [at in columns for at in range(len(table.columns)) if at in (*columns, *starts)]
    take_turns = order in ([True, False] * len(visits), [False, True] * len(visits))
    return columns if len(columns) == len(visits) and (is_ordered or take_turns) else []


def _dates(table: Table, visits: list[Visit], named: list[int]) -> list[int]:
    """Empty if visits side by side have their time in their names, as `phq9_1_6m` has."""
    if matched := _match(table, visits, named, True):
        return matched
    found = date_columns(table)
    if len(visits) > 1:
        if (matched := _match(table, visits, found, False)) and set(named) <= set(matched):
            return matched
        if len(found) <= 1 and all(elapsed_days(visit.name) is not None for visit in visits):
            return []
        cause = f"The file has {len(visits)} visits side by side. Repeat `date` for each, in order."
    else:
        own = [at for at in found if "phq" in normalise(table.columns[at])]
        likely = [at for at in found if _FORM_DATE.search(normalise(table.columns[at]))]
        labels = [at for at in (event_column(table), table.find(*_VISIT_NAMES)) if at is not None]
        if not named and len(choice := own or likely or found or labels[:1]) == 1:
            return choice
        cause = "Name the one column that has each form's date, with `date`."
    raise Problem(422, "missing_column", cause, "/date")
