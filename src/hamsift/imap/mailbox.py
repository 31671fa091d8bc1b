"""What the agent asks of the server, in pieces of bounded size."""

import contextlib
import time
import zlib
from array import array
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from imapclient import IMAPClient

from hamsift.imap.account import ImapError, ImapSettings, hang_up, log_in
from hamsift.imap.folders import INBOX, Folders, Listed, choose_folders
from hamsift.reading.identity import identify
from hamsift.reading.limits import MAX_MESSAGE_BYTES

# The keyword on mail that we move, by which an IMAPSieve script or a second agent knows it.
MOVED = "$HamsiftMoved"
PAGE = 500  # messages named in one command
_SEARCH_WINDOW = 50_000  # imaplib refuses a reply line above 1 MB
_FETCH_BYTES = 2 << 20


class Mail(NamedTuple):
    uid: int
    raw: bytes
    identity: bytes
    checksum: int  # of all its bytes, which tells two deliveries of one message apart
    arrived: float
    flags: frozenset[str]  # in lower case


class Status(NamedTuple):
    validity: int
    next_uid: int


def pages(uids: Sequence[int]) -> Iterator[list[int]]:
    return (list(uids[start : start + PAGE]) for start in range(0, len(uids), PAGE))


@contextlib.contextmanager
def open_mailbox(account: ImapSettings) -> Iterator["Mailbox"]:
    client = log_in(account)
    try:
        yield Mailbox(client, account)
        with contextlib.suppress(OSError, IMAPClient.Error):
            client.logout()  # never CLOSE, which expunges
    except (ConnectionError, TimeoutError, IMAPClient.AbortError) as error:
        raise ImapError(f"lost the connection to {account.host}: {error}") from error
    except (OSError, IMAPClient.Error) as error:
        raise ImapError(f"{account.host}: {error}") from error
    finally:
        hang_up(client)


