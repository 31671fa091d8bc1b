# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The mathematics: an SVM trained by dual coordinate descent, fused with Bayes counts.

A lesson that falls inside the margin gets a slot, which keeps its example and exactly what it
has added to the weights. Weights are integers, so taking a slot out leaves no trace.

A user's weights correct the shared score. All users share one table, each scattered over it by
a salt of their own and with random signs, so that the others are only faint noise (Weinberger
et al., "Feature hashing for large scale multitask learning", 2009). Salt 0 is the shared model.
"""

from typing import Any

import cython
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.libc.math import fabs, fabsf, lrint, sqrt, tanh
from cython.cimports.libc.string import memcpy, memset

from hamsift.engines.base import Outdated
from hamsift.engines.online.mapped import MappedFile
from hamsift.features import views

FULL_CAP = 10.0  # the most weight that one lesson can take
_SLACK = cython.declare(cython.double, 0.06)  # 1/2C of the squared hinge loss
_NEWS = cython.declare(cython.double, 0.9)  # a lesson with a greater margin gets no slot
# The headers and the content must each reach part of the margin alone, or whichever is easier
# would leave the other untrained. Headers get more slack, since some mail has none of use.
_ROUTE_MARGIN = cython.declare(cython.double, 0.45)
_ROUTE_SLACK = cython.declare(cython.double, 0.2)
_CONTENT_MARGIN = cython.declare(cython.double, 0.55)
_DISTINCT_ROUTE = cython.declare(cython.double, 0.3)  # the least share that makes them of use
_NOVEL_ROUTE = cython.declare(cython.double, 0.22)  # this share of headers is new in any mail
_MOST_DOUBT = cython.declare(cython.double, 0.8)  # or made-up headers would excuse any spam
_FEW = cython.declare(cython.double, 15)  # a view with so few features counts half
_TELLING_END = cython.declare(cython.double, 0.1)  # the words' score, were an end all the text
_BAYES_WEIGHT = cython.declare(cython.double, 0.38)
_BAYES_GAIN = cython.declare(cython.double, 0.3)
_BAYES_PRIOR = cython.declare(cython.float, 0.7)
_UNIT = cython.declare(cython.double, 1 << 22)  # the integer that stands for a weight of 1
_MOST_FEATURES = cython.declare(cython.int, 65536)
_MOST_COUNTED = cython.declare(cython.int, 0xFFFF)

_VIEWS = cython.declare(cython.int, 8)
_LENGTH = cython.declare(cython.int, views.LENGTH)
_MASK = cython.declare(cython.uint, (1 << views.BITS) - 1)
_view_weights = cython.declare("double[8]", views.WEIGHTS)

# The tables: how many lessons of each class are counted, a cell for each feature (its weight,
# then its ham and spam counts in the halves of one number), and the users' weights.
TABLE_BYTES = 8 + (12 << views.BITS)

# A slot's 32-bit fields. Its example follows them.
_PREVIOUS = cython.declare(cython.int, 0)  # the slot before it, of the same class and salt
_SIGN = cython.declare(cython.int, 1)  # 1 for spam, -1 for ham, 0 once taken out
_SALT = cython.declare(cython.int, 2)
_FLAGS = cython.declare(cython.int, 3)
_CAP = cython.declare(cython.int, 4)
_DUALS = cython.declare(cython.int, 5)  # of the whole, the route and the content
_ADDED = cython.declare(cython.int, 8)  # to each weight, view by view
_FIELDS = cython.declare(cython.int, 16)
_COUNTED = cython.declare(cython.int, 1)  # the flags
_SPLIT = cython.declare(cython.int, 2)  # route and content have constraints of their own

# Of the example at hand: each view's feature value and share of the score, and two squared norms.
_values = cython.declare("double[8]")
_parts = cython.declare("double[8]")
_route_norm = cython.declare(cython.double, 0)
_content_norm = cython.declare(cython.double, 0)
# Its features' counts, side by side, so that several can be worked on at a time.
_counts = cython.declare("unsigned int[65536]")


@cython.cfunc
@cython.exceptval(check=False)
def _size(example: cython.p_int) -> cython.int:
    view: cython.int
    total: cython.int = 0
    for view in range(_VIEWS):
        total += example[view]
    return total


@cython.cfunc
@cython.exceptval(check=False)
def _scale(example: cython.p_int) -> cython.void:
    """Set the values that give the example unit length."""
    global _route_norm, _content_norm
    view: cython.int
    norm: cython.double = 0
    for view in range(_VIEWS):
        few: cython.double = 0 if view == _LENGTH else _FEW  # it always has three features
        _values[view] = _view_weights[view] / sqrt(example[view] + few) if example[view] else 0
        norm += _values[view] * _values[view] * example[view]
    norm = 1 / sqrt(norm)
    for view in range(_VIEWS):
        _values[view] *= norm
    _route_norm = _values[0] * _values[0] * example[0]
    _content_norm = 1 - _route_norm


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _scattered(feature: cython.uint, salt: cython.uint) -> cython.uint:
    """A sign in the highest bit, and a place in the users' table in those below."""
    mixed: cython.ulonglong = (feature ^ salt) * cython.cast(cython.ulonglong, 0x9E3779B97F4A7C15)
    return mixed >> 32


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
@cython.exceptval(check=False)
def _familiar(count: cython.int) -> cython.double:
    """The share of the example's first features that any counted lesson had."""
    seen: cython.int = 0
    at: cython.int
    for at in range(count):
        seen += _counts[at] != 0
    return seen / cython.cast(cython.double, count)


