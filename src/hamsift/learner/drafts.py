# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The weights of every lane, as the solver works on them. drafts.pxd declares the class.

They are integers that follow exactly from the duals, so a lesson can leave without a trace.
Verdicts see them only once they are published, since half-way through a fit they may be far off.
"""

import cython
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.hamsift.learner.layout import (
    CELLS,
    LANES,
    UNIT,
    VIEWS,
    CellPointer,
    Lanes,
    ScoresPointer,
    SlotPointer,
    Sums,
    Table,
    TablePointer,
    VectorPointer,
    place,
    prefetch,
    sign,
)
from cython.cimports.libc.string import memset

SIZES = {"weights": cython.sizeof(Table), "drafts": 4 * LANES * CELLS}  # of its two buffers


class Drafts:
    def __init__(self, weights: memoryview, drafts: memoryview) -> None:
        self._buffers = (weights[: SIZES["weights"]], drafts[: SIZES["drafts"]])
        self.table = cython.cast(TablePointer, PyMemoryView_GET_BUFFER(weights).buf)
        self._lanes = cython.cast(cython.p_int, PyMemoryView_GET_BUFFER(drafts).buf)

    def contents(self) -> list[bytes]:
        return [buffer.tobytes() for buffer in self._buffers]

    def score(
        self, vector: VectorPointer, salt: cython.ulonglong, scores: ScoresPointer
    ) -> cython.void:
        """Add to each lane's scores."""
        features: cython.p_const_uint = vector.features
        lanes: cython.p_int = self._lanes
        sums = cython.declare(Sums)  # whole numbers would overflow in the middle of a large undo
        view: cython.int
        lane: cython.int
        at: cython.int
        for at in range(vector.size):  # or most of a fit would be spent waiting for each in turn
            prefetch(lanes + LANES * place(features[at], salt), 0, 2)
        memset(sums, 0, cython.sizeof(sums))
        for view in range(VIEWS):
            for at in range(cython.cast(cython.int, vector.counts[view])):
                cell: cython.p_int = lanes + LANES * place(features[at], salt)
                side: cython.float = sign(features[at], salt)
                for lane in range(LANES):
                    sums[view][lane] += side * cell[lane]
            features += vector.counts[view]
        for view in range(VIEWS):  # apart from the loop above, which then adds all lanes at once
            part: cython.p_double = scores.headers
            if view:
                part = scores.content
            for lane in range(LANES):
                part[lane] += sums[view][lane] * vector.values[view] / UNIT

    def move(self, vector: VectorPointer, before: SlotPointer, slot: SlotPointer) -> cython.bint:
        """Follow a lesson's duals from what they were. Says whether any weight had to."""
        features: cython.p_const_uint = vector.features
        lanes: cython.p_int = self._lanes
        salt: cython.ulonglong = slot.salt
        changes = cython.declare(Lanes)
        has_moved: cython.bint = False
        view: cython.int
        lane: cython.int
        at: cython.uint
        for view in range(VIEWS):
            value: cython.double = vector.values[view] * (UNIT if slot.is_spam else -UNIT)
            for lane in range(LANES):
                changes[lane] = _share(slot.duals[lane], view, value)
                changes[lane] -= _share(before.duals[lane], view, value)
            if changes[0] | changes[1] | changes[2] | changes[3]:
                has_moved = True
                for at in range(vector.counts[view]):
                    cell: cython.p_int = lanes + LANES * place(features[at], salt)
                    side: cython.int = sign(features[at], salt)
                    for lane in range(LANES):
                        cell[lane] += side * changes[lane]
            features += vector.counts[view]
        return has_moved

    def count(self, vector: VectorPointer, is_spam: cython.int, step: cython.int) -> cython.void:
        """Counts show at once, and those of all salts are one."""
        headers: cython.int = vector.counts[0]
        at: cython.int
        self.table.supports[is_spam] += step
        self.table.features[0][is_spam] += step * headers
        self.table.features[1][is_spam] += step * (vector.size - headers)
        cells: CellPointer = self.table.cells
        features: cython.p_const_uint = vector.features
        for at in range(vector.size):
            prefetch(cells + features[at], 0, 2)
        for at in range(vector.size):
            cells[features[at]].counts += step * (0x10000 if is_spam else 1)

    def publish(self, vector: VectorPointer, salt: cython.ulonglong) -> cython.void:
        at: cython.int
        for at in range(vector.size):
            cell: cython.uint = place(vector.features[at], salt)
            self.table.cells[cell].weight = self._lanes[LANES * cell]

    def publish_all(self) -> cython.void:
        cell: cython.int
        for cell in range(CELLS):
            self.table.cells[cell].weight = self._lanes[LANES * cell]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _share(duals: cython.p_float, view: cython.int, value: cython.double) -> cython.int:
    """What a lesson adds to the weight of each feature of a view."""
    return cython.cast(cython.int, (duals[0] + duals[2 if view else 1]) * value)
