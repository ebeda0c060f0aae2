"""`/v1/{service}/inspect`: a table's sheets and columns, so that a form can offer them."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Annotated

from fastapi import FastAPI, File, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from core.batch.form import Encoding
from core.batch.sources import list_sources
from core.errors import Problem
from core.schemas import Notice, Reply
from core.tables import Expect, Table, open_table
from core.threads import Threads
from core.web.docs import sample_link

# For each field or role, the columns that would be read if the caller named none.
Suggest = Callable[[Table], Mapping[str, int | None]]


class OutlineForm(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    file: UploadFile = Field(description="A table. Of a zip, the first file is read.")
    sheet: str | None = Field(
        default=None, max_length=200, description="A workbook's sheet, if not the best fit."
    )
    encoding: Encoding | None = Field(default=None, description="Such as `windows-1251`.")


class OutlineSource(BaseModel):
    file: str
    sheet: str | None


class OutlineColumn(BaseModel):
    name: str
    description: str = Field(description="Its question or label, if the file has one.")


class OutlineReply(Reply):
    source: OutlineSource
    sheets: list[str]
    columns: list[OutlineColumn]
    suggested: dict[str, list[str]] = Field(description="The columns that are read by default.")


def add_inspect_route(
    app: FastAPI, path: str, *, expect: Expect, suggest: Suggest, sample: str, tag: str = ""
) -> None:
    """`expect` must be the batch's own, so that both choose the same sheet and header."""
    pool = Threads("inspections", threads=2, spare_threads=2, capacity=64)

    @app.post(
        path,
        summary="List a file's sheets and columns",
        description=f"With the columns that would be read by default. {sample_link(sample)}",
        operation_id=path.removeprefix("/v1/").replace("/", "_").replace("-", "_"),
        tags=[tag] if tag else None,
    )
    async def inspect(form: Annotated[OutlineForm, File()]) -> OutlineReply:
        return await pool.run(_outline, form, expect, suggest)


def _outline(form: OutlineForm, expect: Expect, suggest: Suggest) -> OutlineReply:
    with ExitStack() as stack:
        source = list_sources([form.file], stack)[0]
        table = stack.enter_context(
            open_table(source.open(stack), expect=expect, sheet=form.sheet, encoding=form.encoding)
        )
        warnings = list(table.notices)
        try:
            places = suggest(table)
        except Problem as problem:  # Such as two columns that fit: the caller can now choose.
            places = {}
            warnings.append(Notice(code=problem.code, message=problem.detail))
        named = zip(table.columns, table.descriptions, strict=True)
        return OutlineReply(
            source=OutlineSource(file=source.name, sheet=table.sheet),
            sheets=list(table.sheets),
            columns=[OutlineColumn(name=name, description=text) for name, text in named],
            suggested={
                field: [] if at is None else [table.columns[at]] for field, at in places.items()
            },
            warnings=warnings,
        )
