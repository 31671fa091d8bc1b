"""From a score to a verdict: near copies, known senders, and caution where ham is scarce."""

import math
from typing import NamedTuple

from hamsift.document import Document
from hamsift.engines.online.learner import Learner
from hamsift.engines.online.memory import Memory, Profile
from hamsift.features.hashing import example_of, key_of
from hamsift.features.origin import origin_of
from hamsift.features.scripts import NAMES, script_of
from hamsift.features.sketch import sketch_of_example
from hamsift.verdict import Evidence, Verdict, VerdictLabel

_STEEPNESS = 7.0  # of the logistic curve from score to probability
_SURE = 0.8  # the score that a report's own word gives a message like it
_CAUTION = 0.45  # how much higher the line lies while hardly any ham is known
_CAUTION_HALVED = 100  # the number of hams by which that is down to half


class OnlineSettings(NamedTuple):
    spam_score: float = 0.5  # spam above this
    ham_score: float = -0.25  # ham below this


class Judge:
    def __init__(self, learner: Learner, memory: Memory, settings: OnlineSettings) -> None:
        self._learner = learner
        self._memory = memory
        self._shared = memory.shared
        self._spam_score, self._ham_score = settings

    def verdict(self, document: Document, scope: str) -> Verdict:
        """Its evidence holds only what the weights do not show."""
        features = example_of(document)
        own = self._memory.profile(scope) if scope else None
        learned = score = self._learner.score(features, own.salt if own else 0)
        reason = ""
        if document.is_mail and document.sender and (own or score > -_SURE):
            score, reason = self._by_origin(document, features, own, score)
        if not reason and score < self._spam_score + _CAUTION:
            if self._is_reported_copy(document, features, own):
                score, reason = _lifted(score), "a near copy of reported spam"
        label: VerdictLabel = "ham" if score < self._ham_score else "unsure"
        if score > self._spam_score:
            label = "spam"
            if not reason and (doubt := self._doubt(document, features, own, score)):
                label, reason = "unsure", doubt
                if self._is_reported_copy(document, features, own):
                    label, reason = "spam", "a near copy of reported spam"
        probability = 0.5 + 0.5 * math.tanh(_STEEPNESS / 2 * score)
        evidence = (Evidence(f"({reason})", score - learned),) if reason else ()
        return Verdict(label, probability, score, evidence)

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
            return not any(
                memory.knows_sender(objector, sender, False)
                or any(alike >= closest for alike, _ in memory.near_copies(objector, sketch, False))
                for objector in objectors
            )
        return False

    def _doubt(self, document: Document, features: bytes, own: Profile | None, score: float) -> str:
        """Why a score above the line is not yet enough, or ""."""
        script = script_of(document.text or document.subject)
        hams = _hams_in(self._shared, script)
        if own:
            # What a user's own lessons add is only as safe as the ham that this user has shown.
            shared_suffices = self._learner.score(features) > self._line(hams)
            hams = max(hams * shared_suffices, _hams_in(own, script))
        if score > self._line(hams):
            return ""
        kind = f"ham in {NAMES[script]} script" if script else "ham"
        return f"too little {kind} has been learned to be sure"

    def _line(self, hams: int) -> float:
        if not hams:
            return math.inf
        return self._spam_score + _CAUTION / (1 + (hams / _CAUTION_HALVED) ** 2)


def _hams_in(profile: Profile, script: int) -> int:
    return profile.ham_by_script[script] if script else sum(profile.ham_by_script)


def _lifted(score: float) -> float:
    """At least about _SURE, and still in order."""
    return max(score, _SURE + (max(score, -1.0) - _SURE) / 10)
