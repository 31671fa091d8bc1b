"""The mail in a folder that has something to teach, and that no earlier run has read."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from hamsift.errors import MessageError
from hamsift.homes.layout import Folder, Home
from hamsift.homes.tracker import HomesTracker, fingerprint
from hamsift.reading.identity import identify
from hamsift.sources import SourceOptions
from hamsift.sources.folders import maildir_name
from hamsift.sources.kinds import read_file
from hamsift.sources.special_folders import Kind, label_of
from hamsift.sources.streams import read_message_file
from hamsift.verdict import Label

_READ_IN_AN_MBOX = rb"status: *O?R|x-mozilla-status: *[0-9a-f]{3}[13579bdf]\b"

# What names a mail in its folder, and a Copy's `is_read`, `content`, `source` and `error`.
type _Found = tuple[str | bytes, bool, str | bytes, str, str]


class Copy(NamedTuple):
    content: bytes | str  # the mail, or else the path of its file
    source: str
    owner: str
    kind: Kind
    place: tuple[int, int]  # the keys of its folder and of its name there
    is_read: bool
    error: str

    @property
    def label(self) -> Label:
        return "spam" if self.kind == "junk" else "ham"

    def raw(self) -> bytes | None:
        """None if it has moved since it was listed."""
        if self.error:
            raise MessageError(self.error)
        if isinstance(self.content, bytes):
            return self.content
        item = read_message_file(self.content)
        if item.error and os.path.exists(self.content):
            raise MessageError(item.error)
        return item.message if isinstance(item.message, bytes) else None


class Copies:
    def __init__(self, tracker: HomesTracker) -> None:
        self._tracker = tracker
        # The places that stand for whole mboxes, as they were when they were read to the end.
        self.finished: list[tuple[int, int]] = []

    def new_in(self, home: Home, folder: Folder) -> Iterator[Copy]:
        """Raises OSError or SourceError."""
        key = fingerprint(home.owner, folder.path)
        earlier, present = self._tracker.names_in(key), set()
        if not folder.is_maildir:
            status = os.stat(folder.path)
            state = fingerprint(status.st_size, status.st_mtime_ns)
            if state in earlier or not status.st_size:
                return
        for found in (_files if folder.is_maildir else _mails)(folder):
            unique, is_read, content, source, error = found
            if folder.kind == "inbox" and not is_read:
                continue
            # Filed mail is looked at again once it has been read, since that may make it ham.
            present.add(name := fingerprint(unique, is_read and label_of(folder.kind) == "ham"))
            if name not in earlier:
                yield Copy(content, source, home.owner, folder.kind, (key, name), is_read, error)
        self._tracker.note_gone(key, earlier - present)
        if not folder.is_maildir:
            self.finished.append((key, state))


def _files(folder: Folder) -> Iterator[_Found]:
    names = []
    for part in (os.path.join(folder.path, "cur"), os.path.join(folder.path, "new")):
        if os.path.isdir(part) and not os.path.islink(part):
            with os.scandir(part) as entries:
                names += [(e.name, part) for e in entries if e.is_file(follow_symlinks=False)]
    for name, part in sorted(names):
        unique, flags = maildir_name(name)
        if not ("T" in flags or "D" in flags or name.startswith((".", "dovecot"))):
            yield unique, "S" in flags, (path := os.path.join(part, name)), path, ""


def _mails(folder: Folder) -> Iterator[_Found]:
    for source, raw, label, error, *_ in read_file(folder.path, SourceOptions(), lambda _: None):
        if not isinstance(raw, bytes):
            yield source, True, b"", source, error or "it is no mail"
        elif folder.kind == "junk" or label != "spam":
            yield identify(raw), bool(header(raw, _READ_IN_AN_MBOX)), raw, source, ""


def head_of(raw: bytes) -> bytes:
    end = re.search(rb"\n\r?\n", raw)
    return raw[: end.end()] if end else raw


def header(raw: bytes, pattern: bytes) -> re.Match[bytes] | None:
    return re.search(b"(?im)^(?:%b)" % pattern, head_of(raw))
