"""What the agent remembers of a mailbox: where it has seen each message, and never its text."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Literal, NamedTuple, TypeAlias

from hamsift.errors import StoreError
from hamsift.files import locked, open_private
from hamsift.imap.account import ImapError, ImapSettings
from hamsift.imap.mailbox import Status

Role: TypeAlias = Literal["inbox", "junk", "archive"]
# What is still to be done with a copy in the Inbox (the first three), or what was done.
Stage: TypeAlias = Literal["unjudged", "moving", "left", "moved", "rescued", "settled"]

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
    """How far a folder has been read."""

    validity: int
    next_uid: int
    found_below: int  # lower UIDs were there already when we met the folder, or its new numbers


_COLUMNS = ", ".join(Sighting._fields)


@contextlib.contextmanager
def open_memory(folder: str, account: ImapSettings, *, dry_run: bool) -> Iterator["Memory"]:
    """A dry run works on a throw-away copy."""
    whose = f"{account.login}@{account.host}".lower().encode(errors="replace")
    path = os.path.join(folder, f"imap-{blake2b(whose, digest_size=8).hexdigest()}")
    try:
        with contextlib.ExitStack() as stack:
            if not dry_run:
                if not stack.enter_context(locked(f"{path}.lock", wait=False)):
                    raise ImapError(f"another `hamsift imap` is at work for {account.login}")
                os.close(open_private(f"{path}.sqlite"))
            database = sqlite3.connect("" if dry_run else f"{path}.sqlite")
            stack.callback(database.close)
            if dry_run and os.path.exists(f"{path}.sqlite"):
                with contextlib.closing(sqlite3.connect(f"{path}.sqlite")) as real:
                    real.backup(database)
            yield Memory(database)
    except sqlite3.Error as error:
        raise StoreError(f"cannot use {path}.sqlite: {error}") from error


class Memory:
    """Changes last once `save` is called."""

    def __init__(self, database: sqlite3.Connection) -> None:
        database.executescript(_SCHEMA)
        self._sql = database.execute
        self._sql_many = database.executemany
        self.save = database.commit
        self.drop_unsaved = database.rollback

    def first_run(self) -> tuple[float, bool]:
        """When it began, and whether it has finished."""
        if row := self._sql("SELECT * FROM first_run").fetchone():
            return row[0], bool(row[1])
        self._sql("INSERT INTO first_run VALUES (?, 0)", [time.time()])
        return self.first_run()

    def finish_first_run(self) -> None:
        self._sql("UPDATE first_run SET finished = 1")

    def cursor(self, folder: str, status: Status) -> Cursor:
        """Starts over if the folder's UIDs have changed their meaning."""
        sql = "SELECT validity, next_uid, found_below FROM folders WHERE name = ?"
        row = self._sql(sql, [folder]).fetchone()
        if row and row[0] == status.validity and row[1] <= status.next_uid:
            return Cursor._make(row)
        self._sql("UPDATE sightings SET validity = -1 WHERE folder = ?", [folder])
        cursor = Cursor(status.validity, 1, status.next_uid)
        self._sql("REPLACE INTO folders VALUES (?, ?, ?, ?)", [folder, *cursor])
        return cursor

    def advance(self, folder: str, next_uid: int) -> None:
        sql = "UPDATE folders SET next_uid = ?1 WHERE name = ?2 AND next_uid < ?1"
        self._sql(sql, [next_uid, folder])

    def history(self, identity: bytes) -> list[Sighting]:
        """The latest first."""
        sql = f"SELECT {_COLUMNS} FROM sightings WHERE identity = ? ORDER BY number DESC"
        return [*map(Sighting._make, self._sql(sql, [identity]))]

    def add(self, sighting: Sighting) -> None:
        self._sql(f"INSERT INTO sightings ({_COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?)", sighting)

    def settle(self, identity: bytes) -> None:
        """The person has decided, so nothing is left to do with any copy."""
        sql = f"UPDATE sightings SET stage = 'settled' WHERE identity = ? AND {_PENDING}"
        self._sql(sql, [identity])

    def pending(self, stage: Stage, validity: int, size: int) -> Iterator[list[Sighting]]:
        """Pages of the Inbox's copies that are at a stage."""
        sql = (
            f"SELECT {_COLUMNS} FROM sightings WHERE {_PENDING} AND stage = ? AND validity = ? "
            "AND uid > ? ORDER BY uid LIMIT ?"
        )
        after = 0
        while page := [*map(Sighting._make, self._sql(sql, [stage, validity, after, size]))]:
            yield page
            after = page[-1].uid

    def update(self, sightings: Sequence[Sighting]) -> None:
        self._sql_many(
            "UPDATE sightings SET stage = ?, read_since = ? "
            "WHERE identity = ? AND folder = ? AND validity = ? AND uid = ?",
            [(s.stage, s.read_since, s.identity, s.folder, s.validity, s.uid) for s in sightings],
        )
