# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""A linear SVM that dual coordinate descent keeps near its optimum as lessons come and go.

The optimum depends on the lessons alone, which is why no history can lead the model astray.
Three more SVMs are solved alongside, in the same cache lines, each blind to one fold of the
lessons. So every lesson has a held-out score: about what it would get had it never been learned.
"""

from collections.abc import Callable

import cython
from cython.cimports.hamsift.learner.drafts import Drafts
from cython.cimports.hamsift.learner.layout import (
    CELLS,
    GONE,
    LANES,
    LEAVING,
    MOVED,
    SETTLED,
    Scores,
    Slot,
    SlotPointer,
    Vector,
    VectorPointer,
    load,
)
from cython.cimports.hamsift.learner.pool import Pool
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.string import memset

from hamsift.errors import Outdated
from hamsift.features import views
from hamsift.learner.drafts import SIZES
from hamsift.mapped.file import HEADER_BYTES, MappedFile

_FOLDS = cython.declare(cython.int, LANES - 1)
_SLACK = cython.declare(cython.double, 0.06)  # 1/2C of the squared hinge loss
# The headers and the content must each reach part of the margin alone, or whichever is easier
# would leave the other untrained. Headers get more slack, since some mail has none of use.
_PART_MARGINS = (0.45, 0.55)
_HEADER_SLACK = cython.declare(cython.double, 0.2)

# How hard it works. A step's size is how far it moves its own lesson's score.
_EFFORT = 40_000  # features read in answer to a step of 1
_UNDO_EFFORT = 40  # times as many
_UPHEAVAL = 10  # after so much change, no lesson is taken to be where it was
_UNSETTLED = 0.02  # while steps are this large, a fit goes on regardless
# A run of one class tilts all the scores of a small store, by steps that are each slight.
_SMALL, _MOST_STRICTNESS = 5000, 4  # lessons; and how many times smaller the steps must then be
_ROUGHNESS = 4  # times less effort, and larger steps
_SETTLED = cython.declare(cython.double, 0.0015)  # a round of such steps ends it early
_TRIMMED_EVERY = 64  # lessons
_MOST_ROUNDS = cython.declare(cython.int, 1000)  # so that damaged weights cannot hold it for ever
_REST = cython.declare(cython.double, 20)  # rounds that pass a lesson by, for each 1 it has spare

_weights = cython.declare("double[9]", views.WEIGHTS)
_few = cython.declare("double[9]", views.FEW)


@cython.final
@cython.cclass
class Solver:
    """Salt 0 is one model for all. With a `base`, each salt's weights correct the base's score."""

    pool = cython.declare(Pool, visibility="readonly")
    drafts = cython.declare(Drafts, visibility="readonly")
    _base: Drafts
    _moved: list[int]  # the places of the lessons that are to be published
    _is_rough: cython.bint  # the fit at hand
    _header_margin: cython.double  # 0 for no constraints on the parts
    _content_margin: cython.double

    def __init__(
        self, mapped: Callable[[str, int], MappedFile], room: int, base: "Solver | None" = None
    ) -> None:
        """`mapped` opens a file by name, or makes it with so many bytes."""
        self.drafts = Drafts(*[mapped(*file).data[HEADER_BYTES:] for file in SIZES.items()])
        self.pool = Pool(mapped("slots", 0), mapped("examples", 0), room)
        self._base, self._moved = base and base.drafts, []
        self._header_margin, self._content_margin = (0, 0) if base else _PART_MARGINS

    def add(
        self,
        position: int,
        example: bytes,
        is_spam: bool,
        fold: int,
        weight: float,
        salt: int = 0,
        margin: float = 1.0,
    ) -> None:
        """It counts from the next `fit` on, as does `remove`. Any number will do for a fold."""
        cap = INFINITY if weight >= 1 else weight
        self.pool.add(position, example, is_spam, salt, 1 + fold % _FOLDS, cap, margin)

    def remove(self, positions: set[int]) -> None:
        self.pool.dismiss(positions)

    def fit(self, stirred: cython.double = 0, is_rough: bool = False) -> tuple[float, set[int]]:
        """Gives how much changed, and for which salts that may show in the held-out scores.

        `stirred` is how much the base changed. A fit that `is_rough` stops sooner, and farther
        from the optimum.
        """
        self._is_rough = is_rough
        waiting = self.pool.take_waiting()
        changes = {salt: self._take_in(salt, waiting[salt]) for salt in sorted(waiting)}
        if stirred:
            self._settle(self.pool.members(None), stirred, stirred > _UPHEAVAL)
        moved = self._publish()
        if self.pool.size % _TRIMMED_EVERY < sum(map(len, waiting.values())):
            self.pool.trim()
        salts = {salt for salt, change in changes.items() if change}
        return sum(changes.values()), salts | moved if stirred > _UPHEAVAL else salts

    def scores(self, example: bytes, fold: int) -> tuple[float, float]:
        """By the lessons of the other folds, and by all."""
        vector = cython.declare(Vector)
        scores = cython.declare(Scores)
        memset(cython.address(scores), 0, cython.sizeof(Scores))
        load(cython.address(vector), example, _weights, _few)
        self.drafts.score(cython.address(vector), 0, cython.address(scores))
        lane: cython.int = 1 + fold % _FOLDS
        return scores.headers[lane] + scores.content[lane], scores.headers[0] + scores.content[0]

    def supports(self) -> tuple[int, int]:
        return self.drafts.table.supports[0], self.drafts.table.supports[1]

    def verify(self) -> None:
        """Raises Outdated unless the weights and counts are those that the duals give."""
        twin: Drafts = Drafts(*[memoryview(bytearray(size)) for size in SIZES.values()])
        vector = cython.declare(Vector)
        unlearned = cython.declare(Slot)
        memset(cython.address(unlearned), 0, cython.sizeof(Slot))
        at: cython.int
        self.pool.refresh()
        for at in range(self.pool.size):
            slot: SlotPointer = self.pool.slots + at
            if slot.state != GONE:
                self._load(slot, cython.address(vector))
                twin.move(cython.address(vector), cython.address(unlearned), slot)
                twin.count(cython.address(vector), slot.is_spam, slot.is_counted)
        twin.publish_all()
        if twin.contents() != self.drafts.contents():
            raise Outdated

    @cython.cfunc
    def _take_in(self, salt: int, waiting: list[int]) -> cython.double:
        """Step on each of one salt's leaving and new lessons, and let the others answer."""
        members = None  # most lessons change nothing, and need no look at the others
        added: cython.double = 0
        undone: cython.double = 0
        at: cython.int
        for number, at in enumerate(waiting, 1):
            slot: SlotPointer = self.pool.slots + at
            if slot.state == LEAVING:
                undone += self._step(slot)
                self._moved.append(at)
                continue
            if change := self._step(slot):
                members = members or self.pool.members(salt)
                self._sweep(members, len(members) // 4 - len(waiting) + number, change, INFINITY)
                added += change
        # Those that a lesson balanced, or kept outside the margin, must all see it go.
        undone *= _UNDO_EFFORT
        if added or undone:
            members = members or self.pool.members(salt)
            self._settle(members, undone + min(added, 2 * _UPHEAVAL), undone > 0)
        return added + undone

    @cython.cfunc
    def _settle(self, members: bytes, change: cython.double, wake: cython.bint) -> None:
        at: cython.int
        for at in range(len(members) // 4 if wake else 0):
            self.pool.slots[_places(members)[at]].rest = 0
        strictness: cython.double = min(max(_SMALL / (len(members) // 4 + 1), 1), _MOST_STRICTNESS)
        unsettled = _ROUGHNESS * _UNSETTLED if self._is_rough else _UNSETTLED / strictness
        self._sweep(members, len(members) // 4, change, unsettled)

    @cython.cfunc
    def _sweep(
        self, members: bytes, count: cython.int, change: cython.double, unsettled: cython.double
    ) -> None:
        """Answer a change with steps on the first members, in an order that scatters them evenly.

        It ends with a quiet round, or when its budget is spent and the steps are not `unsettled`.
        """
        places: cython.p_int = _places(members)
        budget: cython.double = change * _EFFORT / (_ROUGHNESS if self._is_rough else 1)
        cursor: cython.uint = count * 0x61C88647 + cython.cast(cython.uint, min(budget, 1e9))
        cursor *= cursor * 0x2545F491  # starts anywhere, but the same for the same lessons
        lately: cython.double = 0  # the mean step
        for _round in range(_MOST_ROUNDS):
            if budget <= 0 and lately <= unsettled:
                return
            moved: cython.double = 0
            steps: cython.int = 0
            for _ in range(count):
                cursor += cython.cast(cython.uint, 0x9E3779B9)
                chosen: cython.int = cython.cast(cython.ulonglong, cursor) * count >> 32
                slot: SlotPointer = self.pool.slots + places[chosen]
                budget -= 2
                if slot.rest:
                    slot.rest -= 1
                elif slot.state != GONE:
                    change = self._step(slot)
                    moved, steps, budget = moved + change, steps + 1, budget - slot.length / 4 - 50
                    lately += (change - lately) / 32
                if budget < 0 and lately <= unsettled:
                    return
            if not moved > _SETTLED * steps:
                return

    @cython.cfunc
    def _step(self, slot: SlotPointer) -> cython.double:
        """Move a lesson's duals to their best values, given all others."""
        vector = cython.declare(Vector)
        scores = cython.declare(Scores)
        before = cython.declare(Slot, slot[0])
        memset(cython.address(scores), 0, cython.sizeof(Scores))
        self._load(slot, cython.address(vector))
        self.drafts.score(cython.address(vector), slot.salt, cython.address(scores))
        if self._base is not None:
            self._base.score(cython.address(vector), 0, cython.address(scores))
        slot.held_out = scores.headers[slot.fold] + scores.content[slot.fold]
        side: cython.int = 1 if slot.is_spam else -1
        share: cython.double = vector.headers
        spare: cython.double = 1
        change: cython.double = 0
        lane: cython.int
        slot.is_support = False
        for lane in range(LANES):
            if lane == slot.fold:
                continue
            duals: cython.p_float = slot.duals[lane]
            whole: cython.double = (
                side * (scores.headers[lane] + scores.content[lane]) - slot.margin
            )
            moved: cython.double = 0
            spare = min(spare, whole)
            if share and self._header_margin:
                headers: cython.double = side * scores.headers[lane] - self._header_margin
                content: cython.double = side * scores.content[lane] - self._content_margin
                spare = min(spare, 2 * headers, 2 * content)
                moved += _solve(duals + 1, -headers, share, _HEADER_SLACK, slot.cap)
                moved += _solve(duals + 2, -content, 1 - share, _SLACK, slot.cap)
            moved += _solve(duals, -whole - moved, 1, _SLACK, slot.cap)
            change += fabs(moved) / _FOLDS
            slot.is_support |= _supports(duals)
        slot.rest = cython.cast(cython.int, _REST * max(spare, 0.0))
        has_moved: cython.bint = self.drafts.move(
            cython.address(vector), cython.address(before), slot
        )
        if has_moved and slot.state == SETTLED:
            slot.state = MOVED
            self._moved.append(slot - self.pool.slots)
        # Counts have 16 bits and cannot be given in part, so they take lessons of some weight.
        fits: cython.bint = slot.is_counted or self.drafts.table.supports[slot.is_spam] < 0xFFFF
        slot.is_counted = fits and slot.cap >= 0.5 and _supports(slot.duals[0])
        if step := cython.cast(cython.int, slot.is_counted - before.is_counted):
            self.drafts.count(cython.address(vector), slot.is_spam, step)
        return change

    @cython.cfunc
    def _publish(self) -> set[int]:
        """Show verdicts the drafts, and erase what has left. Gives the salts that moved."""
        vector = cython.declare(Vector)
        length: cython.longlong = 0
        at: cython.int
        moved, self._moved = self._moved, []
        for at in moved:
            length += self.pool.slots[at].length
        is_much: cython.bint = length > 2 * CELLS
        if is_much:
            self.drafts.publish_all()
        salts = set()
        for at in moved:
            slot: SlotPointer = self.pool.slots + at
            salts.add(slot.salt)
            if not is_much:
                self._load(slot, cython.address(vector))
                self.drafts.publish(cython.address(vector), slot.salt)
            if slot.state == LEAVING:
                self.pool.erase(slot)
            else:
                slot.state = SETTLED
        return salts

    @cython.cfunc
    @cython.inline
    def _load(self, slot: SlotPointer, vector: VectorPointer) -> None:
        load(vector, self.pool.example(slot), _weights, _few)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _solve(
    dual: cython.p_float,
    shortfall: cython.double,
    norm: cython.double,
    slack: cython.double,
    cap: cython.double,
) -> cython.double:
    """Move one dual to its best value. Returns what that adds to the margin."""
    before: cython.double = dual[0]
    dual[0] = min(max(before + (shortfall - slack * before) / (norm + slack), 0.0), cap)
    change: cython.double = dual[0] - before
    return change * norm


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _supports(duals: cython.p_float) -> cython.bint:
    return bool(duals[0] + duals[1] + duals[2] > 0)


@cython.cfunc
@cython.inline
def _places(members: bytes) -> cython.p_int:
    return cython.cast(cython.p_int, cython.cast(cython.p_char, members))
