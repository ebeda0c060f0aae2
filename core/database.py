"""The database for keys, jobs and trials: SQLite by default, or any SQLAlchemy URL."""

import contextlib
import sqlite3
from functools import partial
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
    make_url,
    select,
)
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from core import postgres
from core.disk import DiskFull
from core.errors import Problem
from core.refusal import Refusal
from core.settings import Settings

# Processes that start together race to create the table of formats, and then their own.
_RACES = 2

_FORMATS = Table(
    "stored_formats",
    MetaData(),
    Column("name", String(64), primary_key=True),
    Column("version", Integer, nullable=False),
)


class DatabaseFault(Problem, SQLAlchemyError):
    """A damaged file or a full disk, with its remedy."""

    code: str  # Both bases have one.


def open_database(settings: Settings, name: str, tables: MetaData, version: int = 1) -> Engine:
    """Connect, and create the `tables` of the part called `name` at its format `version`."""
    url = settings.database_url or f"sqlite:///{settings.make_home() / f'{name}.db'}"
    engine = _connect(url)
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
        file = (
            "QUARTET_DATABASE_URL's file" if settings.database_url else f"$QUARTET_HOME/{name}.db"
        )
        event.listen(engine, "handle_error", partial(_explain_sqlite_error, file))
        with engine.connect() as connection:
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise _damaged(file)
    for _ in range(_RACES):
        with contextlib.suppress(DBAPIError):
            _create_tables(engine, name, tables, version)
            break
    if (stored := _create_tables(engine, name, tables, version)) != version:
        raise Refusal(
            f"The {name} tables have format {stored}, and this release reads format {version}."
        )
    return engine


def erase_deleted(engine: Engine) -> None:
    """SQLite keeps deleted rows in its file and its write-ahead log until both are rewritten."""
    if engine.dialect.name == "sqlite":
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _connect(given: str) -> Engine:
    """No message repeats the URL, which holds a password."""
    try:
        url, arguments = make_url(given), dict[str, Any]()
        if url.drivername in postgres.SCHEMES:
            url, arguments = postgres.for_pg8000(url)
        engine = create_engine(
            url, connect_args=arguments, pool_pre_ping=True, hide_parameters=True
        )
    except (ArgumentError, ValueError):
        form = "postgresql://USER:PASSWORD@HOST:5432/DATABASE"
        raise Refusal(f"QUARTET_DATABASE_URL: write it like {form}.") from None
    except ModuleNotFoundError as error:
        raise Refusal(
            f"QUARTET_DATABASE_URL names the driver {error.name}, which is not installed. "
            "Install it, or start the URL with postgresql:// to use Quartet's own."
        ) from None
    if engine.dialect.name != "sqlite":
        try:
            engine.connect().close()
        except (DBAPIError, OSError) as error:
            cause = postgres.cause_of(getattr(error, "orig", error))
            raise Refusal(f"QUARTET_DATABASE_URL: no connection. {cause}") from None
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
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _explain_sqlite_error(file: str, context: ExceptionContext) -> None:
    code = getattr(context.original_exception, "sqlite_errorcode", 0)
    if code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        raise _damaged(file)
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE):
        full = DiskFull.writing(file)
        raise DatabaseFault(full.status, full.code, full.detail)
    if code & 0xFF in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY):
        detail = f"{file} cannot be read or written. Check its permissions, and its disk's space."
        raise DatabaseFault(503, "database_unavailable", detail)


def _damaged(file: str) -> DatabaseFault:
    detail = (
        f"{file} is damaged. Stop Quartet and restore it from a backup, or move it away with its "
        "-wal and -shm files to start with an empty one."
    )
    return DatabaseFault(503, "database_damaged", detail)
