"""The one table reader: delimited text, workbooks, JSON Lines, SPSS and SAS transport."""

from core.names import normalise
from core.tables.archives import unpacked
from core.tables.header import Expect
from core.tables.opening import open_table
from core.tables.table import Block, Row, Table

__all__ = ["Block", "Expect", "Row", "Table", "normalise", "open_table", "unpacked"]
