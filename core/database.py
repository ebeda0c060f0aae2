"""The database for keys, jobs and trials: SQLite by default, or any SQLAlchemy URL."""

import sqlite3
from typing import Any

from sqlalchemy import (
    Column,
    Engine,
    Integer,
    MetaData,
    String,
    Table,
    create_engine,
    event,
    insert,
    select,
)
from sqlalchemy.exc import DBAPIError

from core.refusal import Refusal
from core.settings import Settings

_FORMATS = Table(
    "stored_formats",
    MetaData(),
    Column("name", String(64), primary_key=True),
    Column("version", Integer, nullable=False),
)


def open_database(settings: Settings, name: str, tables: MetaData, version: int = 1) -> Engine:
    """Connect, and create the `tables` of the part called `name` at its format `version`."""
    url = settings.database_url or f"sqlite:///{settings.make_home() / f'{name}.db'}"
    engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
    try:
        stored = _create_tables(engine, name, tables, version)
    except DBAPIError:  # Another process was creating them at the same moment.
        stored = _create_tables(engine, name, tables, version)
    if stored != version:
        raise Refusal(
            f"The {name} tables have format {stored}, and this release reads format {version}."
        )
    return engine


def _create_tables(engine: Engine, name: str, tables: MetaData, version: int) -> int:
    with engine.begin() as connection:
        _FORMATS.create(connection, checkfirst=True)
        stored = connection.scalar(select(_FORMATS.c.version).where(_FORMATS.c.name == name))
        if stored is None:
            # First, as this takes the write lock that keeps a second process out.
            connection.execute(insert(_FORMATS).values(name=name, version=version))
        if stored in (None, version):
            tables.create_all(connection)
        return int(stored or version)


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
