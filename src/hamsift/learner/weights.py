# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""What the solver has published, as an opinion of an example.

The SVM's score is fused with a Bayes score from the counts of its support vectors, since the two
make different mistakes. The counts also tell how much of an example is like any learned spam.
"""

from collections.abc import Callable

import cython
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.hamsift.learner.layout import (
    UNIT,
    VIEWS,
    CellPointer,
    Opinion,
    OpinionPointer,
    Table,
    TablePointer,
    Vector,
    VectorPointer,
    load,
    place,
    prefetch,
    sign,
)
from cython.cimports.libc.math import fabs, fabsf, sqrt, tanh
from cython.cimports.libc.string import memset

from hamsift.features import views
from hamsift.mapped.file import HEADER_BYTES, MappedFile

_BAYES_WEIGHT = 0.38
_BAYES_GAIN = cython.declare(cython.double, 0.3)
_BAYES_PRIOR = cython.declare(cython.float, 0.4)
_TELLING_END = cython.declare(cython.double, 0.1)  # the words' score, were an end all the text

_WORDS = cython.declare(cython.int, views.WORDS)
_CHARACTERS = cython.declare(cython.int, views.CHARACTERS)
_STYLE = cython.declare(cython.int, views.STYLE)
_weights = cython.declare("double[9]", views.WEIGHTS)
_few = cython.declare("double[9]", views.FEW)
# Scratch: an example's counts side by side, so that several can be worked on at a time.
_counts = cython.declare("unsigned int[65536]")


class Weights:
    """weights.pxd declares it."""

    def __init__(self, mapped: Callable[[str, int], MappedFile]) -> None:
        self._data = mapped("weights", cython.sizeof(Table)).data[HEADER_BYTES:]
        self._table = cython.cast(TablePointer, PyMemoryView_GET_BUFFER(self._data).buf)
        self._bayes = _BAYES_WEIGHT

    def opinion(self, example: bytes, users: "Weights | None", salt: cython.ulonglong) -> Opinion:
        """With `users`, as corrected by the weights that those have under the salt."""
        vector = cython.declare(Vector)
        load(cython.address(vector), example, _weights, _few)
        opinion = cython.declare(Opinion)
        memset(cython.address(opinion), 0, cython.sizeof(Opinion))
        theirs: TablePointer = _table_of(users)
        features: cython.p_const_uint = vector.features
        cells: CellPointer = self._table.cells
        score: cython.double = 0
        own: cython.double = 0
        start: cython.int = 0
        view: cython.int
        at: cython.int
        for at in range(vector.size):
            prefetch(cells + features[at], 0, 2)
        for view in range(VIEWS):
            total: cython.longlong = 0
            end: cython.int = start + vector.counts[view]
            for at in range(start, end):
                total += cells[features[at]].weight
                _counts[at] = cells[features[at]].counts
            part: cython.double = total * vector.values[view] / UNIT
            score += part
            if theirs:
                total = 0
                for at in range(start, end):
                    total += _scattered(theirs, features[at], salt)
                own += total * vector.values[view] / UNIT
                part += total * vector.values[view] / UNIT
            if view == 0:
                opinion.headers = part
            elif view == _STYLE:
                opinion.style = part
            start = end
        score += self._bayes * tanh(self._leaning(cython.address(vector)))
        opinion.shared = score / (1 + self._bayes / 2)
        opinion.score = opinion.shared + own
        if opinion.score > 0:
            self._measure_familiarity(cython.address(opinion), cython.address(vector), theirs)
        return opinion

    def shares(
        self, example: bytes, users: "Weights | None", salt: cython.ulonglong
    ) -> list[float]:
        """What each feature adds to the opinion's score."""
        self.opinion(example, None, 0)  # for the counts
        theirs: TablePointer = _table_of(users)
        vector = cython.declare(Vector)
        load(cython.address(vector), example, _weights, _few)
        leaning: cython.double = self._leaning(cython.address(vector))
        slope: cython.double = self._bayes * _BAYES_GAIN / sqrt(vector.size)
        slope *= tanh(leaning) / leaning if leaning else 1
        at: cython.int = 0
        view: cython.int
        shares = []
        for view in range(VIEWS):
            balance: cython.float = _balance(self._table, cython.NULL, view > 0)
            for _ in range(vector.counts[view]):
                cell: CellPointer = self._table.cells + vector.features[at]
                share: cython.double = cell.weight * vector.values[view] / UNIT
                share += slope * _lean(cell.counts, balance)
                share /= 1 + self._bayes / 2
                if theirs:
                    own: cython.int = _scattered(theirs, vector.features[at], salt)
                    share += own * vector.values[view] / UNIT
                shares.append(share)
                at += 1
        return shares

    def spammy_end(self, example: bytes) -> int:
        """How many of the first features of WORDS, or if negative of the last, speak most clearly
        for spam. 0 if neither end is worth a second look.
        """
        vector = cython.declare(Vector)
        load(cython.address(vector), example, _weights, _few)
        words: cython.p_const_uint = vector.features + vector.counts[0] + vector.counts[1]
        count: cython.int = vector.counts[_WORDS]
        few: cython.double = _few[_WORDS]
        best: cython.double = (_TELLING_END * UNIT / vector.values[_WORDS]) ** 2 / (count + few)
        first: cython.double = 0
        last: cython.double = 0
        found: cython.int = 0
        taken: cython.int
        for taken in range(1, count * 7 // 8):
            first += self._table.cells[words[taken - 1]].weight
            last += self._table.cells[words[count - taken]].weight
            total: cython.double = max(first, last)
            if total * fabs(total) > best * (taken + few) and taken > 4:
                best, found = total * total / (taken + few), taken if first > last else -taken
        return found

    def supports(self) -> tuple[cython.int, cython.int]:
        """How many support vectors are ham, and how many spam."""
        return self._table.supports[0], self._table.supports[1]

    def _leaning(self, vector: VectorPointer) -> cython.double:
        headers: cython.int = vector.counts[0]
        total: cython.double = _leans(0, headers, _balance(self._table, cython.NULL, False), -1)
        total += _leans(headers, vector.size, _balance(self._table, cython.NULL, True), -1)
        return _BAYES_GAIN * total / sqrt(vector.size)

    def _measure_familiarity(
        self, opinion: OpinionPointer, vector: VectorPointer, theirs: TablePointer
    ) -> cython.void:
        """What users have taught only themselves makes a message familiar too."""
        headers: cython.int = vector.counts[0]
        words: cython.int = headers + vector.counts[1]
        end: cython.int = words + vector.counts[_WORDS] + vector.counts[_CHARACTERS]
        strange: cython.int = 0
        at: cython.int
        for at in range(end if theirs else 0):
            _counts[at] += theirs.cells[vector.features[at]].counts
        for at in range(headers):
            strange += _counts[at] <= 0xFFFF
        opinion.header_features = headers
        opinion.strange_headers = strange / max(headers, 1.0)
        opinion.telling_words = _leans(words, end, _balance(self._table, theirs, True), 0)
        opinion.telling_words /= max(end - words, 1)
        hams: cython.double = self._table.supports[0] + (theirs.supports[0] if theirs else 0)
        size: cython.double = self._table.features[1][0] + (theirs.features[1][0] if theirs else 0)
        opinion.against_ham = (vector.size - headers) * (hams + 1) / (size + vector.size - headers)


@cython.cfunc
def _table_of(weights: object) -> TablePointer:
    return cython.NULL if weights is None else cython.cast(Weights, weights)._table


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _scattered(table: TablePointer, feature: cython.uint, salt: cython.ulonglong) -> cython.int:
    weight: cython.int = sign(feature, salt) * table.cells[place(feature, salt)].weight
    return weight


@cython.cfunc
@cython.exceptval(check=False)
def _balance(table: TablePointer, other: TablePointer, is_content: cython.bint) -> cython.float:
    """What evens out the amounts of the two classes, so that the wordier has no edge."""
    ham: cython.double = table.features[is_content][0] + 100
    spam: cython.double = table.features[is_content][1] + 100
    if other:
        ham, spam = ham + other.features[is_content][0], spam + other.features[is_content][1]
    # Scarce spam is more than made up for. The same for scarce ham would feed on itself: spam that
    # is then missed gets reported, and the ham becomes scarcer yet.
    return sqrt(ham / spam * sqrt(max(ham / spam, 1.0)))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _lean(counts: cython.uint, balance: cython.float) -> cython.float:
    """From -1 for a feature of ham alone to 1 for one of spam alone; weak ones count for little."""
    spam: cython.float = cython.cast(cython.int, counts >> 16) * balance * balance
    ham: cython.float = cython.cast(cython.int, counts & 0xFFFF)
    lean: cython.float = (spam - ham) / (spam + ham + _BAYES_PRIOR * balance)
    return lean * fabsf(lean)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _leans(
    start: cython.int, end: cython.int, balance: cython.float, least: cython.int
) -> cython.double:
    """The sum over a span of `_counts`, with each taken to be at least `least`."""
    unit: cython.int = 1 << 14
    total: cython.int = 0  # whole numbers, which the compiler may add several at a time
    at: cython.int
    for at in range(start, end):
        total += max(cython.cast(cython.int, unit * _lean(_counts[at], balance)), least * unit)
    return total / cython.cast(cython.double, unit)
