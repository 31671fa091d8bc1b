"""From a score to a verdict: near copies, known senders, and caution where ham is scarce."""

import math
from typing import NamedTuple

from hamsift.document import Document
from hamsift.engines.online import caution
from hamsift.engines.online.learner import Learner
from hamsift.engines.online.memory import Memory, Profile
from hamsift.features.hashing import example_of, key_of
from hamsift.features.origin import origin_of
from hamsift.features.scripts import NAMES, script_of
from hamsift.features.sketch import sketch_of_example
from hamsift.verdict import Evidence, Verdict, VerdictLabel

_STEEPNESS = 7.0  # of the logistic curve from score to probability
_SURE = 0.8  # the score that a report's own word gives a message like it
# Texts can be near copies through a footer or template alone. Then ham resembles them too.
_BOILERPLATE, _BEYOND_BOILERPLATE = 0.4, 0.8
_COPY = "a near copy of reported spam"


class OnlineSettings(NamedTuple):
    spam_score: float = 0.0  # spam above this; 0 sets the line by what has been learned
    ham_score: float = -0.25  # ham below this


class Judge:
    def __init__(self, learner: Learner, memory: Memory, settings: OnlineSettings) -> None:
        self._learner = learner
        self._memory = memory
        self._shared = memory.shared
        self._spam_score, self._ham_score = settings
        self._lowest_line = settings.spam_score or caution.LOWEST_LINE

    def verdict(self, document: Document, scope: str, *, with_reason: bool = False) -> Verdict:
        """The reason is whatever the weights do not show."""
        features = example_of(document)
        own = self._memory.profile(scope) if scope else None
        learned = score = self._learner.score(features, own.salt if own else 0)
        reason = doubt = ""
        if document.is_mail and document.sender and (own or score > -_SURE):
            score, reason = self._by_origin(document, features, own, score)
        if not reason and score > self._lowest_line:
            doubt = self._doubt(document, features, own, score)
        if not reason and (doubt or score < _SURE):
            if self._is_reported_copy(document, features, own):
                score, reason, doubt = _lifted(score), _COPY, ""
        label: VerdictLabel = "ham" if score < self._ham_score else "unsure"
        if score > self._lowest_line and not doubt:
            label = "spam"
        probability = 0.5 + 0.5 * math.tanh(_STEEPNESS / 2 * score)
        if with_reason and (reason or doubt):
            why = Evidence(f"({reason or doubt})", score - learned)
            return Verdict(label, probability, score, (why,))
        return Verdict(label, probability, score)

    def _by_origin(
        self, document: Document, features: bytes, own: Profile | None, score: float
    ) -> tuple[float, str]:
        """Mail from where a reporter has taught only one class gets that class."""
        memory, sender = self._memory, key_of(document.sender)
        for profile in (own, self._shared) if own else (self._shared,):
            kept = memory.knows_sender(profile, sender, False)
            if not kept and not (profile is own and memory.knows_sender(own, sender, True)):
                continue
            origin = key_of(origin_of(document))
            if memory.knows_origin(profile, origin, True):
                return (score, "") if kept else (_lifted(score), "a sender that you reported")
            # A forger can copy an origin, but then the rest of the headers give it away.
            if (
                memory.knows_origin(profile, origin, False)
                and self._learner.route_score(features, own.salt if own else 0) < 0
            ):
                return -_lifted(-score), "a sender known for ham"
        return score, ""

    def _is_reported_copy(self, document: Document, features: bytes, own: Profile | None) -> bool:
        if not (sketch := sketch_of_example(features)):
            return False
        memory = self._memory
        profiles = (own, self._shared) if own else (self._shared,)
        for rank, profile in enumerate(profiles):
            if not (copies := list(memory.near_copies(profile, sketch, True))):
                continue
            sender = key_of(document.sender) if document.sender else 0
            closest = max(alike for alike, _ in copies)
            same_sender = any(copy.sender == sender for _, copy in copies)
            # A user may junk what the operator keeps, but a clone must not sink the original.
            objectors = profiles[: rank + 1] if same_sender else profiles
            least = closest if closest >= _BEYOND_BOILERPLATE else _BOILERPLATE
            return not any(
                memory.knows_sender(objector, sender, False)
                or any(memory.near_copies(objector, sketch, False, least))
                for objector in objectors
            )
        return False

    def _doubt(self, document: Document, features: bytes, own: Profile | None, score: float) -> str:
        """Why a high score is not yet enough, or ""."""
        script = script_of(document.text or document.subject)
        # What a user's own lessons add is only as safe as the ham that this user has shown.
        shared = min(score, self._learner.score(features)) if own else score
        if shared > self._line(self._shared, script, document, features):
            return ""
        if own and score > self._line(own, script, document, features):
            return ""
        if script and caution.is_foreign(self._shared, script):
            return f"too little ham in {NAMES[script]} script has been learned to be sure"
        return "not far enough from ham, for the amount of ham learned"

    def _line(self, profile: Profile, script: int, document: Document, features: bytes) -> float:
        if caution.is_foreign(profile, script):
            by_headers = self._learner.route_score(features, 0) > caution.FOREIGN_ROUTE
            return caution.foreign_line(profile) if by_headers else math.inf
        length = len(document.text) if document.is_mail else None
        return self._spam_score or caution.spam_line(profile, script, length)


def _lifted(score: float) -> float:
    """At least about _SURE, and still in order."""
    return max(score, _SURE + (max(score, -1.0) - _SURE) / 10)
