"""Files with a row for each item, as record systems export them, turned into a row a form."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from core.errors import Problem
from core.tables import Row, Table, normalise
from core.tables.grid import Grid, Record
from services.depression_phq9.instrument import ITEMS
from services.depression_phq9.surveys.columns import MAX_ROWS, too_many_rows
from services.depression_phq9.surveys.dates import date_columns, day_text
from services.depression_phq9.surveys.layout import named_column
from services.depression_phq9.surveys.options import AnswerOptions
from services.depression_phq9.surveys.people import respondent_columns

# In order of preference.
QUESTION_HEADER = re.compile(
    r"(item|question|field|variable|loinc|observation|component|measure)"
    r"(id|code|name|no|number|text)?|linkid|code|qstest(cd)?|pregunta|pertanyaan|frage"
)
ANSWER_HEADERS = (
    *("answer", "response", "answer text", "answer value", "response value", "item response"),
    *("value", "result", "result value", "item score", "score", "answer code", "qsorres"),
    *("respuesta", "jawaban", "resposta", "reponse", "antwort"),
)
INSTRUMENT_HEADERS = (
    "instrument",
    "questionnaire",
    "scale",
    "survey",
    "form",
    "form name",
    "qscat",
)
_OCCASION = re.compile(
    r"(form|response|submission|encounter|visit|assessment|session)(id|no|num|number)"
    r"|visit|(redcap)?event(name)?|wave|timepoint|(redcaprepeat)?instance|week|month|day"
)
_BARE_NUMBER = re.compile(r"(?:q|item|question)?[ _]?0?(\d\d?)(?:\.0)?", re.IGNORECASE)
_MOST_QUESTIONS = 1000
_MOST_CELLS = 50_000_000


class _Form(NamedTuple):
    number: int
    cells: list[str]
    answers: list[tuple[int, str]]  # With each question's position.


def question_and_answer(table: Table, options: AnswerOptions) -> tuple[list[int], int] | None:
    """The columns that name an item, and that of its answer, if the table has such."""
    if options.question_column:
        questions = [named_column(table, options.question_column, "question_column")]
    else:
        names = enumerate(map(normalise, table.columns))
        questions = [at for at, name in names if QUESTION_HEADER.fullmatch(name)]
    if options.answer_column:
        answer: int | None = named_column(table, options.answer_column, "answer_column")
    else:
        answer = table.find(*ANSWER_HEADERS)
    if questions and answer is not None:
        return questions, answer
    if options.question_column or options.answer_column:
        detail = "A file with a row for each item needs both `question_column` and `answer_column`."
        raise Problem(422, "missing_column", detail, "/answer_column" if questions else "/file")
    return None


def as_forms(table: Table, questions: list[int], answer: int, keys: Sequence[str]) -> Table:
    """`keys` are further columns that tell forms apart. A form has its first row's number."""
    instrument = table.find(*INSTRUMENT_HEADERS)
    own = {*questions, answer, instrument, *(table.find(name) for name in ANSWER_HEADERS)}
    shared = [at for at in range(len(table.columns)) if at not in own]
    naming = [at for at in (instrument, *questions) if at is not None]
    forms, asked = _gather(table, naming, answer, shared, keys)
    if len(forms) * (len(asked) + len(shared)) > _MOST_CELLS:
        raise too_many_rows()
    headers = [
        _header(texts[0] if instrument is not None else "", texts[instrument is not None :])
        for texts in asked
    ]
    names = _with_scale([name for name, _ in headers])
    return Table(
        Grid(
            [*(table.columns[at] for at in shared), *names],
            (record for form in forms for record in _records(form, len(asked))),
            [*(table.descriptions[at] for at in shared), *(wording for _, wording in headers)],
        )
    )


def _gather(
    table: Table, naming: list[int], answer: int, shared: list[int], keys: Sequence[str]
) -> tuple[list[_Form], list[tuple[str, ...]]]:
    people = [at for name in keys[:1] if (at := table.find(name)) is not None]
    if not (people := people or respondent_columns(table)[:1]):
        detail = "The file has a row for each item, and no column such as 'patient' to group them."
        raise Problem(422, "missing_column", detail, "/file")
    names = enumerate(map(normalise, table.columns))
    exact = people + [at for at, name in names if _OCCASION.fullmatch(name)]
    dates = [at for name in keys[1:] if (at := table.find(name)) is not None]
    dates = dates or date_columns(table)[:1]
    day = lru_cache(1000)(day_text)  # Each item may have a time of its own.
    forms: dict[tuple[object, ...], _Form] = {}
    # A question's spellings share a position.
    positions: dict[tuple[str, ...], int] = {}
    asked: dict[tuple[str, ...], tuple[int, tuple[str, ...]]] = {}
    for count, row in enumerate(table):
        if count == MAX_ROWS:
            raise too_many_rows()
        if (position := positions.get(texts := _texts(table, row, naming))) is None:
            position = asked.setdefault(tuple(map(normalise, texts)), (len(asked), texts))[0]
            positions[texts] = position
            if len(positions) > _MOST_QUESTIONS:
                detail = f"The file's rows name over {_MOST_QUESTIONS:,} different questions."
                raise Problem(413, "file_too_large", detail, "/question_column")
        if not row.cells[people[0]].strip():
            raise table.problem(row, people[0], "is missing, so the item belongs to no form")
        key = (*_texts(table, row, exact), *[day(row.cells[at]) for at in dates])
        if (form := forms.get(key)) is None:
            form = forms[key] = _Form(row.number, list(_texts(table, row, shared)), [])
        form.answers.append((position, table.text(row, answer)))
    return list(forms.values()), [texts for _, texts in asked.values()]


def _texts(table: Table, row: Row, columns: list[int]) -> tuple[str, ...]:
    return tuple([table.text(row, at) for at in columns])


def _header(instrument: str, texts: Sequence[str]) -> tuple[str, str]:
    """A column's name and wording. A bare number means something only beside its instrument."""
    name, *others = texts
    is_bare = _BARE_NUMBER.fullmatch(name) or "total" in name.lower()
    return f"{instrument} {name}".strip() if is_bare else name, " ".join(others)


def _with_scale(names: list[str]) -> list[str]:
    """Items that are just numbered 1 to 9, or to 10 with the difficulty, are the PHQ-9's."""
    bare = [_BARE_NUMBER.fullmatch(name) for name in names]
    numbers = sorted(int(found[1]) for found in bare if found)
    if numbers not in (list(range(1, ITEMS + 1)), list(range(1, ITEMS + 2))):
        return names
    return [f"phq9_{found[1]}" if found else name for found, name in zip(bare, names, strict=True)]


def _records(form: _Form, questions: int) -> Iterator[Record]:
    """Items that all come twice are two forms. Otherwise answers that differ are unreadable."""
    given: dict[int, list[str]] = {}
    for position, text in form.answers:
        given.setdefault(position, []).append(text)
    times = [len(texts) for texts in given.values()]
    repeats = max(times) if times.count(max(times)) >= min(ITEMS, len(times)) else 1
    for repeat in range(repeats):
        cells = [""] * questions
        for position, texts in given.items():
            if len(texts) == repeats:
                cells[position] = texts[repeat]
            elif not repeat:
                cells[position] = " or ".join(dict.fromkeys(filter(None, texts)))
        yield form.number, form.cells + cells
