"""How standing is earned and lost, and what each report on a message weighs for everyone."""

from collections.abc import Sequence
from typing import NamedTuple

from hamsift.trust.claims import Rank

AGREEMENT, CONTRADICTION = 1, -6  # what a report adds to its reporter's standing
TRUSTED = 5
# Standing is bounded, so that a long honest past cannot pay for a long run of lies.
_LEAST_STANDING, _MOST_STANDING = -20, 24
# A report counts if its reporter is trusted so many reports later, or now. So a newcomer's first
# reports count once they have earned trust, and a liar's last ones go with it.
HINDSIGHT = 20
_LEANING, _CONFIDENT = 0.1, 0.6  # of the referee's scores


class Voice(NamedTuple):
    """One of the reports on a message."""

    is_spam: bool
    rank: int
    trust: float
    heard: int  # the credit that the referee gave it


def credit_by_referee(margin: float) -> int:
    return AGREEMENT if margin >= _LEANING else CONTRADICTION if margin <= -_CONFIDENT else 0


def sways_referee(standing: int, margin: float) -> bool:
    """A trusted reporter does even against its opinion, which seconds the next who agrees, but
    need not tell it what it is sure of.
    """
    return margin < _CONFIDENT if standing >= TRUSTED else standing >= 0 and margin > -_CONFIDENT


def credit_of(voice: Voice, voices: Sequence[Voice]) -> int:
    """The word of the operator or a moderator, given at any time, replaces the referee's."""
    labels = {other.is_spam for other in _decisive(voices) if other.rank > Rank.USER}
    if len(labels) != 1:
        return voice.heard
    return AGREEMENT if voice.is_spam in labels else CONTRADICTION


def standing_after(standing: int, credit: int) -> int:
    return min(max(standing + credit, _LEAST_STANDING), _MOST_STANDING)


def trust_of(standing: int, rank: int) -> float:
    """A channel's visitors are many people, so their good name only half vouches for the next."""
    return 0.0 if standing < TRUSTED else 1.0 if rank == Rank.USER else 0.5


def weights_of(voices: Sequence[Voice]) -> list[float]:
    """However many report a message, it is one lesson, and the earliest reports carry it."""
    counted = _decisive(voices)
    claims = [
        voice.trust / (2 if voice.heard == CONTRADICTION else 1) if voice in counted else 0.0
        for voice in voices
    ]
    sides = [
        sum(claim for claim, voice in zip(claims, voices, strict=True) if voice.is_spam == is_spam)
        for is_spam in (False, True)
    ]
    left = [min(side, 1.0) if side >= 2 * other else 0.0 for side, other in (sides, sides[::-1])]
    # Against a confident referee, half a voice can save a message but not junk it.
    if left[True] < 1 and any(v.is_spam and v.heard == CONTRADICTION for v in counted):
        left[True] = 0.0
    weights = []
    for claim, voice in zip(claims, voices, strict=True):
        weights.append(left[voice.is_spam] if claim else 0.0)
        left[voice.is_spam] -= weights[-1]
    return weights


def _decisive(voices: Sequence[Voice]) -> set[Voice]:
    people = {voice for voice in voices if voice.rank > Rank.PRESUMED} or set(voices)
    highest = max((v.rank for v in people if v.rank > Rank.USER and v.trust == 1), default=0)
    return {voice for voice in people if voice.rank >= highest}
