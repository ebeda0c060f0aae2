from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import Column, Integer, MetaData, Table
from sqlalchemy.exc import SQLAlchemyError

from core.database import open_database
from core.refusal import Refusal
from core.settings import Settings
from core.storage import Storage
from tests.support.postgres import PASSWORD, postgres_server


@pytest.fixture(scope="module")
def server():
    with postgres_server() as server:
        yield server


def opened(url, name="part"):
    tables = MetaData()
    Table(name, tables, Column("id", Integer, primary_key=True))
    return open_database(Settings(database_url=url), name, tables)


def is_encrypted(engine):
    with engine.connect() as connection:
        query = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
        return connection.exec_driver_sql(query).scalar()


def test_processes_that_start_together_share_an_empty_database(server):
    with ThreadPoolExecutor(6) as threads:
        engines = list(threads.map(lambda name: opened(server.url, name), "aabbcc"))
    with engines[0].connect() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM stored_formats").scalar() == 3


def test_the_url_is_taken_as_hosts_give_it(server):
    by_name = server.url.replace("127.0.0.1", "localhost")
    authority = f"sslrootcert={server.certificate}"
    assert is_encrypted(opened(server.url.replace("postgresql:", "postgres:")))
    assert is_encrypted(opened(f"{server.url}?sslmode=require"))
    assert is_encrypted(opened(f"{server.url}?sslmode=verify-ca&{authority}"))
    assert is_encrypted(opened(f"{by_name}?sslmode=verify-full&{authority}"))
    assert not is_encrypted(opened(f"{server.url}?sslmode=disable"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("/postgres", "/postgres?sslmode=verify-ca", "certificate verify failed"),
        ("/postgres", "/postgres?sslmode=verify-full&sslrootcert={certificate}", "mismatch"),
        ("/postgres", "/postgres?sslmode=require&sslrootcert=missing", "no file of certificates"),
        ("/postgres", "/postgres?sslmode=yes", "sslmode must be one of"),
        ("/postgres", "/postgres?pool=1", "leave out pool"),
        ("/postgres", "/other", 'database "other" does not exist'),
        ("@", "x@", "password authentication failed"),
        ("postgresql://", "", "write it like postgresql://USER"),
        ("postgresql:", "postgresql+psycopg2:", "psycopg2, which is not installed"),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(server, old, new, cause):
    with pytest.raises(Refusal, match=cause) as refused:
        opened(server.url.replace(old, new.format(certificate=server.certificate)))
    assert PASSWORD not in str(refused.value)


def test_a_killed_server_gives_a_database_error_and_then_answers_again(server):
    idle, used = opened(server.url), opened(server.url)
    server.kill()
    with pytest.raises(SQLAlchemyError):
        is_encrypted(used)
    with pytest.raises(Refusal, match="no connection"):
        opened(server.url)
    server.start()
    assert is_encrypted(idle) and is_encrypted(used)


def test_a_store_of_an_unknown_kind_is_explained(tmp_path):
    with pytest.raises(Refusal, match="s3://BUCKET/PREFIX"):
        Storage("s4://bucket", tmp_path)
