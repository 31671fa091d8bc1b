"""An opinion of a report by what everyone else has taught, trusted or not.

It is a learner of its own, so that it is the same for every engine, and so that users can earn
trust before anyone has it. Reporters are dealt into its folds, and each is heard by the folds
without them: nobody earns trust by agreeing with their own earlier reports.
"""

from hamsift.learner.solver import Solver
from hamsift.mapped.file import MappedFolder

_ROOM = 4 << 20
_ENOUGH = 5  # support vectors of each class before it has an opinion
_OWN_DOING = 0.5  # a reporter's fold adds this much only to the like of what it has reported


class Referee:
    def __init__(self, files: MappedFolder, *, create: bool) -> None:
        self._solver = Solver(files.opener("referee-", create=create), _ROOM)
        self._lean: float | None = None  # kept until the next fit, since it reads the whole pool

    def margin(self, features: bytes, is_spam: bool, fold: int) -> float:
        """About 1 where it would have said the same, and -1 where the opposite."""
        if min(self._solver.supports()) < _ENOUGH:
            return 0.0
        side = 1 if is_spam else -1
        blind, informed = self._solver.scores(features, fold)
        # Taught mostly one class, it leans to that class in everything.
        if self._lean is None:
            self._lean = self._solver.pool.lean()
        margin = side * (blind - self._lean)
        is_repeat = side * (informed - blind) > _OWN_DOING
        return min(margin, 0.0) if is_repeat else margin

    def learn(self, lessons: list[tuple[int, bytes, bool, int]]) -> None:
        """Each has a position, features, whether it is spam, and a fold."""
        for lesson in lessons:
            self._solver.add(*lesson, 1.0)
        self._fit()

    def forget(self, positions: set[int]) -> None:
        self._solver.remove(positions)
        self._fit()

    def verify(self) -> None:
        self._solver.verify()

    def _fit(self) -> None:
        self._solver.fit(is_rough=True)  # it learns often, and only its plainer opinions count
        self._lean = None
