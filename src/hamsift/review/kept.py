"""What a server keeps for its moderator, beside the ledger, in a private folder of the store.

Each unsure message is a file named by its identity, so that erasing one leaves no copy.
"""

import contextlib
import os
import struct
from collections.abc import Collection, Iterator
from typing import NamedTuple

from hamsift.document import Document
from hamsift.errors import StoreError
from hamsift.files import locked, make_folder, open_private
from hamsift.ledger.packing import pack, unpack
from hamsift.verdict import VerdictLabel

FOLDER_NAME = "review"
MAX_VERDICTS = 10_000
_VERDICT = struct.Struct("16sB")
_LABELS: tuple[VerdictLabel, ...] = ("ham", "unsure", "spam")


class Unsure(NamedTuple):
    identity: bytes
    time: float
    document: Document


class Kept:
    """Any process may use it at any time. Raises OSError when the disk fails it."""

    def __init__(self, store_folder: str) -> None:
        self._folder = os.path.join(store_folder, FOLDER_NAME)
        self._messages = os.path.join(self._folder, "unsure")
        self._verdicts = os.path.join(self._folder, "verdicts")

    def exists(self) -> bool:
        return os.path.isdir(self._folder)

    def erase(self, identities: Collection[bytes]) -> None:
        """Leave no trace of these messages."""
        if not self.exists():
            return
        with self._lock():
            for identity in identities:
                self.release(identity)
            verdicts = self.verdicts()
            if any(identity in verdicts for identity in identities):
                for identity in identities:
                    verdicts.pop(identity, None)
                self._write_verdicts(verdicts)

    # Unsure messages

    def keep(self, identity: bytes, document: Document, limit: int) -> None:
        """At the limit, the oldest tenth makes room."""
        path = self._path(identity)
        with self._lock():
            if os.path.exists(path):
                return
            if len(os.listdir(self._messages)) >= limit:
                self.trim(0, limit - 1 - limit // 10)
            with open(open_private(path, os.O_WRONLY), "wb") as file:
                file.write(pack(document))

    def release(self, identity: bytes) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.remove(self._path(identity))

    def trim(self, before: float, limit: int | None = None) -> None:
        """Drop the messages from before a time, and all but the newest `limit`."""
        for rank, (time, identity) in enumerate(self._newest_first()):
            if time < before or (limit is not None and rank >= limit):
                self.release(identity)

    def messages(self) -> Iterator[Unsure]:
        for time, identity in self._newest_first():
            if document := self.document(identity):
                yield Unsure(identity, time, document)

    def document(self, identity: bytes) -> Document | None:
        try:
            with open(self._path(identity), "rb") as file:
                return unpack(file.read())
        except (FileNotFoundError, StoreError):  # half written, or cut short by a crash
            return None

    def _newest_first(self) -> list[tuple[float, bytes]]:
        found = []
        with contextlib.suppress(FileNotFoundError), os.scandir(self._messages) as entries:
            for entry in entries:
                with contextlib.suppress(FileNotFoundError, ValueError):
                    found.append((entry.stat().st_mtime, bytes.fromhex(entry.name)))
        return sorted(found, reverse=True)

    def _path(self, identity: bytes) -> str:
        return os.path.join(self._messages, identity.hex())

    # The verdicts that messages had just before their first report

    def note_verdict(self, identity: bytes, label: VerdictLabel) -> None:
        with self._lock():
            with open(open_private(self._verdicts), "r+b") as file:
                count = file.seek(0, os.SEEK_END) // _VERDICT.size
                file.seek(count * _VERDICT.size)  # over any record that was cut short
                file.write(_VERDICT.pack(identity, _LABELS.index(label)))
            if count >= 2 * MAX_VERDICTS:
                self._write_verdicts(self.verdicts())

    def verdicts(self) -> dict[bytes, VerdictLabel]:
        try:
            with open(self._verdicts, "rb") as file:
                data = file.read()
        except FileNotFoundError:
            return {}
        whole = data[: len(data) - len(data) % _VERDICT.size][-MAX_VERDICTS * _VERDICT.size :]
        return {identity: _LABELS[code % 3] for identity, code in _VERDICT.iter_unpack(whole)}

    def _write_verdicts(self, verdicts: dict[bytes, VerdictLabel]) -> None:
        with open(open_private(self._verdicts, os.O_WRONLY | os.O_TRUNC), "wb") as file:
            file.writelines(_VERDICT.pack(i, _LABELS.index(label)) for i, label in verdicts.items())

    def _lock(self) -> contextlib.AbstractContextManager[bool]:
        if not os.path.isdir(self._messages):
            make_folder(self._folder)
            make_folder(self._messages)
        return locked(os.path.join(self._folder, "lock"))