class Mailbox:
    """Folders are opened read-only, except to move spam."""

    def __init__(self, client: IMAPClient, account: ImapSettings) -> None:
        self._client = client
        self._account = account
        self._selected: tuple[str, bool] | None = None
        self._validities: dict[str, int] = {}
        self._facts: dict[bytes, Any] = {}

    def folders(self) -> Folders:
        own: list[str] = []
        others: list[str] = []
        if self._client.has_capability("NAMESPACE"):
            personal, *foreign = self._client.namespace()
            own = [prefix for prefix, _ in personal or ()]
            others = [prefix for group in foreign for prefix, _ in group or () if prefix]
        listing = [
            Listed(name, frozenset(a.lstrip("\\") for a in _lower(marks)), (gap or b"").decode())
            for marks, gap, name in self._client.list_folders()
            if not name.startswith(tuple(others))
        ]
        return choose_folders(listing, own, self._account.junk, self._account.archive)

    def status(self, folder: str) -> Status:
        """Later calls fail if the folder's UIDs no longer mean what they mean now."""
        self._validities.pop(folder, None)
        self._selected = None
        self._select(folder)
        facts = self._facts
        if b"UIDNEXT" not in facts:
            facts = self._client.folder_status(folder, ["UIDNEXT"])
        return Status(self._validities[folder], facts[b"UIDNEXT"])

    def uids(self, folder: str, first: int, end: int) -> Sequence[int]:
        """In order, from `first` up to `end`, leaving out mail that is flagged as deleted."""
        found = array("L")
        if first < end:
            self._selected = None
            self._select(folder)
            # From the top down, since an expunge meanwhile moves messages down.
            for top in range(self._facts[b"EXISTS"], 0, -_SEARCH_WINDOW):
                window = f"{max(1, top - _SEARCH_WINDOW + 1)}:{top}"
                uids = self._client.search([window, "UID", f"{first}:{end - 1}", "UNDELETED"])
                limit = found[-1] if found else end
                found.extend(uid for uid in sorted(uids, reverse=True) if uid < limit)
        found.reverse()
        return found

    def among(self, folder: str, uids: Sequence[int], *conditions: str) -> set[int]:
        """Those of a page of messages that are still there, and meet the conditions."""
        if not uids:
            return set()
        self._select(folder)
        return set(self._client.search(["UID", ",".join(map(str, uids)), *conditions]))

    def read(self, folder: str, uids: Sequence[int]) -> Iterator[list[Mail]]:
        """Batches of mail, in order. What is gone, too large or damaged is left out."""
        for page in pages(uids):
            self._select(folder)
            group: list[int] = []
            total = 0
            for uid, facts in self._fetch(page, ["RFC822.SIZE"]):
                size = facts.get(b"RFC822.SIZE", 0)
                if group and total + size > _FETCH_BYTES:
                    yield self._read_group(folder, group)
                    group, total = [], 0
                if size <= MAX_MESSAGE_BYTES:
                    group.append(uid)
                    total += size
            yield self._read_group(folder, group)

    def _read_group(self, folder: str, uids: list[int]) -> list[Mail]:
        self._select(folder)
        batch = []
        for uid, facts in self._fetch(uids, ["FLAGS", "INTERNALDATE", "BODY.PEEK[]"]):
            if isinstance(raw := facts.get(b"BODY[]"), bytes) and raw:
                date = facts.get(b"INTERNALDATE")
                arrived, flags = date.timestamp() if date else 0.0, _lower(facts.get(b"FLAGS", ()))
                batch.append(Mail(uid, raw, identify(raw), zlib.crc32(raw), arrived, flags))
        return batch

    def _fetch(self, uids: list[int], items: list[str]) -> list[tuple[int, dict[bytes, Any]]]:
        try:
            return list(self._client.fetch(uids, items).items())
        except IMAPClient.AbortError:
            raise
        except IMAPClient.Error as error:
            if "[UNAVAILABLE]" in str(error) or "[LIMIT]" in str(error):
                raise
            # One message that the server cannot serve must not hold up the rest for ever.
            if len(uids) == 1:
                return []
            return [found for uid in uids for found in self._fetch([uid], items)]

    def move_from_inbox(self, uids: list[int], folder: str) -> None:
        self._select(INBOX, writable=True)
        if _lower(self._facts.get(b"PERMANENTFLAGS", ())) & {"\\*", MOVED.lower()}:
            self._client.add_flags(uids, [MOVED], silent=True)
        if self._client.has_capability("MOVE"):
            self._client.move(uids, folder)
        else:
            self._client.copy(uids, folder)
            self.finish_move(uids)

    def finish_move(self, uids: list[int]) -> None:
        """Takes mail out of the Inbox, once its copy is safe."""
        self._select(INBOX, writable=True)
        self._client.add_flags(uids, ["\\Deleted"], silent=True)
        # A plain EXPUNGE would also take what the person has flagged, and may yet want back.
        if self._client.has_capability("UIDPLUS"):
            self._client.uid_expunge(uids)

    def wait(self, seen: Status, seconds: float) -> None:
        """Returns when the Inbox is no longer as it was seen, or when the time is up."""
        if self.status(INBOX) != seen:
            return
        if self._client.has_capability("IDLE"):
            self._client.idle()
            self._client.idle_check(seconds)
            self._client.idle_done()
        else:
            time.sleep(seconds)

    def _select(self, folder: str, *, writable: bool = False) -> None:
        if self._selected != (folder, writable):
            self._selected = None
            self._facts = self._client.select_folder(folder, readonly=not writable)
            validity = self._facts[b"UIDVALIDITY"]
            if self._validities.setdefault(folder, validity) != validity:
                raise ImapError(f"the server has just renumbered {folder}: run again")
            self._selected = (folder, writable)


def _lower(flags: Sequence[bytes | int]) -> frozenset[str]:
    # IMAPClient parses a keyword that is all digits as a number.
    return frozenset(f.decode("latin-1").lower() for f in flags if isinstance(f, bytes))
