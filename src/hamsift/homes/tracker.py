"""What earlier runs have read and taught. It holds hashes, and no name or text."""

import contextlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Literal, NamedTuple

from hamsift.errors import StoreError
from hamsift.system.notebook import notebook
from hamsift.verdict import Label

# A lesson is "presumed" from where mail was found, and "unchecked" until it has been held against
# the rest. It is "settled" if a person's act is behind it, or if it was set aside.
type Stage = Literal["unchecked", "presumed", "settled"]

_SCHEMA = """
CREATE TABLE IF NOT EXISTS copies (
    folder INTEGER, name INTEGER, PRIMARY KEY (folder, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS lessons (
    key INTEGER PRIMARY KEY, label TEXT, stage TEXT, is_stored INTEGER);
CREATE TEMPORARY TABLE sources (key INTEGER PRIMARY KEY, source BLOB);
"""


class Lesson(NamedTuple):
    label: Label
    stage: Stage
    is_stored: bool = False  # noted first and stored after, so a killed run can finish it


def fingerprint(*parts: object) -> int:
    return int.from_bytes(blake2b(ascii(parts).encode(), digest_size=8).digest(), signed=True)


@contextlib.contextmanager
def open_tracker(folder: str, *, dry_run: bool) -> Iterator[HomesTracker]:
    busy = StoreError("another `hamsift learn --mailboxes` is at work on this store")
    with notebook(os.path.join(folder, "mailboxes"), busy, dry_run=dry_run) as database:
        yield HomesTracker(database)


class HomesTracker:
    """Changes last once `save` is called."""

    def __init__(self, database: sqlite3.Connection) -> None:
        database.executescript(_SCHEMA)
        self._sql = database.execute
        self._sql_many = database.executemany
        self.save = database.commit

    def names_in(self, folder: int) -> set[int]:
        return {name for (name,) in self._sql("SELECT name FROM copies WHERE folder = ?", [folder])}

    def note_read(self, places: Iterable[tuple[int, int]]) -> None:
        self._sql_many("INSERT OR IGNORE INTO copies VALUES (?, ?)", places)

    def note_gone(self, folder: int, names: Iterable[int]) -> None:
        sql = "DELETE FROM copies WHERE folder = ? AND name = ?"
        self._sql_many(sql, [(folder, name) for name in names])

    def lesson(self, key: int) -> Lesson | None:
        row = self._sql("SELECT label, stage, is_stored FROM lessons WHERE key = ?", [key])
        return next(map(Lesson._make, row), None)

    def note_lesson(self, key: int, lesson: Lesson, source: str = "") -> None:
        self._sql("REPLACE INTO lessons VALUES (?, ?, ?, ?)", [key, *lesson])
        if source:
            self._sql("REPLACE INTO sources VALUES (?, ?)", [key, os.fsencode(source)])

    def source(self, key: int) -> str:
        """Known only for this run's lessons."""
        row = self._sql("SELECT source FROM sources WHERE key = ?", [key]).fetchone()
        return os.fsdecode(row[0]) if row else ""

    def note_stored(self, key: int, label: Label) -> None:
        self._sql("UPDATE lessons SET is_stored = 1 WHERE key = ? AND label = ?", [key, label])

    def has_unchecked(self) -> bool:
        return bool(self._sql("SELECT 1 FROM lessons WHERE stage = 'unchecked'").fetchone())

    def note_checked(self) -> None:
        self._sql("UPDATE lessons SET stage = 'presumed' WHERE stage = 'unchecked'")
