# cython: language_level=3, cdivision=True
"""From the learner's opinion and the signals to a label, a probability and a reason."""

import math
from typing import NamedTuple

import cython
from cython.cimports.hamsift.engines.online.doubt import Doubt
from cython.cimports.hamsift.learner.layout import Opinion
from cython.cimports.hamsift.learner.weights import Weights
from cython.cimports.libc.math import exp, sqrt

from hamsift.document import Document
from hamsift.engines.online.doubt import FEW_HAMS
from hamsift.engines.online.knowledge import Knowledge, salt_of
from hamsift.features.hashing import example_of
from hamsift.features.origin import Origin, with_origin
from hamsift.reading.links import may_have_links
from hamsift.settings import Settings
from hamsift.signals import correspondent, impersonation, near_copy, padding, poster, sender
from hamsift.signals.case import Case, Signal
from hamsift.signals.memory import ANY, EVERYONE
from hamsift.users import user_named
from hamsift.verdict import SPAM_PROBABILITY, Evidence, Verdict

SPAM_SCORE = 0.5  # where a message's own threshold comes to lie in its verdict's score
LEAST_SPAM_SCORE = -0.5  # well above the scores of senders known for ham
_SURE = cython.declare(cython.double, 0.8)  # what a report's own word gives a message like it
_BY_ONE_LESSON = 1.1  # a higher score has more behind it than a likeness to one spam
_HAM_STEEPNESS = cython.declare(cython.double, 6.7)  # of the log-odds, below a score of 0
_FORGED_HEADERS = 0.2  # with more than this part of the score, a known sender counts for nothing
_HAMMY_HEADERS = -0.35  # with less, no piece of the text is worth judging alone
# A piece chosen for its score has to score more than a whole message does, and more again where
# little ham is known. Where long ham is usual, much of it has such a piece by chance. Padding
# leaves the headers as they were, so what they say for spam takes from the handicap.
_HANDICAP, _WHERE_LONG_IS_USUAL, _PER_HEADERS = 0.28, 0.6, 1.3
_CREDIT = 0.5  # of a known commenter. Spammers get one bland comment approved, so it is no pass

_EDGE = cython.declare(cython.double, 0.02)  # of the unsure scores, where signals hold a verdict

_WELCOME = (sender.KNOWN_AND_PROVEN, sender.KNOWN_BY_RELAYS, correspondent.WRITTEN_TO)
_UNWELCOME = (sender.REPORTED_AND_PROVEN, sender.REPORTED_BY_RELAYS)
_BOTH_WAYS = Signal("both_ways", "what speaks for spam and what speaks for ham nearly balance")
_new_tuple = tuple.__new__  # several times quicker than a NamedTuple's constructor


class OnlineSettings(NamedTuple):
    spam_score: float = SPAM_SCORE  # spam above this
    ham_score: float = -0.25  # ham below this
    spam_scores: dict[str, float] = {}  # noqa: RUF012 - of those users who have their own


def online_settings(settings: Settings) -> OnlineSettings:
    chosen = settings.section("online", OnlineSettings)
    if not chosen.ham_score <= 0:
        raise settings.error("online.ham_score must be 0 or less")
    own = {f"spam_scores.{user}": score for user, score in chosen.spam_scores.items()}
    for name, score in {"spam_score": chosen.spam_score, **own}.items():
        if type(score) not in (int, float) or not score >= LEAST_SPAM_SCORE:
            raise settings.error(f"online.{name} must be {LEAST_SPAM_SCORE} or more")
    scores = {user_named(user, settings): score for user, score in chosen.spam_scores.items()}
    return chosen._replace(spam_scores=scores)


@cython.final
@cython.freelist(4)
@cython.cclass
class _Finding:
    """A score, and what it rests on."""

    score: cython.double
    spam_score: cython.double  # the threshold of the one who asks
    doubt: Signal | None  # that held the learner's score back
    signals: tuple[Signal, ...] | None  # all that fired, the one with the last word first
    opinion: Opinion
    document: Document
    features: bytes

    @cython.cfunc
    def move(self, score: cython.double, signal: Signal) -> None:
        earlier = self.signals or ()
        if score == self.score:
            self.signals = (*earlier, signal)
        else:
            self.score, self.signals, self.doubt = score, (signal, *earlier), None


