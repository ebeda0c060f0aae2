"""Reads articles with their reference summaries: any table, IndoSum and Liputan6."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from core.errors import Problem
from core.schemas import Notice
from core.tables import Row, Table, open_table

TEXT_COLUMNS = ("text", "article", "document", "content", "body", "teks", "artikel", "isi")
TOKENISED_COLUMNS = ("paragraphs", "clean_article")  # IndoSum's and Liputan6's.
SUMMARY_COLUMNS = ("summary", "clean_summary", "highlights", "reference", "abstract", "ringkasan")
TITLE_COLUMNS = ("title", "headline", "judul")
COLUMNS = (*TEXT_COLUMNS, *TOKENISED_COLUMNS, *SUMMARY_COLUMNS, *TITLE_COLUMNS)

_LOOSE_SPACE = re.compile(r" (?=[.,;:!?%)\]])|(?<=[(\[]) ")
_LOOSE_QUOTATION = re.compile(r'" ([^"]*) "')


@dataclass(frozen=True)
class Article:
    text: str
    summary: str
    title: str | None = None
    extract: str | None = None
    """The sentences that the data set marks as the summary's, if it does."""
    id: str | None = None
    genre: str | None = None


def read_articles(
    paths: Iterable[Path], limit: int | None = None, notices: list[Notice] | None = None
) -> list[Article]:
    """A folder stands for the JSON files in it, as Liputan6 keeps one for each article."""
    articles: list[Article] = []
    for path in paths:
        for file in sorted(path.rglob("*.json*")) if path.is_dir() else [path]:
            try:
                articles += read_file(file, limit and limit - len(articles), notices)
            except Problem as problem:
                detail = f"{file.name}: {problem.detail}"
                raise Problem(problem.status, problem.code, detail, "/file") from None
            if len(articles) == limit:
                return articles
    if not articles:
        raise Problem(422, "empty_file", "The folder holds no JSON file.", "/file")
    return articles


def read_file(
    source: Path | BinaryIO, limit: int | None = None, notices: list[Notice] | None = None
) -> list[Article]:
    """What was assumed about the file is added to `notices`."""
    with open_table(source, expect=COLUMNS) as table:
        articles = list(islice(_articles(table), limit))
        if notices is not None:
            notices += [notice for notice in table.notices if notice not in notices]
    if not articles:
        raise Problem(422, "empty_file", "The file holds no article.", "/file")
    return articles


def text_reader(table: Table, name: str | None = None) -> Callable[[Row], str]:
    """What gives a row's text. A text cell is returned untouched, so that offsets hold for it."""
    if name is not None:
        if (named := table.find(name)) is None:
            raise Problem(422, "missing_column", "The file has no such column.", "/text_column")
        return lambda row: row.cells[named]
    tokenised = table.find(*TOKENISED_COLUMNS)
    if tokenised is None or table.find(*TEXT_COLUMNS) is not None:
        column = table.require(*TEXT_COLUMNS)
        return lambda row: row.cells[column]
    return lambda row: "\n\n".join(map(_prose, _paragraphs(table, row, tokenised)))


def _articles(table: Table) -> Iterator[Article]:
    text_of = text_reader(table)
    summary_column = table.require(*SUMMARY_COLUMNS)
    title, name = table.find(*TITLE_COLUMNS), table.find("id")
    genre = table.find("genre")
    sentences = table.find("sentences", *TOKENISED_COLUMNS)
    labels = table.find("extractive", "extractive_summary", "gold_labels")
    for row in table:
        text, summary = text_of(row), table.text(row, summary_column)
        if re.match(r'\[\s*["[]', summary) and summary.endswith("]"):
            summary = _prose(chain(*_paragraphs(table, row, summary_column)))
        if not any(map(str.isalnum, text)):
            raise Problem(422, "invalid_row", f"Row {row.number} has no text.", "/file")
        if not any(map(str.isalnum, summary)):
            raise table.problem(row, summary_column, "is empty")
        extract = None
        if sentences is not None and labels is not None and table.text(row, labels):
            extract = _extract(table, row, sentences, labels)
        heading, key, kind = (table.text(row, one) or None for one in (title, name, genre))
        yield Article(text, summary, heading, extract, key, kind)


def _extract(table: Table, row: Row, sentence_column: int, label_column: int) -> str | None:
    sentences = list(chain(*_paragraphs(table, row, sentence_column)))
    labels = table.json(row, label_column)
    if _is_list_of(labels, list):
        labels = list(chain(*labels))
    if _is_list_of(labels, bool) and len(labels) == len(sentences):
        labels = [index for index, chosen in enumerate(labels) if chosen]
    if not _is_list_of(labels, int) or not all(0 <= index < len(sentences) for index in labels):
        raise table.problem(row, label_column, "does not fit the article's sentences")
    return " ".join(sentences[index] for index in labels) or None


def _paragraphs(table: Table, row: Row, column: int) -> list[list[str]]:
    """Sentences by paragraph, from a list of sentences, of token lists, or of lists of those."""
    value = table.json(row, column)
    if _is_list_of(value, str):
        return [value]
    if _is_list_of(value, list):
        paragraphs = value if _is_list_of(list(chain(*value)), list) else [value]
        if all(_is_list_of(sentence, str) for sentence in chain(*paragraphs)):
            return [[_join(sentence) for sentence in paragraph] for paragraph in paragraphs]
    raise table.problem(row, column, "is not a list of sentences")


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and all(type(item) is kind for item in value)


def _join(tokens: list[str]) -> str:
    """Undo tokenisation, so that training sees text as people send it."""
    return _LOOSE_SPACE.sub("", " ".join(tokens))


def _prose(sentences: Iterable[str]) -> str:
    return _LOOSE_QUOTATION.sub(r'"\1"', " ".join(sentences))
