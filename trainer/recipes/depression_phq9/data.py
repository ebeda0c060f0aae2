"""Training data: complete forms, from which answers are hidden."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from core.tables import Row, Table
from services.depression_phq9.demographics import LEVELS, TRAITS, Trait, trait_level
from services.depression_phq9.features import Forms, blank_images, decode_image
from services.depression_phq9.instrument import ITEMS, SEVERITIES, UNANSWERED
from services.depression_phq9.model import BAND
from services.depression_phq9.surveys.coding import UNREADABLE, mark_reader, read_answers
from services.depression_phq9.surveys.columns import Column, Value, fill, read_value
from services.depression_phq9.surveys.layout import item_columns
from services.depression_phq9.surveys.opening import open_survey
from services.depression_phq9.surveys.options import AnswerOptions
from services.depression_phq9.surveys.people import (
    is_redcap,
    respondent_columns,
    share_within_people,
)
from trainer.recipes.rows import Rows

FEWEST_FORMS = 100
HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class People:
    forms: Forms
    ids: NDArray[np.object_]
    cycles: NDArray[np.object_]

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return type(self)(self.forms[rows], self.ids[rows], self.cycles[rows])

    def split(self, seed: int) -> tuple[Self, Self]:
        """Hold out the last of three or more survey cycles, or else a fifth of the people."""
        people, person = np.unique(self.ids, return_inverse=True)
        if len(people) < FEWEST_FORMS // 2:
            detail = f"The id column names only {len(people)} people, too few to hold any out."
            raise Problem(422, "too_few_rows", detail, "/file")
        cycles = sorted(set(self.cycles))
        last = self.cycles == cycles[-1]
        earlier = ~np.isin(person, person[last])
        if len(cycles) > 2 and earlier.mean() > 0.5 and last.sum() >= FEWEST_FORMS:
            return self[earlier], self[last]
        held_out = np.random.default_rng(seed).permutation(len(people))[person] < (
            HELD_OUT_SHARE * len(people)
        )
        return self[~held_out], self[held_out]


def bands_of(forms: Forms) -> NDArray[np.int64]:
    return np.asarray(BAND[forms.answers.sum(axis=1)])


def hide(forms: Forms, counts: int | NDArray[np.int64], rng: np.random.Generator) -> Forms:
    """Blank `counts` answers of each form, at random."""
    hidden = rng.random((len(forms), ITEMS)).argsort(axis=1) < np.reshape(counts, (-1, 1))
    return replace(forms, answers=np.where(hidden, UNANSWERED, forms.answers))


def read_people(
    files: Sequence[Path], options: AnswerOptions, account: Rows, with_media: bool = False
) -> People:
    parts = [read_complete_forms(file, options, account, with_media) for file in files]
    forms = Forms.join([part.forms for part in parts])
    if len(forms) < FEWEST_FORMS:
        detail = f"Training needs {FEWEST_FORMS} complete forms, and the data has {len(forms)}."
        raise Problem(422, "too_few_rows", detail, "/file")
    ids = np.concatenate([part.ids for part in parts])
    unnamed = np.flatnonzero(ids == "")
    ids[unnamed] = [f"row {row}" for row in unnamed]
    return People(forms, ids, np.concatenate([part.cycles for part in parts]))


def read_complete_forms(
    file: Path, options: AnswerOptions, account: Rows, with_media: bool = False
) -> People:
    with open_survey(file, options) as survey:
        table, read_mark = survey.table, mark_reader(options.answer_map)

        def texts(index: int | None) -> Column[str] | None:
            return None if index is None else Column(table, index, Table.text)

        answers = [Column(table, index, read_mark) for index in item_columns(table, options.items)]
        found = {trait: table.find(*trait.columns) for trait in TRAITS}
        traits = {t: Column(table, i, read_value) for t, i in found.items() if i is not None}
        ids = texts(next(iter(respondent_columns(table)), None))
        cycles = texts(table.find("cycle"))
        text = texts(table.find("text")) if with_media else None
        image_index = table.find("image") if with_media else None
        image = None if image_index is None else Column(table, image_index, _read_image)
        rows = fill(table, [*answers, *traits.values(), ids, cycles, text, image])

    def by_row(column: Column[str] | None) -> NDArray[np.object_]:
        return column.expand(column.values, object) if column else np.full(len(rows), "", object)

    codes = read_answers([answers], rows, options.coding)[0].astype(np.int64, order="C")
    complete, empty = codes.max(axis=1) < UNANSWERED, (codes == UNANSWERED).all(axis=1)
    if ids:
        share_within_people(traits.values(), ids.groups(str), empty | is_redcap(table))
    unreadable = int((codes == UNREADABLE).any(axis=1).sum())
    account.warnings += survey.notices
    account.read += len(rows)
    account.dropped += Counter(
        {
            "a cell that is not an answer": unreadable,
            "an incomplete form": int((~complete).sum()) - unreadable,
        }
    )
    account.labels.update(SEVERITIES[band] for band in BAND[codes[complete].sum(axis=1)])
    forms = Forms(
        codes,
        _demographics(traits, len(rows)),
        by_row(text) if text and any(text.values) else None,
        np.stack(image.values)[image.expand(range(len(image.values)), int)] if image else None,
    )
    if forms.images is not None and not forms.images.any():
        forms = replace(forms, images=None)
    return People(forms, by_row(ids), by_row(cycles))[complete]


def _demographics(columns: dict[Trait, Column[Value]], size: int) -> NDArray[np.float32]:
    codes = np.zeros((size, len(LEVELS)), np.float32)
    for trait, column in columns.items():
        levels = (trait_level(trait, column.name, *value) for value in column.values)
        positions = column.expand((LEVELS.index(level) if level else -1 for level in levels), int)
        codes += positions[:, None] == np.arange(len(LEVELS))
    return codes


def _read_image(table: Table, row: Row, column: int) -> NDArray[np.uint8]:
    try:
        return decode_image(cell) if (cell := table.text(row, column)) else blank_images(1)[0]
    except Problem:
        raise table.problem(row, column, "is not a PNG or JPEG image in base64") from None
