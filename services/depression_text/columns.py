"""Which columns of a user's table hold the post."""

from core.tables.table import Row, Table

TEXT_COLUMNS = ("text", "post", "body", "selftext", "clean_text", "content", "message", "comment",
                "tweet", "statement", "response")  # fmt: skip


class TextColumns:
    """A title is read with its post: it often holds the plainest statement, or the only one."""

    def __init__(self, table: Table, chosen: str | None = None) -> None:
        self._table = table
        self.text = table.require(chosen) if chosen else table.require(*TEXT_COLUMNS)
        self._title = None if chosen else table.find("title")

    def read(self, row: Row) -> str:
        title = self._table.text(row, self._title)
        return f"{title}\n\n{row.cells[self.text]}" if title else row.cells[self.text]
