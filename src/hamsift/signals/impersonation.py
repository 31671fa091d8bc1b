# cython: language_level=3
"""Whether a mail borrows a known sender's address, name or text, and comes from somewhere else."""

from collections.abc import Collection

import cython

from hamsift.features.origin import Origin, may_quote
from hamsift.features.sketch import sketch_of_example
from hamsift.reading.urls import domain_of_address
from hamsift.signals.case import Case, Signal
from hamsift.signals.correspondent import name_mark, name_marks, recipient_mark
from hamsift.signals.marks import mark_of
from hamsift.signals.memory import ANY, EVERYONE
from hamsift.signals.sender import address_mark

FORGED_ADDRESS = Signal("impersonation", "a forgery of a known sender's address")
OTHER_RELAYS = Signal("impersonation", "a known sender's address, unproven and by other relays")
NAME = Signal("impersonation", "a known sender's name, from another address")
TEXT = Signal("impersonation", "a near copy of a known sender's mail, from another sender")

_HAS_SENDER = mark_of("has a sender")
_ALIKE = 0.7
_OPEN = 0.05  # a relay that has brought this share of the spam carries anybody's mail
_NEAREST = 3  # relays
# Anyone can have an address with these.
_PROVIDERS = """
    gmail googlemail outlook hotmail live msn yahoo ymail aol icloud me gmx web mail yandex zoho
    proton protonmail fastmail qq foxmail 163 126 sina sohu naver daum hanmail kakao nate
"""
_SHARED = cython.declare(frozenset, frozenset(_PROVIDERS.split()))


def marks(origin: Origin) -> tuple[int, ...]:
    users = ["", origin.mailing_list] if origin.mailing_list else [""]
    found = []
    if not origin.has_failed:
        users.append(f"@{_domain(origin)}")
        found += [_HAS_SENDER, _house_mark(origin, "")]
        for mark in name_marks(origin.name, origin.sender):
            found += [mark, _house_mark(origin, origin.name)]
    found += [_carrier_mark(user, relay) for relay in origin.relays[:_NEAREST] for user in users]
    return tuple(found)


def signal(case: Case, origin: Origin, verifiers: Collection[str]) -> Signal | None:
    """For a mail whose own sender is not known."""
    found, is_same_house = _borrowed(case, origin)
    if found is None:
        return None
    if is_same_house and not origin.has_failed:  # noqa: SIM102
        if origin.is_proven(verifiers) or _is_usual_way(case, origin, f"@{_domain(origin)}"):
            return None
    if origin.mailing_list and _is_usual_way(case, origin, origin.mailing_list):
        return None
    return found


@cython.cfunc
def _borrowed(case: Case, origin: Origin) -> tuple[Signal | None, bool]:
    """What it has of a known sender's, and whether it claims to be from their organisation."""
    has_written: cython.bint = _is_ham(case, address_mark(origin.sender))
    is_known: cython.bint = has_written or _is_ham(case, recipient_mark(origin.sender))
    if is_known and origin.has_failed:
        return FORGED_ADDRESS, True
    if has_written:
        return OTHER_RELAYS, True
    if not is_known and _is_known_name(case, origin.name):
        return NAME, _is_ham(case, _house_mark(origin, origin.name))
    sketch, originals = sketch_of_example(case.features), []
    for salt in case.salts:
        copies = case.memory.near_copies(salt, sketch, False, _ALIKE)
        originals += [copy.marks for copy in copies if _HAS_SENDER in copy.marks]
    if not originals or may_quote(case.document):
        return None, False
    house = _house_mark(origin, "")
    return TEXT, any(house in marks for marks in originals)


@cython.cfunc
def _is_known_name(case: Case, name: str) -> cython.bint:
    if "@" in name:
        return _is_ham(case, address_mark(name)) or _is_ham(case, recipient_mark(name))
    return bool(name) and _is_ham(case, name_mark(name))


@cython.cfunc
def _is_usual_way(case: Case, origin: Origin, user: str) -> cython.bint:
    """Whether it was handed over by a relay that this list or @domain uses.

    The hops beyond that one change as people move about. One's own servers and forwarders vouch
    for nothing, but can be believed about the relay behind them.
    """
    memory, is_known = case.memory, False
    for relay in origin.relays[:_NEAREST]:
        if user == f"@{relay}" and relay != origin.own_domain:
            return True
        is_known = _is_ham(case, mark := _carrier_mark(user, relay))
        hams, spams = memory.tally(EVERYONE, _carrier_mark("", relay))
        if relay != origin.own_domain:
            is_open = spams > _OPEN * memory.tally(EVERYONE, ANY)[1]
            if not (hams and is_open) or 2 * memory.tally(EVERYONE, mark)[0] > hams + spams:
                break
    return is_known


@cython.cfunc
def _is_ham(case: Case, mark: int) -> cython.bint:
    for salt in case.salts:  # noqa: SIM110
        if case.memory.tally(salt, mark)[0]:
            return True
    return False


@cython.cfunc
def _carrier_mark(user: str, relay: str) -> int:
    """Of a relay that carries the mail of a list, of an @domain, or with "" of anyone."""
    return mark_of(f"relay {relay} of {user}")


@cython.cfunc
def _house_mark(origin: Origin, name: str) -> int:
    """The same for all of one organisation's addresses."""
    domain: str = _domain(origin)
    return mark_of(f"{name} of {origin.sender if domain.partition('.')[0] in _SHARED else domain}")


@cython.cfunc
def _domain(origin: Origin) -> str:
    return domain_of_address(origin.sender)
