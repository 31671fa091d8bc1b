# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""From a score to a verdict: known senders, near copies, padding, and caution."""

import math
from typing import NamedTuple

import cython
from cython.cimports.libc.math import exp

from hamsift.document import Document
from hamsift.engines.online.caution import LOWEST_LINE, foreign_line, is_foreign, spam_line
from hamsift.engines.online.learner import Learner
from hamsift.engines.online.memory import Memory, Profile
from hamsift.engines.online.padding import end_of, handicap, is_long
from hamsift.features.hashing import example_of, key_of
from hamsift.features.origin import may_quote, origin_of
from hamsift.features.scripts import NAMES, script_of
from hamsift.features.sketch import sketch_of_example
from hamsift.verdict import Evidence, Verdict

_STEEPNESS = cython.declare(cython.double, 6.7)  # of the logistic curve from score to probability
_SURE = cython.declare(cython.double, 0.8)  # what a report's own word gives a message like it
_HAMMY_ROUTE = cython.declare(cython.double, -0.35)  # with such headers, no piece would be spam
_FORGED_ROUTE = cython.declare(cython.double, 0.2)
# A mail with hardly any text is judged on its headers, which then weigh too much.
_TERSE, _TERSE_LENGTH = 0.7, 30
# Texts can be near copies through a footer or template alone. Then ham resembles them too.
_BOILERPLATE, _BEYOND_BOILERPLATE = 0.4, 0.8
_OWN_CAUTION = 0.1  # a user's own weights have no Bayes counts to check them
LEAST_SPAM_SCORE = -0.5  # well above the scores of senders known for ham
_new_tuple = tuple.__new__  # several times quicker than a NamedTuple's constructor


class OnlineSettings(NamedTuple):
    spam_score: float = math.nan  # spam above this; unless set, by what has been learned
    ham_score: float = -0.25  # ham below this


