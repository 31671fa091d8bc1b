"""What it means that a message has turned up in a folder. Does no I/O."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hamsift.imap.folders import Role
from hamsift.imap.mailbox import MOVED, Mail
from hamsift.imap.tracker import PRESUMED_STAGES, Sighting, Stage
from hamsift.imap.waiting import Origin
from hamsift.verdict import Label

TOUCHED = frozenset({"\\seen", "\\answered", "\\flagged"})
_CLOCK_SLACK = 600.0  # seconds by which the server's clock may be behind ours
_FOUND = (*PRESUMED_STAGES, "doubted")
_OUR_MOVE = ("moving", "moved")


class Circumstances(NamedTuple):
    login: str
    first_run: float
    leaves_mail_alone: bool  # the server does not move mail by itself
    is_gone: Callable[[Sighting], bool]


class Meaning(NamedTuple):
    lesson: Label | None = None
    stage: Stage = "settled"


class Arrival:
    """`history` has the latest sighting first."""

    def __init__(
        self, mail: Mail, origin: Origin, history: Sequence[Sighting], known: Circumstances
    ) -> None:
        self._mail, self._origin, self._history, self._known = mail, origin, history, known
        self._stages = {sighting.stage for sighting in history}
        self._is_read = "\\seen" in mail.flags
        self._has_our_keyword = MOVED.lower() in mail.flags
        # A move keeps a message's bytes and its time of arrival, or at least one of them.
        # Another delivery of the same message has other trace headers, and comes later.
        self._source = next((s for s in history if s.checksum == mail.checksum), None) or next(
            (s for s in history if s.arrived == mail.arrived), None
        )

    def meaning(self, role: Role) -> Meaning:
        if "\\deleted" in self._mail.flags:
            return Meaning()
        if role == "junk":
            return self._in_junk()
        return self._in_inbox() if role == "inbox" else self._in_kept_folder(role)

    def _in_junk(self) -> Meaning:
        source, history = self._source, self._history
        since_rescue = itertools.takewhile(lambda s: s.stage != "rescued", history)
        if (
            any(sighting.stage in _OUR_MOVE for sighting in since_rescue)
            or (self._has_our_keyword and "rescued" not in self._stages)
            or (source and source.role == "junk")
            or (self._origin != "new" and any(sighting.role == "junk" for sighting in history))
        ):
            return Meaning()
        if source and self._came_from(source):
            # Outlook and others junk mail after delivering it, but leave read mail alone.
            by_owner = self._known.leaves_mail_alone or self._mail.flags & TOUCHED
            return Meaning("spam" if by_owner else None)
        if self._origin == "found" and self._stages <= {"left"} and not self._bears_our_verdict():
            return Meaning("spam", "unchecked")
        return Meaning()  # the provider put it there, or we cannot tell who did

    def _in_inbox(self) -> Meaning:
        source = self._source
        if source and source.stage == "moving" and self._origin == "renumbered":
            return Meaning()  # either our move never happened, or it was undone
        if source and _was_junked(source):
            if self._came_from(source):
                return Meaning("ham", "rescued")
            if self._origin == "renumbered":
                return Meaning()
            source = None
        if self._origin == "found":
            return self._found_ham() if self._is_read else Meaning(stage="left")
        if source:
            return Meaning(
                stage=source.stage if source.stage in ("unjudged", "left") else "settled"
            )
        was_put_here = (
            self._mail.arrived < self._known.first_run - _CLOCK_SLACK
            or self._origin == "unclear"
            or "rescued" in self._stages
            or self._has_our_keyword
        )
        return Meaning(stage="left" if was_put_here else "unjudged")

    def _in_kept_folder(self, role: Role) -> Meaning:
        """A rule may have put it there, or a copy of it, which proves nothing until it is read."""
        source = self._source
        if source and _was_junked(source):
            if not self._known.is_gone(source):
                return self._found_ham() if self._is_found_beside(source) else Meaning()
            may_be_a_copy = not self._stages.isdisjoint(_OUR_MOVE) and not self._has_our_keyword
            if role == "filed" and may_be_a_copy and not self._is_read:
                return Meaning(stage="left")
            return Meaning("ham", "rescued")
        if self._is_own() or (source and source.role != "inbox" and source.stage != "left"):
            return Meaning()
        if self._origin == "found":
            return self._found_ham()
        if role == "archive" or self._is_read:
            return Meaning("ham")
        if source and self._origin == "new" and self._known.is_gone(source):
            return Meaning("ham")
        return Meaning(stage="left")

    def _found_ham(self) -> Meaning:
        presumed = (s for s in self._history if s.stage in _FOUND)
        if any(sighting.role != "junk" for sighting in presumed):
            return Meaning()  # by way of another copy
        return Meaning("ham", "settled" if self._stages & {"rescued", "settled"} else "unchecked")

    def _is_found_beside(self, in_junk: Sighting) -> bool:
        """Of two copies that were both there before us, the one that was kept counts."""
        return self._origin == "found" and in_junk.stage in _FOUND

    def _came_from(self, place: Sighting) -> bool:
        is_same = (place.checksum, place.arrived) == (self._mail.checksum, self._mail.arrived)
        return (is_same and self._origin in ("new", "unclear")) or self._known.is_gone(place)

    def _bears_our_verdict(self) -> bool:
        """Filed by us, or by a rule that obeyed the headers of `hamsift filter` or the milter."""
        return self._has_our_keyword or self._has_header(rb"x-spam-verdict: *spam\b")

    def _is_own(self) -> bool:
        """Gmail's labels also show one's own replies, and drafts of them."""
        login = self._known.login.encode(errors="replace")
        own = rb"from:(?:.*[\s<])?%b(?![\w.-])" % re.escape(login)
        return "\\draft" in self._mail.flags or (b"@" in login and self._has_header(own))

    def _has_header(self, pattern: bytes) -> bool:
        head = self._mail.raw[: self._mail.raw.find(b"\r\n\r\n") + 2]
        return bool(re.search(b"(?im)^" + pattern, head))


def _was_junked(sighting: Sighting) -> bool:
    return sighting.role == "junk" or sighting.stage in _OUR_MOVE
