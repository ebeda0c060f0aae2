import pytest
from sqlalchemy import MetaData

from core.cpu import quota_cores
from core.database import open_database
from core.refusal import Refusal
from core.settings import Settings


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, None),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_a_containers_quota_is_rounded_up_to_cores(tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert quota_cores(tmp_path) == cores


def test_services_are_a_list_in_any_case(monkeypatch):
    monkeypatch.setenv("QUARTET_SERVICES", "Battery, phq9,battery")
    assert Settings().services == ("battery", "phq9")


def test_a_bad_setting_names_its_variable_and_the_choices(monkeypatch):
    monkeypatch.setenv("QUARTET_SERVICES", "batery")
    with pytest.raises(Refusal, match=r"QUARTET_SERVICES: .*battery"):
        Settings()


def test_secrets_come_from_files(tmp_path, monkeypatch):
    (tmp_path / "quartet_internal_secret").write_text("between-us\n")
    monkeypatch.setenv("QUARTET_SECRETS_DIR", str(tmp_path))
    assert Settings().read_internal_secret() == "between-us"


def test_tables_of_another_format_are_left_alone(home):
    open_database(Settings(), "notes", MetaData(), version=2).dispose()
    with pytest.raises(Refusal, match="format 2"):
        open_database(Settings(), "notes", MetaData(), version=1)
