"""What the reports say of who posted a comment, and of where its links lead."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from hamsift.document import Comment, Document
from hamsift.reading.links import links_of, may_have_links
from hamsift.reading.poster import poster_of
from hamsift.signals.case import Case, Signal
from hamsift.signals.marks import mark_of
from hamsift.signals.memory import ANY
lazy from hamsift.signals.networks import networks_of
lazy from hamsift.signals.places import place_of

KNOWN_POSTER = Signal("known_poster", "a commenter whose earlier comments were all ham")

_ENOUGH = 3  # reports of spam
_FEW_HAMS = 20  # with fewer, it says little that none has a link
_ANY_NETWORK = "anywhere"
_SHOWN = 80  # characters of a link or an address

# The poster's own; a link in the text, which may be a warning; or what others may well share.
type Bond = Literal["own", "cited", "shared"]


class Tie(NamedTuple):
    """Something of a comment's that has been seen only in spam."""

    signal: Signal
    bond: Bond


def marks(document: Document) -> tuple[int, ...]:
    if document.is_mail or not (document.headers or may_have_links(document)):
        return ()
    poster = poster_of(document)
    facts = {*_places(document), _home(poster), _mailbox(poster), _person(poster)}
    if networks := networks_of(poster.ip):
        facts |= {*networks, _ANY_NETWORK}
    return tuple(_mark(fact) for fact in sorted(facts) if fact)


def known(case: Case) -> Signal | None:
    ham, spam = _tally(case, _person(poster_of(case.document)))
    return KNOWN_POSTER if ham and not spam else None


def tie(case: Case) -> Tie | None:
    """The closest one."""
    ties = []
    for name, what, fact, bond in _facts(case):
        for salt in case.salts if fact else ():
            ham, spam = case.memory.tally(salt, _mark(fact))
            if ham:
                break
            if spam >= _ENOUGH:
                words = f"{what} {fact[:_SHOWN]} was reported as spam {spam:,} times, never as ham"
                ties.append(Tie(Signal(name, words), "shared" if _tally(case, fact)[0] else bond))
                break
    return min(ties, key=lambda tie: ("own", "cited", "shared").index(tie.bond), default=None)


def _facts(case: Case) -> Iterator[tuple[str, str, str, Bond]]:
    poster = poster_of(case.document)
    yield "reported_poster", "its email address", _mailbox(poster), "own"
    yield "reported_poster", "its author's site", _home(poster), "own"
    for place in _places(case.document):
        hams = max(case.memory.tally(salt, ANY)[0] for salt in case.salts)
        yield "reported_link", "its link to", place, "shared" if hams < _FEW_HAMS else "cited"
    if networks := networks_of(poster.ip):
        # A carrier puts many people behind one address, and a proxy puts everyone.
        is_carrier = _tally(case, networks.provider)[0]
        is_own = not is_carrier and _tally(case, _ANY_NETWORK)[0]
        yield "reported_network", "its IP address", networks.address, "own" if is_own else "shared"
        if not is_carrier:
            yield "reported_network", "its network", networks.block, "shared"


def _tally(case: Case, fact: str) -> tuple[int, int]:
    """A lesson may be in both the asker's scope and everyone's, so the two are not added."""
    ham = spam = 0
    for salt in case.salts if fact else ():
        kept, reported = case.memory.tally(salt, _mark(fact))
        ham, spam = max(ham, kept), max(spam, reported)
    return ham, spam


def _mark(fact: str) -> int:
    return mark_of(f"posted {fact}")


def _places(comment: Document) -> list[str]:
    return [place_of(link.url) for link in links_of(comment)]


def _home(poster: Comment) -> str:
    return poster.url and place_of(poster.url)


def _mailbox(poster: Comment) -> str:
    """Never the provider's domain alone."""
    local, at, domain = poster.email.lower().rpartition("@")
    return at and f"{local.partition('+')[0]}@{domain}"


def _person(poster: Comment) -> str:
    """A name and a URL are on show for anyone to copy, so it takes an email or IP address too."""
    secret = poster.email or (poster.author and networks_of(poster.ip) and poster.ip)
    return f"{poster.author}\n{secret}".lower() if secret else ""