@cython.cfunc
@cython.inline
def _numbers(example: bytes) -> cython.p_int:
    return cython.cast(cython.p_int, cython.cast(cython.p_char, example))


@cython.final
@cython.cclass
class Learner:
    """Slots are known by their place in the file of examples; 0 is none."""

    _tables: object
    _counted: cython.p_int
    _cells: cython.p_int
    _personal: cython.p_int
    _examples: MappedFile
    route = cython.declare(cython.double, visibility="readonly")  # the headers' part of `score`

    def __init__(self, tables: memoryview, examples: MappedFile) -> None:
        self._tables, self._examples = tables, examples
        self._counted = cython.cast(cython.p_int, PyMemoryView_GET_BUFFER(tables).buf)
        self._cells = self._counted + 2
        self._personal = self._cells + 2 * (_MASK + 1)

    def score(self, example: bytes, salt: cython.uint = 0) -> float:
        """About -1 or less for ham, and 1 or more for spam."""
        score: cython.double = self._fused(_numbers(example), salt)
        self.route = _parts[0]
        return score

    def spammy_end(self, example: bytes) -> int:
        """How many of the first features of WORDS, or if negative of the last, speak most clearly
        for spam. 0 if neither end is worth a second look.
        """
        numbers: cython.p_int = _numbers(example)
        words: cython.p_int = numbers + _VIEWS + numbers[0] + numbers[1]
        _scale(numbers)
        count: cython.int = numbers[2]
        best: cython.double = (_TELLING_END * _UNIT / _values[2]) ** 2 / (count + _FEW)
        first: cython.double = 0
        last: cython.double = 0
        found: cython.int = 0
        taken: cython.int
        for taken in range(1, count * 7 // 8):
            first += self._cells[2 * words[taken - 1]]
            last += self._cells[2 * words[count - taken]]
            total: cython.double = max(first, last)
            if total * fabs(total) > best * (taken + _FEW) and taken > 4:
                best, found = total * total / (taken + _FEW), taken if first > last else -taken
        return found

    def counted(self, is_spam: bool) -> int:
        return int(self._counted[int(is_spam)])

    def shares(self, example: bytes, salt: cython.uint) -> list[float]:
        """What each feature adds to the score."""
        numbers: cython.p_int = _numbers(example)
        self._linear(numbers)
        total: cython.int = _size(numbers)
        balance: cython.float = self._balance()
        leaning: cython.double = self._leaning(total)
        slope: cython.double = _BAYES_WEIGHT * _BAYES_GAIN / sqrt(total)
        slope *= tanh(leaning) / leaning if leaning else 1
        at: cython.int = _VIEWS
        view: cython.int
        shares = []
        for view in range(_VIEWS):
            for _ in range(numbers[view]):
                cell: cython.p_int = self._cells + 2 * numbers[at]
                share: cython.double = cell[0] * _values[view] / _UNIT
                share = (share + slope * _lean(cell[1], balance)) / (1 + _BAYES_WEIGHT / 2)
                if salt:
                    share += self._personal_sum(numbers + at, 1, salt) * _values[view] / _UNIT
                shares.append(share)
                at += 1
        return shares

    def admit(
        self,
        example: bytes,
        is_spam: cython.bint,
        salt: cython.uint,
        cap: cython.float,
        previous: cython.uint,
    ) -> int:
        """Learn an example, and give its slot; 0 if it is outside the margin and so no news."""
        numbers: cython.p_int = _numbers(example)
        sign: cython.int = 1 if is_spam else -1
        if sign * self._trained_score(numbers, salt) >= _NEWS:
            return 0
        place: cython.uint = self._examples.extend(4 * _FIELDS + len(example)) // 4
        slot: cython.p_int = _slot_at(self._examples.data, place)
        memcpy(slot + _FIELDS, numbers, len(example))
        slot[_PREVIOUS], slot[_SIGN], slot[_SALT] = previous, sign, salt
        cython.cast(cython.p_float, slot)[_CAP] = cap
        # Again, since another thread may have scored its own example while the file grew.
        score: cython.double = self._trained_score(numbers, salt)
        if not salt and cap >= 1 and self._is_distinct(numbers[0]):
            slot[_FLAGS] = _SPLIT
        self._descend(slot, score)
        # Counts cannot be given in part, so they come only from lessons of some weight.
        if not salt and cap >= 0.5 and self._counted[is_spam] < _MOST_COUNTED:
            slot[_FLAGS] |= _COUNTED
            self._count(slot, 1)
        return place

    def replay(self, cursors: Any, newest: Any, is_spam: cython.bint, budget: cython.int) -> None:
        """Step on earlier slots of each class in turn, until so many features have been read.

        Each class is swept from its `newest` slot to its oldest, and `cursors` keep the place.
        """
        while budget > 0 and (newest[0] or newest[1]):
            if newest[1 - is_spam]:
                is_spam = not is_spam
            slot: cython.p_int = _slot_at(self._examples.data, cursors[is_spam] or newest[is_spam])
            cursors[is_spam] = cython.cast(cython.uint, slot[_PREVIOUS])
            budget -= 50 + self._step(slot)

    def step(self, place: cython.uint) -> None:
        self._step(_slot_at(self._examples.data, place))

    def retract(self, place: cython.uint) -> None:
        """Take out all that a slot has added, and erase its example."""
        slot: cython.p_int = _slot_at(self._examples.data, place)
        size: cython.int = _FIELDS + _VIEWS + _size(slot + _FIELDS)
        if slot[_SIGN]:
            _scale(slot + _FIELDS)
            self._move(slot, 0, 0)
            if slot[_FLAGS] & _COUNTED:
                self._count(slot, -1)
            memset(slot + _SIGN, 0, 4 * (size - _SIGN))

    @cython.cfunc
    @cython.exceptval(check=False)
    def _step(self, slot: cython.p_int) -> cython.int:
        if not slot[_SIGN]:
            return 0
        self._descend(slot, self._trained_score(slot + _FIELDS, slot[_SALT]))
        return _size(slot + _FIELDS)

    @cython.cfunc
    @cython.exceptval(check=False)
    def _trained_score(self, example: cython.p_int, salt: cython.uint) -> cython.double:
        """The shared weights are trained alone, and a user's to correct the whole score."""
        return self._fused(example, salt) if salt else self._linear(example)

    @cython.cfunc
    @cython.exceptval(check=False)
    def _descend(self, slot: cython.p_int, score: cython.double) -> cython.void:
        """One step on each of the slot's constraints. Its example has just been scored."""
        duals: cython.p_float = cython.cast(cython.p_float, slot) + _DUALS
        cap: cython.double = cython.cast(cython.p_float, slot)[_CAP]
        margin: cython.double = slot[_SIGN] * score
        if slot[_FLAGS] & _SPLIT:
            route: cython.double = slot[_SIGN] * _parts[0]
            content: cython.double = margin - route
            margin += _settle(duals + 1, _ROUTE_MARGIN - route, _route_norm, _ROUTE_SLACK, cap)
            margin += _settle(duals + 2, _CONTENT_MARGIN - content, _content_norm, _SLACK, cap)
        _settle(duals, 1 - margin, 1, _SLACK, cap)
        self._move(slot, duals[0] + duals[1], duals[0] + duals[2])

    @cython.cfunc
    @cython.exceptval(check=False)
    def _move(
        self, slot: cython.p_int, route: cython.double, content: cython.double
    ) -> cython.void:
        """Make the slot's share of the weights what these coefficients say."""
        features: cython.p_int = slot + _FIELDS + _VIEWS
        cells: cython.p_int = self._cells
        salt: cython.uint = slot[_SALT]
        view: cython.int
        at: cython.int
        for view in range(_VIEWS):
            count: cython.int = slot[_FIELDS + view]
            wanted: cython.int = lrint((content if view else route) * _values[view] * _UNIT)
            change: cython.int = slot[_SIGN] * (wanted - slot[_ADDED + view])
            slot[_ADDED + view] = wanted
            if change and salt:
                for at in range(count):
                    place: cython.uint = _scattered(features[at], salt)
                    self._personal[place >> 10 & _MASK] += change if place >> 31 else -change
            elif change:
                for at in range(count):
                    cells[2 * features[at]] += change
            features += count

    @cython.cfunc
    @cython.exceptval(check=False)
    def _count(self, slot: cython.p_int, step: cython.int) -> cython.void:
        features: cython.p_int = slot + _FIELDS + _VIEWS
        counts: cython.p_uint = cython.cast(cython.p_uint, self._cells) + 1
        at: cython.int
        self._counted[slot[_SIGN] > 0] += step
        step *= 0x10000 if slot[_SIGN] > 0 else 1
        for at in range(_size(slot + _FIELDS)):
            counts[2 * features[at]] += step

    @cython.cfunc
    @cython.exceptval(check=False)
    def _linear(self, example: cython.p_int) -> cython.double:
        features: cython.p_int = example + _VIEWS
        cells: cython.p_int = self._cells
        score: cython.double = 0
        start: cython.int = 0
        view: cython.int
        at: cython.int
        _scale(example)
        for view in range(_VIEWS):
            total: cython.longlong = 0
            for at in range(start, start + example[view]):
                cell: cython.p_int = cells + 2 * features[at]
                _counts[at] = cell[1]
                total += cell[0]
            _parts[view] = total * _values[view] / _UNIT
            score += _parts[view]
            start += example[view]
        return score

    @cython.cfunc
    @cython.exceptval(check=False)
    def _fused(self, example: cython.p_int, salt: cython.uint) -> cython.double:
        score: cython.double = self._linear(example)
        features: cython.p_int = example + _VIEWS
        view: cython.int
        score += _BAYES_WEIGHT * tanh(self._leaning(_size(example)))
        score /= 1 + _BAYES_WEIGHT / 2
        if score > 0 and example[0]:  # the ham that is lost is mostly a first contact
            score *= min(max(_familiar(example[0]) + _NOVEL_ROUTE, _MOST_DOUBT), 1.0)
        for view in range(_VIEWS if salt else 0):
            own: cython.double = self._personal_sum(features, example[view], salt)
            _parts[view] += own * _values[view] / _UNIT
            score += own * _values[view] / _UNIT
            features += example[view]
        return score

    @cython.cfunc
    @cython.exceptval(check=False)
    def _personal_sum(
        self, features: cython.p_int, count: cython.int, salt: cython.uint
    ) -> cython.longlong:
        total: cython.longlong = 0
        at: cython.int
        for at in range(count):
            place: cython.uint = _scattered(features[at], salt)
            sign: cython.int = 2 * cython.cast(cython.int, place >> 31) - 1
            total += sign * self._personal[place >> 10 & _MASK]
        return total

    @cython.cfunc
    @cython.exceptval(check=False)
    def _leaning(self, count: cython.int) -> cython.double:
        balance: cython.float = self._balance()
        unit: cython.float = 1 << 14
        total: cython.int = 0  # whole numbers, which the compiler may add several at a time
        at: cython.int
        for at in range(count):
            total += cython.cast(cython.int, unit * _lean(_counts[at], balance))
        return _BAYES_GAIN * total / unit / sqrt(count)

    @cython.cfunc
    @cython.exceptval(check=False)
    def _is_distinct(self, count: cython.int) -> cython.bint:
        """Whether its first features could tell the classes apart: a gateway's headers cannot."""
        balance: cython.float = self._balance()
        distinct: cython.int = 0
        at: cython.int
        for at in range(count):
            distinct += not _counts[at] or fabsf(_lean(_counts[at], balance)) > 0.25
        return distinct > _DISTINCT_ROUTE * count

    @cython.cfunc
    @cython.exceptval(check=False)
    def _balance(self) -> cython.float:
        """What evens out the two classes' numbers of lessons."""
        return sqrt((self._counted[0] + 1.0) / (self._counted[1] + 1.0))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _settle(
    dual: cython.p_float,
    shortfall: cython.double,
    norm: cython.double,
    slack: cython.double,
    cap: cython.double,
) -> cython.double:
    """Move a coefficient to its best value. Returns what that adds to the margin."""
    before: cython.double = dual[0]
    dual[0] = min(max(before + (shortfall - slack * before) / (norm + slack), 0.0), cap)
    change: cython.double = dual[0] - before
    return change * norm


@cython.cfunc
def _slot_at(data: object, place: cython.uint) -> cython.p_int:
    """Refuses a damaged slot, whose numbers would lead outside the tables."""
    room: cython.longlong = PyMemoryView_GET_BUFFER(data).len // 4 - place - _FIELDS - _VIEWS
    slot: cython.p_int = cython.cast(cython.p_int, PyMemoryView_GET_BUFFER(data).buf) + place
    example: cython.p_uint = cython.cast(cython.p_uint, slot + _FIELDS)
    total: cython.longlong = 0
    bits: cython.uint = 0
    at: cython.longlong
    for at in range(_VIEWS if room >= 0 else 0):
        total += example[at]
    room = min(room, _MOST_FEATURES)
    for at in range(total if total <= room else 0):
        bits |= example[_VIEWS + at]
    if total > room or bits > _MASK:
        raise Outdated
    return slot
