"""A report as trust sees it."""

from enum import IntEnum
from typing import NamedTuple


class Rank(IntEnum):
    """Who speaks. On one message, a higher rank that is fully trusted silences the lower."""

    PRESUMED = 0
    VISITOR = 1  # anyone at all who can reach a channel
    USER = 2
    APPOINTED = 3  # a site's moderator, or a channel whose trust the settings give
    OPERATOR = 4


EARNERS = (Rank.VISITOR, Rank.USER)


class Speaker(NamedTuple):
    name: str  # any that is the reporter's alone
    rank: Rank
    trust: float  # unless the rank has to earn it


class Claim(NamedTuple):
    """They sort in the order in which they are heard."""

    time: float
    identity: bytes
    speaker: Speaker
    position: int
    is_spam: bool
