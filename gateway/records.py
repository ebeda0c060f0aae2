"""The gateway's stored format. Times are seconds since the epoch."""

from sqlalchemy import JSON, Column, Double, Engine, Integer, MetaData, String, Table

from core.database import open_database
from core.settings import Settings

FORMAT_VERSION = 1

_TABLES = MetaData()

KEYS = Table(
    "api_keys",
    _TABLES,
    Column("id", String(32), primary_key=True),
    Column("sha256", String(64), nullable=False, unique=True),
    Column("name", String(100), nullable=False),
    Column("scopes", JSON, nullable=False),
    Column("rate_limit_per_minute", Integer),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double),
    Column("revoked_at", Double),
)

AUDIT = Table(
    "audit_log",
    _TABLES,
    Column("id", Integer, primary_key=True),
    Column("time", Double, nullable=False),
    Column("actor", String(32), nullable=False),
    Column("action", String(32), nullable=False),
    Column("detail", JSON, nullable=False),
)


def open_records(settings: Settings) -> Engine:
    return open_database(settings, "gateway", _TABLES, FORMAT_VERSION)
