import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift import Filter, SettingsError, StoreError
from hamsift.store.location import local_folder


def test_the_folder_follows_the_database_and_not_the_password():
    folder = local_folder("postgresql://ann:old@db.invalid/mail")
    assert folder.startswith(os.environ["XDG_DATA_HOME"])
    assert folder == local_folder("postgres://ann:new@db.invalid/mail?sslmode=require")
    assert folder == local_folder("PostgreSQL+psycopg://ann@db.invalid/mail?password=new")
    assert folder != local_folder("postgresql://ann@db.invalid/other")
    assert folder != local_folder("postgresql://ann@db.invalid:5433/mail")
    assert local_folder("postgresql://db.invalid/mail?node=/srv/my%20node") == "/srv/my node"


def test_the_folder_follows_libpqs_variables(monkeypatch):
    monkeypatch.setenv("PGDATABASE", "one")
    first = local_folder("postgresql://"), local_folder("postgresql:///named")
    monkeypatch.setenv("PGDATABASE", "two")
    assert local_folder("postgresql://") != first[0]
    assert local_folder("postgresql:///named") == first[1]


@pytest.mark.parametrize(
    "location",
    [
        "postgresql://ann:s3@cret@{host}/mail",
        "postgresql://ann:s3/cret@{host}/mail",
        "postgresql://ann:s3%cret@{host}/mail",
        "postgresql://ann:s3%ffcret@{host}/mail",
        "postgresql://ann:s3\0cret@{host}/mail",
        "postgresql://ann@{host}/mail?password=s3&cret",
        "postgresql:/ann:s3cret@{host}/mail",
        "mysql://ann:s3cret@{host}/mail",
        "host={host} password=s3cret",
    ],
)
def test_a_mistyped_address_is_refused_without_its_password(location, tmp_path, monkeypatch):
    pytest.importorskip("psycopg")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SettingsError) as refusal:
        Filter(location.format(host=str(tmp_path).replace("/", "%2F")))
    assert "cret" not in str(refusal.value)
    assert not os.listdir(tmp_path)


@given(st.text("ab:@/?&=%#", max_size=6))
def test_no_password_reaches_a_file_name(middle):
    try:
        folder = local_folder(f"postgresql://ann:QQ{middle}ZZ@db.invalid/mail")
    except SettingsError:
        return
    assert folder == local_folder("postgresql://ann@db.invalid/mail")


def test_a_password_shows_nowhere(postgres, hamsift, tmp_path):
    postgres.sql("CREATE ROLE ann LOGIN PASSWORD 's3@cret'")
    database = postgres.new_database("OWNER ann").rpartition("/")[2]
    url = postgres.url(database, "ann:s3%40cret")
    results = [
        hamsift("status", "--store", postgres.url(database, "ann:wrong%40cret"), status=1),
        hamsift("learn", "--store", url, "--spam", "--text", "cheap pills"),
        hamsift("status", "--store", postgres.url(database, "ann") + "?password=s3%40cret"),
    ]
    assert b"password authentication failed" in results[0].stderr
    assert b"1 spam" in results[2].stdout
    assert not [result for result in results if b"cret" in result.stdout + result.stderr]
    for path in tmp_path.rglob("*"):
        assert "cret" not in path.name
        assert path.is_dir() or b"cret" not in path.read_bytes()
    assert stat.S_IMODE(os.stat(local_folder(url)).st_mode) == 0o700


def test_only_learning_makes_a_store(url, postgres):
    with pytest.raises(StoreError, match="there is no store at postgresql://"):
        Filter(url, create=False)
    assert not os.path.exists(local_folder(url))
    postgres.sql("CREATE TABLE reports (theirs TEXT)", url)
    with Filter(url) as first, Filter(url) as second:
        assert (first.is_new, second.is_new) == (True, False)
        assert first.learn("cheap pills", "spam") == "learned"


def test_a_newer_format_is_refused(url, postgres):
    Filter(url).close()
    postgres.sql("UPDATE hamsift.head SET format = 99", url)
    with pytest.raises(StoreError, match="upgrade hamsift"):
        Filter(url)
