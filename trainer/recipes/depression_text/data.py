"""Labelled texts: read from users' files, without repeats, split by author."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from core.tables import normalise, open_table
from core.tables.table import Row, Table
from services.depression_text.columns import TEXT_COLUMNS, TextColumns
from services.depression_text.plain import plain

FOLDS = 5
LEAST_PER_CLASS = 10
_LABEL_COLUMNS = ("label", "is_depression", "depression", "depressed", "class", "target")
_SPELLINGS = {
    1: ("1", "true", "yes", "y", "signs", "depression", "depressed"),
    0: ("0", "false", "no", "n", "no_signs", "not depression", "not depressed", "non-depression",
        "non-depressed", "no depression", "control", "normal"),
}  # fmt: skip
_BINARY = {normalise(name): value for value, names in _SPELLINGS.items() for name in names}
_SPLITS = ("train", "validation", "test", "")


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    words: str
    label: int
    self_harm: int | None = None
    source: str = ""
    author: str = ""
    split: str = ""
    soft_label: float | None = None


Texts = list[Text]


def labels_of(texts: Sequence[Text]) -> NDArray[np.int64]:
    return np.array([text.label for text in texts], np.int64)


def _binary(table: Table, row: Row, column: int, remedy: str = "") -> int:
    cell = table.text(row, column)
    # A number is compared as one: folding its punctuation would turn -1 and 0.1 into 1.
    is_word = cell[:1].isalpha()
    value = _BINARY.get(normalise(cell)) if is_word else table.number(row, column)
    if value not in (0, 1):
        raise table.problem(row, column, f"is not 1 or 0, yes or no{remedy}")
    return int(value)


def _label(table: Table, row: Row, column: int, positive: Sequence[str]) -> int:
    if not (cell := table.text(row, column)):
        raise table.problem(row, column, "is empty")
    if positive:
        return int(cell.casefold() in [name.casefold() for name in positive])
    return _binary(table, row, column, ". Or list the labels that mean signs in `positive_labels`")


def _read_file(path: Path, positive: Sequence[str]) -> Iterator[Text]:
    with open_table(path, expect=(*TEXT_COLUMNS, *_LABEL_COLUMNS)) as table:
        text_columns, label = TextColumns(table), table.require(*_LABEL_COLUMNS)
        self_harm, source, split = map(table.find, ("self_harm", "source", "split"))
        soft_label = table.find("soft_label")
        author = table.find("author", "user", "user_id", "username", "person", "participant")
        for row in table:
            text = text_columns.read(row)
            if not (words := plain(text)):
                continue
            part = table.text(row, split).lower()
            if split is not None and part not in _SPLITS:
                raise table.problem(row, split, "is not train, validation or test")
            target = table.number(row, soft_label)
            if soft_label is not None and target is not None and not 0 <= target <= 1:
                raise table.problem(row, soft_label, "is not between 0 and 1")
            states_harm = self_harm is not None and table.text(row, self_harm)
            yield Text(
                text,
                words,
                _label(table, row, label, positive),
                _binary(table, row, self_harm) if self_harm is not None and states_harm else None,
                table.text(row, source),
                table.text(row, author),
                part,
                target,
            )


def read_texts(files: Sequence[Path], positive_labels: Sequence[str] = ()) -> Texts:
    """A repeat would be scored on itself, so it is kept once, or not at all if labels differ."""
    first: dict[str, Text] = {}
    disputed = set()
    for path in files:
        for text in _read_file(path, positive_labels):
            if first.setdefault(text.words, text).label != text.label:
                disputed.add(text.words)
    texts = [text for words, text in first.items() if words not in disputed]
    _require_both_classes(texts, LEAST_PER_CLASS, "The data")
    if len({text.author or text.words for text in texts}) < 2 * FOLDS:
        detail = f"The data needs texts by {2 * FOLDS} authors or more, to test on unseen ones."
        raise Problem(422, "too_little_data", detail, "/file")
    for part in split_off(texts, "test", 0):
        _require_both_classes(part, 2, "Each side of the split")
    return texts


def _require_both_classes(texts: Texts, least: int, subject: str) -> None:
    counts = Counter(text.label for text in texts)
    if min(counts[0], counts[1]) < least:
        detail = (
            f"{subject} needs {least} different texts or more in each class. "
            f"It has {counts[1]} with signs and {counts[0]} without."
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
