"""A file of posts, one a row."""

from collections.abc import Callable, Generator

from pydantic import Field

from core.batch import BatchForm, Item, Upload
from core.tables import Row, Table
from services.depression_text.columns import TEXT_COLUMNS, TextColumns
from services.depression_text.schemas import MAX_TEXT_CHARACTERS, CrisisVersion
from services.depression_text.triage import Question

_IDS = ("post_id", "text_id", "comment_id")


class PostsForm(BatchForm):
    text_column: str | None = Field(
        default=None,
        max_length=500,
        description="By default `text`, `post`, `body` or the like, after any `title` column.",
    )
    explain: bool = Field(
        default=False, description="Also give the sentences behind each score, as offsets."
    )
    return_text: bool = Field(
        default=False, description="Add `text_read` to `kept`: the text that the offsets refer to."
    )
    crisis_model_version: CrisisVersion = None


def suggest(table: Table) -> dict[str, int | None]:
    return {"text_column": table.find(*TEXT_COLUMNS), "id_column": table.find("id", *_IDS)}


def read(upload: Upload[PostsForm]) -> Generator[Item[Question], None, None]:
    form = upload.form

    def bind(table: Table) -> Callable[[Row], Question]:
        columns = TextColumns(table, form.text_column)

        def convert(row: Row) -> Question:
            text = columns.read(row)
            if len(text) > MAX_TEXT_CHARACTERS:
                raise table.problem(
                    row, columns.text, f"is over {MAX_TEXT_CHARACTERS:,} characters"
                )
            return Question(text, form.explain)

        return convert

    expect = [form.text_column] if form.text_column else TEXT_COLUMNS
    for item in upload.rows(bind, expect=expect, ids=_IDS):
        if form.return_text and isinstance(item.input, Question):
            item = item._replace(kept={**(item.kept or {}), "text_read": item.input.text})
        yield item
