"""Brings lessons to the learner and the signals' memory. Only a process that writes needs it."""

from collections.abc import Sequence

from hamsift.engines.base import Lesson
from hamsift.engines.online.knowledge import Example, Knowledge, salt_of
from hamsift.learner.levels import Levels, levels_of
from hamsift.learner.solver import Solver
from hamsift.mapped.file import MappedFolder
from hamsift.signals.memory import ANY

_LAST_STIR = 600.0  # solves a small store to the end, and bounds the time of a large one
_MARGIN_IF_SHARED = 0.8  # or a user's own weights would amplify the shared fit's last errors
_ROOM = 32 << 20  # for each class, which is some 5,000 mails beside the support vectors
# Held out beyond these, a label is plainly contradicted. It takes more to doubt a ham, since the
# hardest hams are what keeps their like from being lost.
_DOUBTFUL_SPAM, _DOUBTFUL_HAM = -0.3, 0.6


class Teacher:
    def __init__(self, files: MappedFolder, knowledge: Knowledge, create: bool) -> None:
        self._files = files
        self._knowledge = knowledge
        self._shared = Solver(files.opener("", create=create), _ROOM)
        self._own: Solver | None = None

    def update(
        self,
        removed: Sequence[int],
        lessons: Sequence[tuple[Lesson, Example]],
        *,
        is_rough: bool = False,
        to_the_end: bool = False,
    ) -> None:
        memory = self._knowledge.memory
        is_personal = any(lesson.scope and example.features for lesson, example in lessons)
        if is_personal and not self._knowledge.has_users():
            self._own = Solver(self._files.opener("users-", create=True), _ROOM, self._shared)
            self._knowledge.note_users()
        solvers = self._solvers()
        for solver in solvers if removed else ():
            solver.remove(set(removed))
        for position in removed:
            memory.erase(position)
        for (position, identity, is_spam, scope, weight), (features, trace) in lessons:
            fold, salt = int.from_bytes(identity[-4:]), salt_of(scope)
            if not features:  # sent mail, which only the signals know of
                memory.remember(position, trace, False, salt, True)
                continue
            if weight:
                self._shared.add(position, features, is_spam, fold, weight)
            if scope:
                margin = _MARGIN_IF_SHARED if weight == 1 else 1.0
                solvers[-1].add(position, features, is_spam, fold, 1.0, salt, margin)
            if scope or weight == 1:
                memory.remember(position, trace, is_spam, salt, weight == 1)
        stirred = 0.0
        for solver in solvers:
            stirred, salts = solver.fit(_LAST_STIR if to_the_end else stirred, is_rough)
            for salt, (hard, weak) in solver.pool.borderline(salts, *Levels()).items():
                levels = levels_of(hard, weak, memory.tally(salt, ANY)[1])
                self._knowledge.doubt.note_levels(salt, levels)

    def doubtful(self) -> list[int]:
        margins = sorted(
            (score if is_spam else -score, position)
            for solver in self._solvers()
            for position, is_spam, score in solver.pool.held_out()
            if (score < _DOUBTFUL_SPAM if is_spam else score > _DOUBTFUL_HAM)
        )
        return list(dict.fromkeys(position for _, position in margins))

    def verify(self) -> None:
        for solver in self._solvers():
            solver.verify()

    def _solvers(self) -> list[Solver]:
        if self._own is None and self._knowledge.has_users():
            self._own = Solver(self._files.opener("users-"), _ROOM, self._shared)
        return [self._shared] if self._own is None else [self._shared, self._own]