@cython.final
@cython.cclass
class Judge:
    _learner: Learner
    _memory: Memory
    _shared: Profile
    _has_own_line: cython.bint
    _ham_score: cython.double
    _lowest_line: cython.double
    # The case in hand.
    _document: Document
    _features: bytes
    _own: Profile | None
    _score: cython.double
    _learned: cython.double  # the score by the weights alone
    _route: cython.double
    _is_terse: cython.bint
    _reason: str  # whatever decided and the weights do not show

    def __init__(self, learner: Learner, memory: Memory, settings: OnlineSettings) -> None:
        self._learner = learner
        self._memory = memory
        self._shared = memory.shared
        self._ham_score = settings.ham_score
        self._has_own_line = not math.isnan(settings.spam_score)
        self._lowest_line = settings.spam_score if self._has_own_line else LOWEST_LINE

    def verdict(self, document: Document, scope: str) -> Verdict:
        self._own = self._memory.profile(scope) if scope else None
        self._weigh(document)
        is_spam: cython.bint = self._decide()
        score: cython.double = self._score
        label = "spam" if is_spam else "ham" if score < self._ham_score else "unsure"
        return _new_tuple(Verdict, (label, 1 / (1 + exp(-_STEEPNESS * score)), score, ()))

    def explained(self, document: Document, scope: str) -> tuple[Verdict, Document]:
        """The verdict with any reason beside the weights, and the part that it rests on."""
        verdict = self.verdict(document, scope)
        if self._reason:
            why = Evidence(f"({self._reason})", self._score - self._learned)
            verdict = verdict._replace(evidence=(why,))
        return verdict, self._document

    @cython.cfunc
    def _weigh(self, document: Document) -> None:
        self._document, self._features, self._reason = document, example_of(document), ""
        salt = self._own.salt if self._own else 0
        self._learned = self._score = self._learner.score(self._features, salt)
        self._route = self._learner.route
        self._is_terse = document.is_mail and len(document.text) < _TERSE_LENGTH
        if self._is_terse and self._score < 0:  # on the spam side, the line moves instead
            self._score *= _TERSE

    @cython.cfunc
    def _decide(self) -> cython.bint:
        """Whether it is spam. May change the score."""
        document = self._document
        if self._score < -_SURE and self._own is None:
            return self._is_padded()
        if document.is_mail and document.sender and self._is_settled_by_origin():
            return self._score > self._lowest_line
        is_spam: cython.bint = self._is_over_the_line()
        if (not is_spam or self._score < _SURE) and self._is_reported_copy():
            self._score, self._reason = _lifted(self._score), "a near copy of reported spam"
            return self._score > self._lowest_line
        return is_spam or self._is_padded()

    @cython.cfunc
    def _is_settled_by_origin(self) -> cython.bint:
        """Mail from where a reporter has taught only one class gets that class."""
        memory, sender, own = self._memory, key_of(self._document.sender), self._own
        for profile in self._profiles():
            kept = memory.knows_sender(profile, sender, False)
            if not kept and not (profile is own and memory.knows_sender(profile, sender, True)):
                continue
            origin = key_of(origin_of(self._document))
            if memory.knows_origin(profile, origin, True):
                if not kept:
                    self._score, self._reason = _lifted(self._score), "a sender that you reported"
                return not kept
            # A forger can copy an origin, but then the rest of the headers give it away.
            if memory.knows_origin(profile, origin, False) and self._route < _FORGED_ROUTE:
                self._score, self._reason = -_lifted(-self._score), "a sender known for ham"
                return True
        return False

    @cython.cfunc
    def _is_reported_copy(self) -> cython.bint:
        if not (sketch := sketch_of_example(self._features)):
            return False
        memory, profiles = self._memory, self._profiles()
        for rank, profile in enumerate(profiles):
            if not (copies := memory.near_copies(profile, sketch, True)):
                continue
            sender = key_of(self._document.sender) if self._document.sender else 0
            same_sender = [copy for _, copy in copies if copy.sender == sender]
            quoting = [copy for _, copy in copies if copy.may_quote]
            if not (same_sender or quoting) and may_quote(self._document):
                return False  # someone forwards the spam, or writes about it
            closest = max([alike for alike, _ in copies])
            least = closest if closest >= _BEYOND_BOILERPLATE else _BOILERPLATE
            # A user may junk what the operator keeps, but a clone must not sink the original.
            for objector in profiles[: rank + 1] if same_sender else profiles:
                if memory.knows_sender(objector, sender, False) or memory.near_copies(
                    objector, sketch, False, least
                ):
                    return False
            return True
        return False

    @cython.cfunc
    def _is_padded(self) -> cython.bint:
        """Whether one end of a long text is spam. If so, that end becomes the case in hand."""
        whole, features, route = self._document, self._features, self._route
        if route < _HAMMY_ROUTE or not is_long(features):
            return False
        if not (taken := self._learner.spammy_end(features)):
            return False
        sketch = sketch_of_example(features)
        for profile in self._profiles():
            if self._memory.near_copies(profile, sketch, False, _BEYOND_BOILERPLATE):
                return False
        before = (self._score, self._learned, self._reason)
        self._weigh(end_of(whole, features, taken))
        self._score -= handicap(self._shared, route)
        if self._score > before[0] and self._is_over_the_line():
            self._reason = f"judged by its {'start' if taken > 0 else 'end'} alone"
            return True
        self._document, (self._score, self._learned, self._reason) = whole, before
        return False

    @cython.cfunc
    def _is_over_the_line(self) -> cython.bint:
        score: cython.double = self._score
        if score <= self._lowest_line:
            return False
        script = script_of(self._document.text or self._document.subject)
        shared: cython.double = score
        if self._own:
            # What a user's own lessons add is only as safe as the ham that this user has shown.
            shared += min(self._learner.score(self._features) - self._learned, 0.0)
        if shared > self._line(self._shared, script):
            return True
        if self._own and score > self._line(self._own, script) + _OWN_CAUTION:
            return True
        self._reason = "not far enough from ham, for the amount of ham learned"
        if script and is_foreign(self._shared, script):
            self._reason = f"too little ham in {NAMES[script]} script has been learned to be sure"
        return False

    @cython.cfunc
    def _line(self, profile: Profile, script: int) -> cython.double:
        if is_foreign(profile, script):
            return foreign_line(profile, self._learner.route)  # of the shared weights
        if self._has_own_line:
            return self._lowest_line
        return spam_line(profile, script, self._is_terse)

    @cython.cfunc
    def _profiles(self) -> tuple[Profile, ...]:
        return (self._own, self._shared) if self._own else (self._shared,)


@cython.cfunc
def _lifted(score: cython.double) -> cython.double:
    """At least about _SURE, and still in order."""
    return max(score, _SURE + (max(score, -1.0) - _SURE) / 10)
