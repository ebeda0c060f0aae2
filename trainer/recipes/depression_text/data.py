"""Labelled texts: read from users' files, without repeats, split by author."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from core.errors import Problem
from core.tables import open_table
from core.tables.table import Row, Table
from services.depression_text.columns import TEXT_COLUMNS, TextColumns
from services.depression_text.crisis import KINDS
from services.depression_text.labels import CRISIS_LABELS, SIGNS_LABELS, LabelColumn, LabelScheme
from services.depression_text.plain import plain
from services.depression_text.typed import typed
from trainer.recipes.base import RecipeOptions
from trainer.recipes.rows import Rows

FOLDS = 5
LEAST_PER_CLASS = 10
_SPLITS = ("train", "validation", "test")
_SMOOTHING = 0.03


class TextOptions(RecipeOptions):
    text_column: str | None = Field(default=None, description="Where it is not `text` or the like.")
    label_column: str | None = Field(default=None, description="Where it is not `label`.")
    positive_labels: list[str] = Field(
        default=[], description="The labels that mean yes, where they are not 1 or yes."
    )


class Task(NamedTuple):
    spell: Callable[[str], str]
    labels: LabelScheme


SIGNS, CRISIS = Task(plain, SIGNS_LABELS), Task(typed, CRISIS_LABELS)


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    words: str  # As the task's model reads it.
    label: int
    source: str = ""
    author: str = ""
    split: str = ""
    soft_label: float | None = None
    kind: str = ""

    @property
    def target(self) -> float:
        return abs(self.label - _SMOOTHING) if self.soft_label is None else self.soft_label


Texts = list[Text]


def labels_of(texts: Sequence[Text]) -> NDArray[np.int64]:
    return np.array([text.label for text in texts], np.int64)


def _one_of(table: Table, row: Row, column: int | None, choices: Sequence[str]) -> str:
    choice = table.text(row, column).lower().replace(" ", "_")
    if column is not None and choice and choice not in choices:
        raise table.problem(row, column, f"is not {', '.join(choices[:-1])} or {choices[-1]}")
    return choice


def _read_file(path: Path, options: TextOptions, rows: Rows, task: Task) -> Iterator[Text]:
    named = filter(None, (options.text_column, options.label_column))
    with open_table(path, expect=(*named, *TEXT_COLUMNS, *task.labels.columns)) as table:
        text_columns = TextColumns(table, options.text_column)
        labels = LabelColumn(table, task.labels, options.label_column, options.positive_labels)
        source, split, soft_label = map(table.find, ("source", "split", "soft_label"))
        kind = table.find("kind") if task is CRISIS else None
        author = table.find("author", "user", "user_id", "username", "person", "participant")
        for row in table:
            rows.read += 1
            text = text_columns.read(row)
            if not (words := task.spell(text)):
                rows.dropped["no words"] += 1
                continue
            target = table.number(row, soft_label)
            if soft_label is not None and target is not None and not 0 <= target <= 1:
                raise table.problem(row, soft_label, "is not between 0 and 1")
            yield Text(
                text,
                words,
                labels.read(row),
                table.text(row, source),
                table.text(row, author),
                _one_of(table, row, split, _SPLITS),
                target,
                _one_of(table, row, kind, KINDS),
            )
        rows.warnings += table.notices


def read_texts(
    files: Sequence[Path],
    options: TextOptions | None = None,
    rows: Rows | None = None,
    task: Task = SIGNS,
) -> Texts:
    """A repeat would be scored on itself, so it is kept once, or not at all if labels differ."""
    options, rows = options or TextOptions(), rows or Rows()
    copies: dict[str, Texts] = {}
    for path in files:
        for text in _read_file(path, options, rows, task):
            copies.setdefault(text.words, []).append(text)
    texts = []
    for first, *repeats in copies.values():
        if any(repeat.label != first.label for repeat in repeats):
            rows.dropped["a repeat whose labels differ"] += 1 + len(repeats)
            continue
        texts.append(first)
        rows.dropped.update(["a repeat"] * len(repeats))
        rows.labels[task.labels.names[first.label]] += 1
    _require_both_classes(texts, LEAST_PER_CLASS, "The data", task)
    if len({text.author or text.words for text in texts}) < 2 * FOLDS:
        detail = f"The data needs texts by {2 * FOLDS} authors or more, to test on unseen ones."
        raise Problem(422, "too_little_data", detail, "/file")
    for part in split_off(texts, "test", 0):
        _require_both_classes(part, 2, "Each side of the split", task)
    return texts


def _require_both_classes(texts: Texts, least: int, subject: str, task: Task) -> None:
    counts = Counter(text.label for text in texts)
    if min(counts[0], counts[1]) < least:
        detail = (
            f"{subject} needs {least} different texts or more in each class. "
            f"It has {counts[1]} with {task.labels.names[1]} and {counts[0]} without."
        )
        raise Problem(422, "too_little_data", detail, "/file")


def folds(texts: Texts, seed: int) -> list[tuple[Texts, Texts]]:
    """Stratified pairs of training and held-out texts that share no author."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    labels = labels_of(texts)
    if any(text.author for text in texts):
        authors = [text.author or text.words for text in texts]
        splits = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed).split(
            labels, labels, authors
        )
    else:
        splits = StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(labels, labels)
    return [([texts[i] for i in kept], [texts[i] for i in held]) for kept, held in splits]


def split_off(texts: Texts, name: str, seed: int) -> tuple[Texts, Texts]:
    """The rest, and the rows whose `split` column has this name, or else a fifth of all."""
    if named := [text for text in texts if text.split == name]:
        return [text for text in texts if text.split != name], named
    return folds(texts, seed)[0]