@cython.final
@cython.cclass
class Judge:
    _knowledge: Knowledge
    _weights: Weights
    _doubt: Doubt
    _verifiers: frozenset[str]
    _usual_spam_score: cython.double
    _spam_scores: dict[str, float]
    _ham_score: cython.double
    _spam_steepness: cython.double

    def __init__(
        self, knowledge: Knowledge, settings: OnlineSettings, verifiers: frozenset[str]
    ) -> None:
        self._knowledge, self._weights, self._doubt = knowledge, knowledge.weights, knowledge.doubt
        self._usual_spam_score, self._ham_score, self._spam_scores = settings
        self._verifiers = verifiers
        self._spam_steepness = math.log(SPAM_PROBABILITY / (1 - SPAM_PROBABILITY)) / SPAM_SCORE

    def verdict(self, document: Document, scope: str) -> Verdict:
        return self._verdict(self._decide(document, scope, False))

    def explained(self, document: Document, scope: str) -> Verdict:
        from hamsift.engines.online.evidence import evidence_of

        found: _Finding = self._decide(document, scope, True)
        verdict, salt = self._verdict(found), self._salt(scope)
        users = self._knowledge.users_weights if salt else None
        shares = self._weights.shares(found.features, users, salt)
        evidence = evidence_of(found.document, found.features, shares)
        if verdict.reason:
            evidence.insert(0, Evidence(f"({verdict.reason})", found.score - found.opinion.score))
        return verdict._replace(evidence=tuple(evidence))

    @cython.cfunc
    def _decide(self, document: Document, scope: str, explains: cython.bint) -> _Finding:
        """Only if it `explains` does it look for links that could not move a sure score."""
        salt = self._salt(scope)
        is_mail: cython.bint = document.is_mail
        document, origin = with_origin(document) if is_mail else (document, None)
        found: _Finding = self._weigh(document, salt)
        found.spam_score = self._spam_scores.get(scope, self._usual_spam_score)
        is_clear: cython.bint = found.score < -_SURE and not salt
        is_posted: cython.bint = not is_mail and bool(document.headers or may_have_links(document))
        if is_clear and origin is None and not (is_posted or padding.is_long(found.features)):
            return found
        salts = (salt, EVERYONE) if salt else (EVERYONE,)
        case = _new_tuple(Case, (document, found.features, self._knowledge.memory, salts))
        headers: cython.double = found.opinion.headers

        who = None if origin is None else self._who(found, case, origin, scope)
        if who is sender.KNOWN_BY_RELAYS and headers >= _FORGED_HEADERS:
            who = None  # relays that many share, or that the headers do not show
        if who is not None and who in _WELCOME:
            found.move(-_lifted(-found.score), who)
        else:
            if not is_clear and found.score < _SURE and (copy := near_copy.signal(case)):
                found.move(_lifted(found.score), copy)
            if who is not None and who in _UNWELCOME:
                found.move(_lifted(found.score), who)
            elif found.score <= found.spam_score and headers > _HAMMY_HEADERS:
                found = self._unpadded(found, case, salt)
        if origin is not None:
            self._bound(found, case, origin, who)
        elif is_posted and (explains or document.headers or found.score < _SURE):
            self._by_poster(found, case)
        return found

    @cython.cfunc
    def _who(self, found: _Finding, case: Case, origin: Origin, scope: str) -> Signal | None:
        """Whether the sender is known, for better or worse, or only passes for one who is."""
        who = sender.signal(case, origin, self._verifiers)
        who = who or correspondent.written_to(case, origin, self._verifiers, _writer(scope))
        if who or (found.score > max(_BY_ONE_LESSON, found.spam_score) and not origin.has_failed):
            return who
        return impersonation.signal(case, origin, self._verifiers)

    @cython.cfunc
    def _bound(self, found: _Finding, case: Case, origin: Origin, who: Signal | None) -> None:
        """Doubt delivers: these signals take a verdict as far as unsure, and no further."""
        if who is not None and who[0] == "impersonation":
            found.move(_not_ham(found.score, self._ham_score), who)
        is_junked: cython.bint = found.score > found.spam_score and who not in _UNWELCOME
        held: cython.double = _not_spam(found.score, found.spam_score)
        if reply := correspondent.reply(case):
            found.move(held if is_junked else found.score, reply)
        elif is_junked and (forged := sender.forged_before(case, origin)):
            found.move(held, forged)
        elif is_junked and found.score < _BY_ONE_LESSON and (cloned := near_copy.original(case)):
            found.move(held, cloned)
        if origin.has_failed:
            found.move(found.score, sender.FAILED)

    @cython.cfunc
    def _by_poster(self, found: _Finding, case: Case) -> None:
        """Whatever may be an honest poster's is held for a moderator, and not junked."""
        known = poster.known(case) if case.document.headers else None
        if known is not None:
            found.move(_not_spam(found.score - _CREDIT, found.spam_score), known)
        tie = poster.tie(case)
        if tie is None or (known is not None and tie.bond == "shared"):
            return
        is_ham: cython.bint = found.score < self._ham_score
        if known is None and (tie.bond == "own" or (tie.bond == "cited" and not is_ham)):
            found.move(_lifted(found.score), tie.signal)
        else:
            found.move(_not_ham(found.score, self._ham_score), tie.signal)

    @cython.cfunc
    def _unpadded(self, whole: _Finding, case: Case, salt: int) -> _Finding:
        """The finding on one end of a long text if that alone is spam, else on the whole."""
        if not (padding.is_long(whole.features) and (end := padding.signal(case, self._weights))):
            return whole
        piece: _Finding = self._weigh(end[1], salt)
        handicap = _HANDICAP + _WHERE_LONG_IS_USUAL * sqrt(padding.share_of_long_ham(case.memory))
        handicap *= 1 + self._doubt.lopsidedness(EVERYONE) ** 4
        piece.score -= max(handicap - _PER_HEADERS * whole.opinion.headers, _HANDICAP / 2)
        piece.spam_score = whole.spam_score
        piece.doubt, piece.signals = None, (end[0], *(whole.signals or ()))
        return piece if piece.score > max(whole.spam_score, whole.score) else whole

    @cython.cfunc
    def _weigh(self, document: Document, salt: int) -> _Finding:
        """The learner's score, less the doubt."""
        found: _Finding = _Finding.__new__(_Finding)
        found.document, found.features = document, example_of(document)
        users = self._knowledge.users_weights if salt else None
        opinion: Opinion = self._weights.opinion(found.features, users, salt)
        found.opinion = opinion
        found.score = opinion.score
        if found.score > 0:
            # What a user's own lessons add is only as safe as the ham that this user has shown.
            self._rescale(found, min(found.score, opinion.shared), EVERYONE, -1)
            if salt:
                self._rescale(found, opinion.score, salt, found.score)
        return found

    @cython.cfunc
    def _rescale(
        self, found: _Finding, score: cython.double, salt: int, so_far: cython.double
    ) -> None:
        """Rescale a score so that its threshold lies at SPAM_SCORE, and take it if higher."""
        needed: cython.double
        needed, ground = self._doubt.threshold(found.document, found.opinion, salt)
        scaled: cython.double = min(score / needed, 1.0) * SPAM_SCORE + max(score - needed, 0.0)
        if scaled > so_far or not salt:
            found.score, found.doubt = scaled, ground if SPAM_SCORE < score <= needed else None

    @cython.cfunc
    def _verdict(self, found: _Finding) -> Verdict:
        score: cython.double = found.score
        odds: cython.double = score - found.spam_score + SPAM_SCORE
        odds *= self._spam_steepness if odds > 0 else _HAM_STEEPNESS
        label = (
            "spam" if score > found.spam_score else "ham" if score < self._ham_score else "unsure"
        )
        signals = found.signals or ()
        if found.doubt is not None:
            signals = (found.doubt, *signals)
        elif label == "unsure" and signals in ((), (sender.FAILED,)):
            signals = (
                _BOTH_WAYS if all(self._knowledge.weights.supports()) else FEW_HAMS,
                *signals,
            )
        names: tuple[str, ...] = ()
        reason: str = ""
        for signal in signals:
            names, reason = (*names, signal[0]), f"{reason}; {signal[1]}" if reason else signal[1]
        return _new_tuple(Verdict, (label, 1 / (1 + exp(-odds)), score, (), names, reason))

    @cython.cfunc
    def _salt(self, scope: str) -> int:
        """0 for anyone who has taught nothing."""
        if scope and any(self._knowledge.memory.tally(salt := salt_of(scope), ANY)):
            return salt
        return 0


@cython.cfunc
def _writer(scope: str) -> int:
    """The salt of the sent mail that counts: a user's own, and everyone's if no user asks."""
    return EVERYONE if scope.startswith("\0") else salt_of(scope)


@cython.cfunc
def _not_ham(score: cython.double, ham_score: cython.double) -> cython.double:
    return -_not_spam(-score, -ham_score)


@cython.cfunc
def _not_spam(score: cython.double, spam_score: cython.double) -> cython.double:
    most: cython.double = spam_score - _EDGE
    return min(score, most + _EDGE * _squashed(score - most))


@cython.cfunc
def _squashed(excess: cython.double) -> cython.double:
    """From 0 to under 1, and still in order."""
    return max(excess, 0.0) / (1 + abs(excess))


@cython.cfunc
def _lifted(score: cython.double) -> cython.double:
    """At least about _SURE, and still in order."""
    return max(score, _SURE + (max(score, -1.0) - _SURE) / 10)
