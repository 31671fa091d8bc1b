# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The lessons that the solver can return to: every support vector, and as many others as fit."""

import cython
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.hamsift.learner.layout import (
    CELLS,
    GONE,
    LANES,
    LEAVING,
    VIEWS,
    Slot,
    SlotPointer,
)
from cython.cimports.libc.string import memcpy, memset

from hamsift.errors import Outdated
from hamsift.mapped.file import HEADER_BYTES, MappedFile

_HEADER = cython.declare(cython.int, HEADER_BYTES)
_SLOT_COST = cython.declare(cython.int, 2000)  # bytes, so that short texts cannot be too many
# The support vectors of a large store take gigabytes. Examples beyond this offset are copied in and
# out as they are needed, so that a process's memory does not grow with them.
_RESIDENT = cython.declare(cython.longlong, 12 << 20)
_LONGEST = 4 << 16  # bytes of an example


class Pool:
    """pool.pxd declares it for the solver. `slots` holds until the pool next changes."""

    def __init__(self, slots: MappedFile, examples: MappedFile, room: int) -> None:
        """Beside its support vectors, each class keeps so many bytes of lessons."""
        self._slots_file, self._examples_file, self._room = slots, examples, room
        self._copied = memoryview(bytearray(_LONGEST))
        self._waiting = {}  # type: dict[int, list[int]]
        self.refresh()

    def refresh(self) -> None:
        """After another process may have written."""
        self.slots = cython.cast(SlotPointer, _start(self._slots_file.data) + _HEADER)
        self.size = (self._slots_file.used - _HEADER) // cython.sizeof(Slot)
        self._examples, self._used = _start(self._examples_file.data), self._examples_file.used

    def add(
        self,
        position: int,
        example: bytes,
        is_spam: bool,
        salt: int,
        fold: int,
        cap: float,
        margin: float = 1.0,
    ) -> None:
        offset: cython.longlong = self._examples_file.extend(len(example))
        self._slots_file.extend(cython.sizeof(Slot))
        self.refresh()
        self._write(offset, example)
        slot: SlotPointer = self.slots + self.size - 1
        memset(slot, 0, cython.sizeof(Slot))
        slot.position, slot.salt, slot.offset, slot.length = position, salt, offset, len(example)
        slot.is_spam, slot.fold, slot.cap, slot.margin = is_spam, fold, cap, margin
        self._waiting.setdefault(salt, []).append(self.size - 1)

    def dismiss(self, positions: set[int]) -> None:
        """Mark lessons for the solver to take out."""
        self.refresh()
        least: cython.longlong = min(positions)
        most: cython.longlong = max(positions)
        at: cython.int
        for at in range(self.size):
            slot: SlotPointer = self.slots + at
            if least <= slot.position <= most and slot.position in positions:
                slot.state, slot.cap = LEAVING, 0
                self._waiting.setdefault(slot.salt, []).append(at)

    def take_waiting(self) -> dict[int, list[int]]:
        """For each salt, the places of the lessons that were dismissed, and then added."""
        self.refresh()
        waiting, self._waiting = self._waiting, {}
        return waiting

    def members(self, salt: int | None) -> bytes:
        """The places of one salt's slots, or of all, as 32-bit numbers."""
        wanted: cython.ulonglong = salt or 0
        takes_all: cython.bint = salt is None
        members: bytes = bytes(4 * self.size + 4)
        places: cython.p_int = cython.cast(cython.p_int, cython.cast(cython.p_char, members))
        count: cython.int = 0
        at: cython.int
        for at in range(self.size):
            places[count] = at
            count += takes_all or self.slots[at].salt == wanted
        return members[: 4 * count]

    def borderline(
        self, salts: set[int], ham_above: cython.float, spam_below: cython.float
    ) -> dict[int, tuple[list[float], list[float]]]:
        """For each salt, the held-out scores of such hams, and of such spams."""
        self.refresh()
        found: dict[int, tuple[list[float], list[float]]] = {salt: ([], []) for salt in salts}
        only: cython.ulonglong = min(salts, default=0)
        are_many: cython.bint = len(salts) > 1
        at: cython.int
        for at in range(self.size if salts else 0):
            slot: SlotPointer = self.slots + at
            score: cython.float = slot.held_out
            is_such: cython.bint = score < spam_below if slot.is_spam else score > ham_above
            is_such &= slot.cap >= 1
            if is_such and (slot.salt in found if are_many else slot.salt == only):
                found[slot.salt][slot.is_spam & 1].append(score)
        return found

    def held_out(self) -> list[tuple[int, bool, float]]:
        """The position, the class and the held-out score of each support vector."""
        self.refresh()
        scores = []
        at: cython.int
        for at in range(self.size):
            slot: SlotPointer = self.slots + at
            if slot.is_support:
                scores.append((slot.position, bool(slot.is_spam), slot.held_out))
        return scores

    def lean(self) -> float:
        """The middle between the two classes' mean held-out scores."""
        self.refresh()
        sums = cython.declare(cython.double[4], [0, 0, 0, 0])  # type: ignore[misc, valid-type]
        at: cython.int
        for at in range(self.size):
            slot: SlotPointer = self.slots + at
            sums[slot.is_spam & 1] += slot.held_out
            sums[2 + (slot.is_spam & 1)] += slot.state != GONE
        return float(sums[0] / max(sums[2], 1.0) + sums[1] / max(sums[3], 1.0)) / 2

    def example(self, slot: SlotPointer) -> cython.p_char:
        """Holds until the next call. Refuses a damaged one, which would lead outside the tables."""
        words: cython.longlong = slot.length // 4
        if not (_HEADER <= slot.offset <= self._used - slot.length and words > VIEWS):
            raise Outdated
        example: cython.p_char = self._examples + slot.offset
        if slot.offset + slot.length > _RESIDENT:
            self._examples_file.read(slot.offset, slot.length, self._copied)
            example = _start(self._copied)
        numbers: cython.p_uint = cython.cast(cython.p_uint, example)
        total: cython.longlong = VIEWS
        bits: cython.uint = 0
        at: cython.longlong
        for at in range(VIEWS):
            total += numbers[at]
        for at in range(VIEWS, words):
            bits |= numbers[at]
        if total != words or bits >= CELLS or slot.is_spam > 1 or slot.fold >= LANES:
            raise Outdated
        return example

    def _write(self, offset: cython.longlong, example: bytes) -> cython.int:
        if offset + len(example) > _RESIDENT:
            self._examples_file.write(offset, example)
        else:
            memcpy(self._examples + offset, cython.cast(cython.p_char, example), len(example))
        return 0

    def erase(self, slot: SlotPointer) -> cython.int:
        """Of a lesson that adds nothing to the weights."""
        length: cython.uint = slot.length
        self.example(slot)  # a damaged slot must not erase anything else
        self._write(slot.offset, bytes(length))
        memset(slot, 0, cython.sizeof(Slot))
        slot.state, slot.length = GONE, length
        return 0

    def trim(self) -> None:
        """Once it is half over its room, drop the lessons that lie farthest outside the margin."""
        costs = cython.declare(cython.longlong[2], [0, 0])  # type: ignore[misc, valid-type]
        slot: SlotPointer
        at: cython.int
        for at in range(self.size):
            slot = self.slots + at
            costs[slot.is_spam & 1] += 0 if slot.is_support else slot.length + _SLOT_COST
        if 2 * max(costs[0], costs[1]) <= 3 * self._room:
            return
        margins = []
        for at in range(self.size):
            slot = self.slots + at
            if not slot.is_support and slot.state != GONE:
                margins.append((slot.held_out if slot.is_spam else -slot.held_out, at))
        costs[0] = costs[1] = 0
        for _, at in sorted(margins):
            slot = self.slots + at
            costs[slot.is_spam & 1] += slot.length + _SLOT_COST
            if costs[slot.is_spam & 1] > self._room:
                slot.state = GONE
        self._compact()

    def _compact(self) -> None:
        kept: cython.int = 0
        end: cython.longlong = _HEADER
        at: cython.int
        for at in range(self.size):
            slot: SlotPointer = self.slots + at
            if slot.state != GONE:
                if slot.offset < end:
                    raise Outdated
                if slot.offset > end:
                    self._write(end, self.example(slot)[: slot.length])
                slot.offset, end = end, end + slot.length
                self.slots[kept] = slot[0]
                kept += 1
        self._examples_file.shrink(end)
        self._slots_file.shrink(_HEADER + kept * cython.sizeof(Slot))
        self.refresh()


@cython.cfunc
def _start(data: object) -> cython.p_char:
    return cython.cast(cython.p_char, PyMemoryView_GET_BUFFER(data).buf)
