"""What it means that a message has turned up in a folder. Does no I/O."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hamsift.imap.mailbox import MOVED, Mail
from hamsift.imap.memory import Role, Sighting, Stage
from hamsift.verdict import Label

_CLOCK_SLACK = 600.0  # seconds by which the server's clock may be behind ours
_OUR_VERDICT = re.compile(rb"^x-spam-verdict: *spam\b", re.IGNORECASE | re.MULTILINE)


class Meaning(NamedTuple):
    lesson: Label | None = None
    stage: Stage = "settled"
    is_stray: bool = False  # in Junk, and we did not see where it came from


def at_first_run(mail: Mail, role: Role) -> Meaning:
    if role == "junk":
        return Meaning(None if _bears_our_verdict(mail) else "spam")
    if role == "archive" or "\\seen" in mail.flags:
        return Meaning("ham")
    return Meaning(stage="left")


def later(
    mail: Mail,
    role: Role,
    history: Sequence[Sighting],
    *,
    is_gone: Callable[[Sighting], bool],
    renumbered: bool,
    first_run: float,
) -> Meaning:
    """`history` has the latest sighting first. `renumbered` says the mail may not be new here."""
    # A move keeps a message's bytes and its time of arrival, or at least one of them.
    # Another delivery of the same message has other trace headers, and comes later.
    source = next((s for s in history if s.checksum == mail.checksum), None) or next(
        (s for s in history if s.arrived == mail.arrived), None
    )

    def came_from(place: Sighting) -> bool:
        is_same = (place.checksum, place.arrived) == (mail.checksum, mail.arrived)
        return (is_same and not renumbered) or is_gone(place)

    was_rescued = any(sighting.stage == "rescued" for sighting in history)
    if role == "junk":
        since_rescue = itertools.takewhile(lambda s: s.stage != "rescued", history)
        if (
            any(sighting.stage in ("moving", "moved") for sighting in since_rescue)
            or (_was_moved(mail) and not was_rescued)
            or (source and source.role == "junk")
            or (renumbered and any(sighting.role == "junk" for sighting in history))
        ):
            return Meaning()
        if source and came_from(source):
            return Meaning("spam")
        return Meaning(is_stray=not renumbered and not _bears_our_verdict(mail))
    if source and source.stage == "moving" and renumbered and role == "inbox":
        return Meaning()  # either our move never happened, or it was undone
    if source and (source.role == "junk" or source.stage in ("moving", "moved")):
        if came_from(source):
            return Meaning("ham", "rescued")
        if renumbered:
            return Meaning()
        source = None
    if role == "archive":
        return Meaning(None if source and source.role == "archive" else "ham")
    if source:
        return Meaning(stage=source.stage if source.stage in ("unjudged", "left") else "settled")
    is_old = mail.arrived < first_run - _CLOCK_SLACK
    return Meaning(stage="left" if is_old or was_rescued or _was_moved(mail) else "unjudged")


def _was_moved(mail: Mail) -> bool:
    return MOVED.lower() in mail.flags


def _bears_our_verdict(mail: Mail) -> bool:
    """Filed by us, or by a rule that obeyed the headers of `hamsift filter` or the milter."""
    head = mail.raw[: mail.raw.find(b"\r\n\r\n") + 2]
    return _was_moved(mail) or bool(_OUR_VERDICT.search(head))
