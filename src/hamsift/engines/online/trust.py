"""How far a reporter is believed, and how much a report may move everyone's model.

Standing is earned by agreeing with the operator, with trusted reporters, or with the shared
model as it stood before the report, and lost much faster by contradicting them.
"""

from typing import NamedTuple

CONFIDENT = 0.5  # a shared score this far from 0 is an opinion; a report against it is doubted
_LEANING = 0.15
_SELF_TAUGHT = 0.25  # nobody earns trust by agreeing with their own earlier reports
_AGREEMENT, _CONTRADICTION = 1, -6
# Standing is bounded, so that a long honest past cannot pay for a long run of lies.
_LEAST_STANDING, _MOST_STANDING = -20, 24
_TRUST_BEGINS, _TRUST_IS_FULL = 2, 6

# Until trusted, a reporter has this many lessons of this weight.
NEWCOMER_LESSONS = 4
NEWCOMER_WEIGHT = 0.1
_LONE_RESCUE = 0.5  # of a doubted "not spam"; a doubted "spam" counts only with a second voice


class Hearing(NamedTuple):
    """All that bears on one report from a reporter who is not the operator."""

    margin: float  # the shared score, positive if on the report's side; 0 from too thin a model
    own: float  # what the reporter's own lessons add to that
    is_spam: bool
    operator_agrees: bool | None  # None if the operator has not labelled the message
    seconded: bool  # another trusted reporter says the same of it, or of a near copy


def trust_of(standing: int) -> float:
    return min(max((standing - _TRUST_BEGINS) / (_TRUST_IS_FULL - _TRUST_BEGINS), 0.0), 1.0)


def credit_for(hearing: Hearing, standing: int) -> int:
    """The change in the reporter's standing."""
    if hearing.operator_agrees is not None:
        return credit_within_bounds(hearing.operator_agrees, standing)
    if hearing.seconded or (hearing.margin >= _LEANING and hearing.own < _SELF_TAUGHT):
        return credit_within_bounds(True, standing)
    return credit_within_bounds(False, standing) if hearing.margin <= -CONFIDENT else 0


def credit_within_bounds(agrees: bool, standing: int) -> int:
    changed = standing + (_AGREEMENT if agrees else _CONTRADICTION)
    return min(max(changed, _LEAST_STANDING), _MOST_STANDING) - standing


def weight_for(hearing: Hearing, trust: float, *, is_newcomer: bool) -> float:
    """From 0 to 1, before any dispute over the same message."""
    if hearing.operator_agrees is not None:
        return 0.0
    if hearing.margin <= -CONFIDENT and not hearing.seconded:
        return 0.0 if hearing.is_spam else trust * _LONE_RESCUE
    return NEWCOMER_WEIGHT if is_newcomer and hearing.margin > -CONFIDENT else trust


def prevails(side: float, other_side: float) -> bool:
    """In a dispute, a side teaches everyone only while it outweighs the other two to one."""
    return side >= 2 * other_side
