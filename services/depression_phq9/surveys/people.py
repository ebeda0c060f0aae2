"""Whose row it is, and what a person's enrolment row says of their other rows."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.tables import Table, normalise
from services.depression_phq9.surveys.columns import Column

_PERSON = re.compile(
    r"(respondent|participant|subject|patient|client|member|student|user|person|paciente|pasien)"
    r"(id|no|number|code)?|id(paciente|pasien|patient)|patid|pid|seqn|mrn|usubjid|subjid"
)
_RECORD = re.compile(r"u?id|responseid|email(address)?|(record|study)(id|no|number|code)|record")
_EVENTS = ("redcap_event_name", "Event Name")
_NO_ID = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", ".", "?"})


def respondent_columns(table: Table) -> list[int]:
    """Those that surely name a person come first. A bare "id" may name the form."""
    names = list(enumerate(map(normalise, table.columns)))
    people = [at for at, name in names if _PERSON.fullmatch(name) and not _is_yes_or_no(table, at)]
    return people + [at for at, name in names if _RECORD.fullmatch(name)]


def _is_yes_or_no(table: Table, column: int) -> bool:
    """Such as "Student", which may be a question."""
    cells = {table.text(row, column).lower() for row in table.sample}
    return cells <= {"", "yes", "no", "true", "false"} or cells - {""} == {"0", "1"}


def event_column(table: Table) -> int | None:
    return table.find(*_EVENTS)


def is_redcap(table: Table) -> bool:
    return table.find(*_EVENTS, "redcap_repeat_instrument", "Repeat Instrument") is not None


def person_key(text: str) -> str:
    """Ids are typed in either case, and a data frame writes 7 as 7.0. Empty if there is none."""
    key = text.casefold()
    if key.endswith(".0") and key[:-2].isdecimal():
        return key[:-2]
    return "" if key in _NO_ID else key


def share_within_people(
    columns: Iterable[Column[Any] | None], people: NDArray[np.int64], donors: NDArray[np.bool_]
) -> None:
    """Fill a person's blank cells from their `donors` rows, where those all say the same."""
    for column in filter(None, columns):
        blank = column.is_blank()
        given = donors & ~blank & (people >= 0)
        # The last entry, which no donor has, serves the rows with no person.
        lowest, highest = (
            np.full(people.max() + 2, len(column.values)),
            np.full(people.max() + 2, -1),
        )
        np.minimum.at(lowest, people[given], column.codes[given].astype(np.int64))
        np.maximum.at(highest, people[given], column.codes[given].astype(np.int64))
        filled = blank & (lowest == highest)[people]
        column.codes[filled] = lowest[people[filled]]
