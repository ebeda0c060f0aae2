"""Opens any survey file as a table with a row for each form."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from core.errors import Problem
from core.schemas import Notice
from core.tables import Expect, Table, normalise, open_table, unpacked
from services.depression_phq9.fhir.files import is_fhir, read_fhir
from services.depression_phq9.instrument import ITEMS
from services.depression_phq9.recognition import find_items, is_total
from services.depression_phq9.surveys.accounts import Shape
from services.depression_phq9.surveys.item_rows import (
    ANSWER_HEADERS,
    QUESTION_HEADER,
    as_forms,
    question_and_answer,
)
from services.depression_phq9.surveys.layout import listed_items
from services.depression_phq9.surveys.options import AnswerOptions

_ITEM_HEADER = re.compile(
    r"phq|dpq0|^q\d+_\d|\d{5}-\d|interest|hopeless|sleep|tired|energy|appetite|failure|concentrat",
    re.IGNORECASE,
)
_FIRST_OF_TWO_HEADERS = {"ResponseId", "ResponseID", "Respondent ID"}
_ANSWER_HEADERS = frozenset(map(normalise, ANSWER_HEADERS))


@dataclass(frozen=True)
class Survey:
    table: Table
    shape: Shape
    notices: list[Notice]
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    # By row number, why a FHIR response's answers are unreadable.
    faults: dict[int, Problem] = field(default_factory=dict)


@contextmanager
def open_survey(
    source: Path | BinaryIO,
    options: AnswerOptions,
    sheet: str | None = None,
    encoding: str | None = None,
    keys: Sequence[str] = (),
) -> Iterator[Survey]:
    """`keys` are the caller's names for the columns of the person, then of the date."""
    with ExitStack() as stack:
        file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        file = stack.enter_context(unpacked(file))
        if is_fhir(file):
            table, notices, faults = read_fhir(file, listed_items(options.items))
            yield Survey(table, "fhir", notices, faults=faults)
            return
        expect = _header_signs(options, keys)
        table = stack.enter_context(open_table(file, expect=expect, sheet=sheet, encoding=encoding))
        about = table.notices, table.sheet, table.sheets
        if not _has_items(table, options) and (long := question_and_answer(table, options)):
            yield Survey(as_forms(table, *long, keys), "item_rows", *about)
        else:
            yield Survey(table, "forms", *about)


def _has_items(table: Table, options: AnswerOptions) -> bool:
    if options.question_column or options.answer_column:
        return False
    if options.items:
        return table.find(listed_items(options.items)[0]) is not None
    return sum(map(bool, find_items(table.columns, table.descriptions))) > ITEMS // 2


def _header_signs(options: AnswerOptions, keys: Sequence[str]) -> Expect:
    """What tells the header from a title above it, and the data from a code book's sheet."""
    named = (*listed_items(options.items), options.question_column, options.answer_column, *keys)
    wanted = {normalise(name) for name in named if name}

    def score(cells: list[str]) -> int:
        names = set(map(normalise, cells))
        item_like = sum(bool(_ITEM_HEADER.search(cell)) for cell in cells)
        is_wide = item_like > ITEMS // 2 or not _FIRST_OF_TWO_HEADERS.isdisjoint(cells)
        # A code book has questions and answers too, but no third column for whose they are.
        is_long = bool(names & _ANSWER_HEADERS) and any(map(QUESTION_HEADER.fullmatch, names))
        has_total = any(is_total(cell) for cell in cells if "phq" in cell.lower())
        return 3 * len(names & wanted) + (2 if is_wide else len(names) > 2 and is_long | has_total)

    return score
