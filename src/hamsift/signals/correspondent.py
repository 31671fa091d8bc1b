# cython: language_level=3
"""Whom a user has written to, and which mails of theirs a reply may name."""

import re
from collections.abc import Collection

from hamsift.document import Document
from hamsift.features.origin import Origin, plain_name
from hamsift.signals.case import Case, Signal
from hamsift.signals.marks import mark_of
from hamsift.signals.memory import EVERYONE

REPLY = Signal("reply", "a reply to mail that was sent from here")
WRITTEN_TO = Signal("correspondent", "someone you have written to, proven by authentication")

ANY_SENT = mark_of("sent")
_SENT_TO = r"(?m)^To: (.*) <(.+)>$"
_SENT_AS = r"Message-ID: (.+)"
_ANSWERED = r"\n(?ai:in-reply-to|references):(.*)"


def marks_of_sent(sent: Document) -> tuple[int, ...]:
    marks = [ANY_SENT, *map(_id_mark, re.findall(f"^{_SENT_AS}", sent.headers))]
    for name, address in re.findall(_SENT_TO, sent.headers):
        marks += [recipient_mark(address), *name_marks(plain_name(name), address)]
    return tuple(marks)


def recipient_mark(address: str) -> int:
    return mark_of(f"sent to {address}")


def name_mark(name: str) -> int:
    return mark_of(f"name {name}")


def name_marks(name: str, address: str) -> tuple[int, ...]:
    """None for a name that many have: a first name alone, or that of a server's own notices."""
    local, _, domain = address.partition("@")
    is_full = " " in name or (len(name) > 1 and name[0] >= "\u2e80")  # CJK names have no space
    is_brand = len(name) > 2 and name in domain.split(".")[:-1]
    is_own = (is_full or is_brand) and local not in ("mailer-daemon", "postmaster")
    return (name_mark(name),) if is_own else ()


def reply(case: Case) -> Signal | None:
    """To anyone's mail, since it may go to an alias. Only a recipient knows the Message-ID."""
    if not case.memory.tally(EVERYONE, ANY_SENT)[0]:
        return None
    for value in re.findall(_ANSWERED, "\n" + case.document.headers):
        for message_id in re.findall(r"<[^<>]+>", value):
            if case.memory.tally(EVERYONE, _id_mark(message_id))[0]:
                return REPLY
    return None


def written_to(case: Case, origin: Origin, verifiers: Collection[str], salt: int) -> Signal | None:
    """`salt` is the asker's, even if they have reported nothing."""
    is_known = verifiers and case.memory.tally(salt, recipient_mark(origin.sender))[0]
    return WRITTEN_TO if is_known and origin.is_proven(verifiers) else None


def _id_mark(message_id: str) -> int:
    return mark_of(f"sent as {message_id}")
