# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""What the signals remember of the lessons: tallies of their marks, and their sketches.

A mark is the key of any fact about a message, such as its sender. Each scope has its own tallies
and sketches. A scope is known by its salt: 0 is everyone, and any other is a user or a channel.
"""

from collections.abc import Callable
from typing import NamedTuple

import cython
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.hamsift.mapped.table import KeyTable
from cython.cimports.hamsift.signals.record import Record, RecordPointer
from cython.cimports.libc.string import memcpy, memset

from hamsift.errors import Outdated
from hamsift.features.sketch import likeness
from hamsift.mapped.file import HEADER_BYTES, MappedFile
from hamsift.mapped.table import BUCKET_BYTES
from hamsift.signals.lsh import INDEX_BYTES, LshIndex
from hamsift.signals.marks import mark_of

EVERYONE = 0
ANY = mark_of("any")  # the mark that every lesson has
_POSITION = cython.declare(cython.ulonglong, mark_of("position"))
_UNIT = cython.declare(cython.int, 16)  # a record is known by its offset in these
_NO_SKETCH = bytes(64)


class Trace(NamedTuple):
    """What is remembered of a message."""

    sketch: bytes  # empty for a short text
    marks: tuple[int, ...]


class Copy(NamedTuple):
    likeness: float
    marks: tuple[int, ...]


class Memory:
    """memory.pxd declares it."""

    def __init__(self, mapped: Callable[[str, int], MappedFile]) -> None:
        """`mapped` opens a file by name, or makes it with so many bytes."""
        self._file = mapped("marks", BUCKET_BYTES + INDEX_BYTES)
        self._table = KeyTable(self._file)
        self._index = LshIndex(self._file.data[HEADER_BYTES + BUCKET_BYTES :])
        self._data = self._file.data

    def tally(
        self, salt: cython.ulonglong, mark: cython.ulonglong
    ) -> tuple[cython.int, cython.int]:
        """How many of a scope's lessons with the mark are ham, and how many spam."""
        hams, spams = self._table.get(_salted(mark, salt))
        return hams, spams

    def note(self, salt: cython.ulonglong, mark: cython.ulonglong, first: int, second: int) -> None:
        """Keep any two numbers as the tally of a mark that no lesson has."""
        old_first, old_second = self.tally(salt, mark)
        if (first, second) != (old_first, old_second):
            self._table.add(_salted(mark, salt), first - old_first, second - old_second)

    def near_copies(
        self, salt: cython.ulonglong, sketch: bytes, is_spam: cython.bint, least: float
    ) -> list[Copy]:
        copies = []
        for number in self._index.find(sketch, _salted(is_spam, salt)) if sketch else ():
            record: RecordPointer = self._record(number)
            is_theirs: cython.bint = record.salt == salt if salt else record.for_everyone
            alike = likeness(sketch, record.sketch[:64])
            if is_theirs and record.is_spam == is_spam and alike >= least:
                marks = tuple([_marks(record)[at] for at in range(record.marks)])
                copies.append(tuple.__new__(Copy, (alike, marks)))
        return copies

    def remember(
        self, position: int, trace: Trace, is_spam: bool, salt: int, for_everyone: bool
    ) -> None:
        sketch: bytes = trace.sketch or _NO_SKETCH
        marks: tuple[int, ...] = trace.marks
        offset = self._file.extend(_size(len(marks)) + self._file.used % _UNIT)
        number: cython.longlong = (offset + _UNIT - 1) // _UNIT
        self._record(number).marks = len(marks)
        record: RecordPointer = self._record(number)
        record.salt, record.for_everyone, record.is_spam = salt, for_everyone, is_spam
        memcpy(record.sketch, cython.cast(cython.p_char, sketch), 64)
        for at in range(len(marks)):
            _marks(record)[at] = marks[at]
        self._table.add(_salted(position, _POSITION), number, 0)
        self._count(number, 1)

    def erase(self, position: int) -> None:
        if number := self._table.get(_salted(position, _POSITION))[0]:
            self._count(number, -1)
            self._table.add(_salted(position, _POSITION), -number, 0)
            record: RecordPointer = self._record(number)
            memset(record, 0, _size(record.marks))

    def _count(self, number: cython.longlong, step: cython.int) -> cython.int:
        record: RecordPointer = self._record(number)
        spam: cython.int = step if record.is_spam else 0
        sketch: bytes = record.sketch[:64]
        salt: cython.ulonglong
        for salt in [record.salt] * bool(record.salt) + [EVERYONE] * bool(record.for_everyone):
            for at in range(record.marks):
                self._table.add(_salted(_marks(record)[at], salt), step - spam, spam)
            if sketch != _NO_SKETCH:
                change = self._index.add if step > 0 else self._index.remove
                change(sketch, _salted(record.is_spam, salt), number)
        return 0

    def _record(self, number: cython.longlong) -> RecordPointer:
        """With its marks. It holds until the next call."""
        if number < 0:
            raise Outdated
        size: cython.longlong = _size(0)
        for _ in range(2):  # its start says how long it is
            if _UNIT * number + size > len(self._data):
                self._data = self._file.reaching(_UNIT * number + size)
            start: cython.p_char = cython.cast(
                cython.p_char, PyMemoryView_GET_BUFFER(self._data).buf
            )
            record: RecordPointer = cython.cast(RecordPointer, start + _UNIT * number)
            size = _size(record.marks)
        return record


@cython.cfunc
@cython.exceptval(check=False)
def _size(marks: cython.longlong) -> cython.longlong:
    size: cython.longlong = cython.sizeof(Record) + 8 * marks
    return size


@cython.cfunc
@cython.exceptval(check=False)
def _marks(record: RecordPointer) -> cython.p_ulonglong:
    return cython.cast(cython.p_ulonglong, record + 1)


@cython.cfunc
@cython.exceptval(check=False)
def _salted(key: cython.ulonglong, salt: cython.ulonglong) -> cython.ulonglong:
    return (key + 1) * cython.cast(cython.ulonglong, 0xD6E8FEB86659FD93) ^ salt
