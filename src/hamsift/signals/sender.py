# cython: language_level=3
"""Whether a mail is from a sender known for ham, or from one that the user reported.

An address alone is nobody. A sender is an address that is proven, or an address with its relays.
Mail that failed authentication has marks of its own, so it never counts for or against the real
sender.
"""

from collections.abc import Collection

import cython

from hamsift.document import Document
from hamsift.features.origin import Origin
from hamsift.signals.case import Case, Signal
from hamsift.signals.marks import mark_of
from hamsift.signals.memory import EVERYONE

KNOWN_AND_PROVEN = Signal("known_sender", "a sender known for ham, proven by authentication")
KNOWN_BY_RELAYS = Signal("known_sender", "a sender known for ham, by the same relays as before")
REPORTED_AND_PROVEN = Signal(
    "reported_sender", "a sender that you reported, proven by authentication"
)
REPORTED_BY_RELAYS = Signal(
    "reported_sender", "a sender that you reported, by the same relays as before"
)
FORGED_BEFORE = Signal("forged_before", "the spam reported under this address was forged")
FAILED = Signal("failed_authentication", "its sender failed authentication")


def sender_mark(document: Document) -> int:
    """0 for a commenter's name, which anyone can take."""
    is_known = "@" in document.sender or (document.is_mail and document.sender)
    return address_mark(document.sender) if is_known else 0


def address_mark(address: str) -> int:
    return mark_of(f"sender {address}")


def marks(document: Document, origin: Origin | None) -> tuple[int, ...]:
    if origin is None:
        return (mark,) if (mark := sender_mark(document)) else ()
    return (
        mark_of(_claim(origin)),
        _route_mark(origin),
        *[_relay_mark(origin, relay) for relay in origin.relays],
        # Each claim is kept with its server's name, so that the settings can change.
        *[_proof_mark(origin, server) for server in origin.passed_at[:3]],
    )


def signal(case: Case, origin: Origin, verifiers: Collection[str]) -> Signal | None:
    """By the asker's own lessons if they say anything, and else by everyone's."""
    memory, claim = case.memory, mark_of(_claim(origin))
    for salt in case.salts:
        kept, reported = memory.tally(salt, claim)
        if not (kept or (reported and salt != EVERYONE)):
            continue
        is_proven = origin.is_proven(verifiers)
        proofs = [_proof_mark(origin, server) for server in verifiers] if is_proven else []
        if reported:
            if any(memory.tally(salt, proof)[1] for proof in proofs):
                return None if kept else REPORTED_AND_PROVEN
            if memory.tally(salt, _route_mark(origin))[1]:
                return None if kept else REPORTED_BY_RELAYS
        if kept and is_proven:
            return KNOWN_AND_PROVEN
        if kept and all(memory.tally(salt, _relay_mark(origin, r))[0] for r in origin.relays):
            return KNOWN_BY_RELAYS
    return None


def forged_before(case: Case, origin: Origin) -> Signal | None:
    """Whether all the spam under this address failed authentication, as this mail did not."""
    if origin.has_failed:
        return None
    forgery, address = mark_of(f"forged {origin.sender}"), address_mark(origin.sender)
    is_forged = any(case.memory.tally(salt, forgery)[1] for salt in case.salts)
    if is_forged and not any(case.memory.tally(salt, address)[1] for salt in case.salts):
        return FORGED_BEFORE
    return None


@cython.cfunc
def _claim(origin: Origin) -> str:
    return f"forged {origin.sender}" if origin.has_failed else f"sender {origin.sender}"


@cython.cfunc
def _relay_mark(origin: Origin, relay: str) -> int:
    return mark_of(f"{_claim(origin)} via {relay}")


@cython.cfunc
def _route_mark(origin: Origin) -> int:
    """Spam is held against its whole route: a forger can add the real sender's relays to it."""
    return mark_of(f"{_claim(origin)} route {', '.join(origin.relays)}")


@cython.cfunc
def _proof_mark(origin: Origin, server: str) -> int:
    return mark_of(f"{origin.sender} proven by {server}")
