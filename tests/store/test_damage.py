"""Models are caches: whatever happens to their files, the ledger brings them back."""

import contextlib
import os
import shutil
import sqlite3
import stat
from pathlib import Path

import pytest

from hamsift import Filter, NotReady, StoreError
from hamsift.errors import DamagedReport
from hamsift.store import model
from hamsift.store.state import read_state, write_state
from tests.store.stores import LESSONS, MAIL, eventually, scores, texts, words


def overwrite_start(path):
    with path.open("r+b") as file:
        file.write(b"\xa5" * 4096)


DAMAGE = {
    "deleted": Path.unlink,
    "emptied": lambda path: os.truncate(path, 0),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
}


def model_files(spam_filter):
    folder = Path(spam_filter.folder, spam_filter.engine)
    return sorted(p for p in folder.rglob("*") if p.is_file() and p.suffix != ".lock")


def sql(statement):
    path = f"{os.environ['HAMSIFT_STORE']}/ledger.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_each_damaged_file_is_rebuilt(taught):
    taught.rebuild()
    expected = scores(taught)
    names = [path.name for path in model_files(taught)]
    assert len(names) >= 3
    for number, (name, damage) in enumerate((n, d) for n in names for d in DAMAGE.values()):
        (path,) = [path for path in model_files(taught) if path.name == name]
        damage(path)
        with Filter(engine=taught.engine) as fresh:  # in turn, a new process or an old one sees it
            for spam_filter in (fresh, taught) if number % 2 else (taught, fresh):
                assert scores(spam_filter) == expected, (name, damage)
    for path in model_files(taught):
        overwrite_start(path)
    assert scores(taught) == expected
    shutil.rmtree(f"{taught.folder}/{taught.engine}")
    assert taught.learn(*LESSONS[0]) == "known"
    assert scores(taught) == expected


def test_damage_that_shows_only_in_a_verdict_is_mended():
    with Filter(durable=False) as spam_filter:
        spam_filter.learn_many(LESSONS)
        spam_filter.rebuild()
        expected = scores(spam_filter)
        (path,) = [path for path in model_files(spam_filter) if path.name == "lessons"]
        with path.open("r+b") as file:
            file.seek(4096)
            file.write(b"\xa5" * (path.stat().st_size - 4096))
        assert scores(spam_filter) == expected


def test_a_model_that_was_not_on_disk_at_a_restart_is_rebuilt(monkeypatch):
    with Filter() as spam_filter:
        spam_filter.learn_many(LESSONS)
        path = f"{spam_filter.folder}/online/state"
        state = read_state(path)
        write_state(path, state._replace(boot=state.boot ^ 2))
        spam_filter.classify(MAIL)
        assert read_state(path).generation != state.generation
        spam_filter.learn(MAIL, "ham")
        monkeypatch.setattr(model, "_BRIEF_SECONDS", 1000)
    assert read_state(path).boot
    os.utime(path, (0, 0))
    with Filter() as later:
        later.classify(MAIL)
    assert not read_state(path).boot


def test_who_cannot_wait_has_the_model_rebuilt_in_the_background(store):
    def is_ready():
        with contextlib.suppress(NotReady):
            return scores(hurried) == expected

    with Filter(store, "graham") as spam_filter:
        spam_filter.learn_many([*LESSONS, *((words(n, 3), "ham") for n in range(model.QUICK))])
        expected = scores(spam_filter)
    shutil.rmtree(f"{spam_filter.folder}/graham")
    with Filter(store, "graham", wait=False) as hurried:
        with pytest.raises(NotReady):
            hurried.classify(MAIL)
        eventually(is_ready)


def test_a_ledger_from_a_backup_is_followed(tmp_path):
    ledger = tmp_path / "store/ledger.sqlite"
    with Filter(engine="graham") as spam_filter:
        spam_filter.learn_many(LESSONS)
    backup = ledger.read_bytes()
    with Filter(engine="graham") as spam_filter:
        spam_filter.learn(MAIL, "spam")
    ledger.write_bytes(backup)
    with Filter(engine="graham") as spam_filter:
        spam_filter.learn_many([("one", "ham"), ("two", "ham")])
        followed = scores(spam_filter)
        spam_filter.rebuild()
        assert followed == scores(spam_filter)


def test_a_new_ledger_owes_nothing_to_a_deleted_one(tmp_path):
    with Filter(tmp_path / "old", "graham") as spam_filter:
        spam_filter.learn_many(LESSONS)
        shutil.copytree(tmp_path / "old", tmp_path / "new")
    (tmp_path / "new/ledger.sqlite").unlink()
    with Filter(tmp_path / "new", "graham") as spam_filter:
        spam_filter.learn("one", "ham")
        assert (texts(spam_filter), spam_filter.describe()["documents"]) == (["one"], 1)


def test_one_damaged_report_costs_no_other(hamsift, tmp_path):
    with Filter() as spam_filter:
        spam_filter.learn_many(LESSONS)
    sql("UPDATE documents SET packed = substr(packed, 1, 50) WHERE position = 3")
    with Filter() as spam_filter, pytest.raises(DamagedReport, match="export"):
        spam_filter.rebuild()
    assert b"left out: 1" in hamsift("export", tmp_path / "saved.jsonl", status=1).stderr
    assert len((tmp_path / "saved.jsonl").read_bytes().splitlines()) == len(LESSONS) - 1


def test_a_newer_format_is_refused_by_name_and_left_alone(tmp_path):
    Filter().close()
    sql("UPDATE head SET format = 7")
    sql("ALTER TABLE head RENAME COLUMN id TO something_else")
    before = (tmp_path / "store/ledger.sqlite").read_bytes()
    with pytest.raises(StoreError, match=r"has format 7.*upgrade"):
        Filter()
    assert (tmp_path / "store/ledger.sqlite").read_bytes() == before


def test_a_store_is_private_whatever_the_umask(store, engine):
    umask = os.umask(0)
    try:
        with Filter(store, engine) as spam_filter:
            spam_filter.learn_many(LESSONS)
            paths = [Path(spam_filter.folder), *Path(spam_filter.folder).rglob("*")]
            assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}
    finally:
        os.umask(umask)
