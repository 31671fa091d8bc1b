"""What the agent remembers of a mailbox: where it has seen each message, and never its text."""

import contextlib
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Literal, NamedTuple

from hamsift.imap import waiting
from hamsift.imap.account import ImapError, ImapSettings
from hamsift.imap.folders import Role
from hamsift.imap.mailbox import Status
from hamsift.system.notebook import notebook

# What is still to be done with a copy (the first three), or what was done. A lesson is "presumed"
# from where mail was found, and "unchecked" until `check_presumed` has followed it, which may
# take it back as "doubted".
type Stage = Literal[
    "unjudged", "moving", "left", "moved", "rescued", "unchecked", "presumed", "doubted", "settled"
]
PRESUMED_STAGES = ("unchecked", "presumed")

_DAY = 86_400
_PAGE = 500
_HISTORY = 20  # sightings; a flood of one message must not make each copy slower than the last
_PENDING = "stage IN ('unjudged', 'moving', 'left')"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS first_run (started REAL NOT NULL, finished INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS folders (
    name TEXT PRIMARY KEY, validity INTEGER, next_uid INTEGER, found_below INTEGER);
CREATE TABLE IF NOT EXISTS sightings (
    number INTEGER PRIMARY KEY, identity BLOB, checksum INTEGER, arrived REAL, role TEXT,
    folder TEXT, validity INTEGER, uid INTEGER, stage TEXT, read_since REAL);
CREATE INDEX IF NOT EXISTS by_identity ON sightings (identity);
CREATE INDEX IF NOT EXISTS pending ON sightings (stage, validity, uid) WHERE {_PENDING};
CREATE INDEX IF NOT EXISTS unchecked ON sightings (role) WHERE stage = 'unchecked';
CREATE TABLE IF NOT EXISTS downloads (day_started REAL NOT NULL, bytes INTEGER NOT NULL);
{waiting.SCHEMA}
"""


class Sighting(NamedTuple):
    """One copy of a message in one place."""

    identity: bytes
    checksum: int
    arrived: float
    role: Role
    folder: str
    validity: int
    uid: int
    stage: Stage = "settled"
    read_since: float | None = None


class Cursor(NamedTuple):
    """How far a folder has been listed."""

    validity: int
    next_uid: int
    found_below: int  # lower UIDs were there already when we met the folder, or its new numbers


_COLUMNS = ", ".join(Sighting._fields)


@contextlib.contextmanager
def open_tracker(folder: str, account: ImapSettings, *, dry_run: bool) -> Iterator[MailboxTracker]:
    whose = f"{account.login}@{account.host}".lower().encode(errors="replace")
    path = os.path.join(folder, f"imap-{blake2b(whose, digest_size=8).hexdigest()}")
    busy = ImapError(f"another `hamsift imap` is at work for {account.login}")
    with notebook(path, busy, dry_run=dry_run) as database:
        yield MailboxTracker(database)


class MailboxTracker:
    """Changes last once `save` is called."""

    def __init__(self, database: sqlite3.Connection) -> None:
        database.executescript(_SCHEMA)
        self._sql = database.execute
        self._sql_many = database.executemany
        self.waiting = waiting.Waiting(database)
        self.save = database.commit
        self.drop_unsaved = database.rollback

    def first_run(self) -> tuple[float, bool]:
        """When it began, and whether it has learned enough to judge by."""
        if row := self._sql("SELECT * FROM first_run").fetchone():
            return row[0], bool(row[1])
        self._sql("INSERT INTO first_run VALUES (?, 0)", [time.time()])
        return self.first_run()

    def finish_first_run(self) -> None:
        self._sql("UPDATE first_run SET finished = 1")

    def downloaded_today(self) -> int:
        self._sql("DELETE FROM downloads WHERE abs(? - day_started) >= ?", [time.time(), _DAY])
        return int(self._sql("SELECT total(bytes) FROM downloads").fetchone()[0])

    def note_download(self, size: int) -> None:
        if not self._sql("UPDATE downloads SET bytes = bytes + ?", [size]).rowcount:
            self._sql("INSERT INTO downloads VALUES (?, ?)", [time.time(), size])

    # Folders

    def has_met(self, folder: str) -> bool:
        return bool(self._sql("SELECT 1 FROM folders WHERE name = ?", [folder]).fetchone())

    def cursor(self, folder: str, status: Status) -> Cursor | None:
        """None if the folder is new to us, or its UIDs have changed their meaning."""
        sql = "SELECT validity, next_uid, found_below FROM folders WHERE name = ? AND validity = ?"
        row = self._sql(sql, [folder, status.validity]).fetchone()
        has_fallen = row and status.is_stated and status.next_uid < row[1]
        return Cursor._make(row) if row and not has_fallen else None

    def set_cursor(self, folder: str, cursor: Cursor) -> None:
        self._sql("REPLACE INTO folders VALUES (?, ?, ?, ?)", [folder, *cursor])

    def note_renumbered(self, folder: str) -> None:
        if self.has_met(folder):
            self._sql("UPDATE sightings SET validity = -1 WHERE folder = ?", [folder])
            self.waiting.note_renumbered(folder)

    def latest_uids(self, folder: str, validity: int, count: int) -> list[int]:
        """The highest that were ever listed, the highest first."""
        where = "WHERE folder = ?1 AND validity = ?2"
        sql = f"SELECT uid FROM sightings {where} UNION SELECT uid FROM listed {where}"
        rows = self._sql(f"{sql} ORDER BY uid DESC LIMIT ?3", [folder, validity, count])
        return [uid for (uid,) in rows]

    # Messages

    def history(self, identity: bytes) -> list[Sighting]:
        """The latest first."""
        sql = f"SELECT {_COLUMNS} FROM sightings WHERE identity = ? ORDER BY number DESC LIMIT ?"
        return [*map(Sighting._make, self._sql(sql, [identity, _HISTORY]))]

    def add(self, sighting: Sighting) -> None:
        self._sql(f"INSERT INTO sightings ({_COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?)", sighting)

    def settle(self, identity: bytes) -> None:
        """The person has decided, so nothing is left to do with any copy."""
        sql = "UPDATE sightings SET stage = 'settled' WHERE identity = ? AND stage NOT IN (?, ?)"
        self._sql(sql, [identity, "moved", "rescued"])

    def unchecked(self) -> Counter[Role]:
        sql = "SELECT role, count(*) FROM sightings WHERE stage = 'unchecked' GROUP BY role"
        return Counter(dict(self._sql(sql)))

    def note_checked(self) -> None:
        self._sql("UPDATE sightings SET stage = 'presumed' WHERE stage = 'unchecked'")

    def pending(self, stage: Stage, folder: str, validity: int) -> Iterator[list[Sighting]]:
        """Pages of a folder's copies that are at a stage."""
        sql = (
            f"SELECT {_COLUMNS} FROM sightings WHERE {_PENDING} AND stage = ? AND validity = ? "
            f"AND folder = ? AND uid > ? ORDER BY uid LIMIT {_PAGE}"
        )
        after = 0
        while page := [*map(Sighting._make, self._sql(sql, [stage, validity, folder, after]))]:
            yield page
            after = page[-1].uid

    def update(self, sightings: Iterable[Sighting]) -> None:
        self._sql_many(
            "UPDATE sightings SET stage = ?, read_since = ? "
            "WHERE identity = ? AND folder = ? AND validity = ? AND uid = ?",
            [(s.stage, s.read_since, s.identity, s.folder, s.validity, s.uid) for s in sightings],
        )
