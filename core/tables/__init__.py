"""The one table reader: delimited text, workbooks, JSON Lines, SPSS and SAS transport."""

from core.tables.header import Expect
from core.tables.names import normalise
from core.tables.opening import open_table
from core.tables.table import Row, Table

__all__ = ["Expect", "Row", "Table", "normalise", "open_table"]
