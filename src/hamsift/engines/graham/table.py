# cython: language_level=3
# mypy: disable-error-code="no-any-return"
"""A hash table of counts in a buffer, which other processes may read while one writes.

A slot is two 64-bit numbers: a key, and a value that holds the spam count in its low half and
the ham count in its high half. Slots never move, and each number changes in a single store.
"""

import os

import cython
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER

from hamsift.errors import Outdated

_MAGIC = cython.declare(cython.ulonglong, 0x316D616861726768)
# The header's numbers are the magic, the secret that scatters keys, the slots, those in use, a
# checksum of them, and one that is spare, so that no slot straddles two cache lines.
_HEADER = cython.declare(cython.Py_ssize_t, 6)
_MIXER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
_ERASED = cython.declare(cython.ulonglong, 1)  # a key; 0 marks a slot that was never used
_HALF = cython.declare(cython.ulonglong, 0xFFFFFFFF)
_MOST_PROBES = cython.declare(cython.int, 4096)  # only a damaged table needs more


def empty_table(entries: int, secret: int = 0) -> memoryview:
    """A table with room for at least so many entries."""
    slots = 1 << max(10, (2 * entries).bit_length())
    buffer = memoryview(bytearray(8 * _HEADER + 16 * slots)).cast("Q")
    buffer[0], buffer[1], buffer[2] = _MAGIC, (secret or int.from_bytes(os.urandom(8))) | 1, slots
    return buffer


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _owned(key: cython.ulonglong, owner: cython.ulonglong) -> cython.ulonglong:
    # The lowest bit keeps users' keys apart from shared ones, and the next from the two marks.
    return ((key ^ owner) >> 2 << 2) | 2 | (owner != 0)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _checksum(
    key: cython.ulonglong, value: cython.ulonglong, scatter: cython.ulonglong
) -> cython.ulonglong:
    """Of one slot. The table's is their sum, so that each write can keep it up."""
    mixed: cython.ulonglong = (key * scatter) ^ value
    return (mixed ^ (mixed >> 32)) * _MIXER


@cython.final
@cython.cclass
class CountTable:
    """`keys` are native 64-bit numbers. `owner` is 0 for the shared counts, or a user's key."""

    _buffer: object  # keeps `_numbers` alive
    _numbers: cython.p_ulonglong
    _scatter: cython.ulonglong
    _slots: cython.Py_ssize_t
    _shift: cython.int

    def __init__(self, buffer: memoryview) -> None:
        self._buffer = buffer
        self._numbers = cython.cast(cython.p_ulonglong, PyMemoryView_GET_BUFFER(buffer).buf)
        self._slots = (buffer.nbytes // 8 - _HEADER) // 2
        if self._slots < 2 or not self.is_sound():
            raise Outdated
        self._scatter = self._numbers[1]
        self._shift = 65 - int(self._slots).bit_length()

    def is_sound(self) -> bool:
        slots: cython.ulonglong = self._slots
        return bool(self._numbers[0] == _MAGIC and self._numbers[2] == slots)

    def verify(self) -> None:
        """Reads every slot. Nobody may write meanwhile."""
        at: cython.Py_ssize_t
        used: cython.ulonglong = 0
        total: cython.ulonglong = 0
        for at in range(_HEADER, _HEADER + 2 * self._slots, 2):
            used += self._numbers[at] != 0
            total += _checksum(self._numbers[at], self._numbers[at + 1], self._numbers[1])
        if used != self._numbers[3] or total != self._numbers[4]:
            raise Outdated

    def has_room(self, entries: int) -> bool:
        return bool(2 * (entries + self._numbers[3]) <= self._slots)

    def grown(self, entries: int) -> memoryview:
        """A copy without the erased slots, with room for these entries and a quarter more."""
        self.verify()  # or the copy's checksum would vouch for stray bytes
        at: cython.Py_ssize_t
        live: cython.Py_ssize_t = 0
        for at in range(_HEADER, _HEADER + 2 * self._slots, 2):
            live += self._numbers[at] > _ERASED
        buffer = empty_table((live + entries) * 5 // 4, self._scatter)
        copy: CountTable = CountTable(buffer)
        for at in range(_HEADER, _HEADER + 2 * self._slots, 2):
            if (key := self._numbers[at]) > _ERASED:
                copy._write(copy._find(key), key, self._numbers[at + 1])
        return buffer

    def get(self, key: int) -> int:
        return int(self._numbers[self._find(_owned(key, 0)) + 1])

    def put(self, key: int, value: int) -> None:
        """A value of 0 erases the key."""
        self._write(self._find(_owned(key, 0)), _owned(key, 0), value)

    def count(self, keys: bytes, owner: cython.ulonglong, is_spam: bool, step: cython.int) -> int:
        """Add `step`, 1 or -1, to one class. Gives the change in the size of its dictionary."""
        numbers: cython.p_ulonglong = cython.cast(
            cython.p_ulonglong, cython.cast(cython.p_char, keys)
        )
        owner = self._disguised(owner)
        shift: cython.int = 0 if is_spam else 32
        change: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        for index in range(len(keys) // 8):
            key: cython.ulonglong = _owned(numbers[index], owner)
            at: cython.Py_ssize_t = self._find(key)
            value: cython.ulonglong = self._numbers[at + 1]
            before: cython.longlong = (value >> shift) & _HALF
            if before + step < 0:
                raise Outdated
            change += (before == 0) - (before + step == 0)
            self._write(at, key, value + (cython.cast(cython.ulonglong, step) << shift))
        return change

    def counts(self, keys: bytes, owner: cython.ulonglong) -> bytearray:
        """Each key's spam and ham counts, as 32-bit numbers: the shared ones plus the owner's."""
        numbers: cython.p_ulonglong = cython.cast(
            cython.p_ulonglong, cython.cast(cython.p_char, keys)
        )
        owner = self._disguised(owner)
        found = bytearray(len(keys))
        pairs: cython.p_uint = cython.cast(cython.p_uint, cython.cast(cython.p_char, found))
        index: cython.Py_ssize_t
        for index in range(len(keys) // 8):
            value: cython.ulonglong = self._numbers[self._find(_owned(numbers[index], 0)) + 1]
            if owner:
                value += self._numbers[self._find(_owned(numbers[index], owner)) + 1]
            pairs[2 * index], pairs[2 * index + 1] = value & _HALF, value >> 32
        return found

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _disguised(self, owner: cython.ulonglong) -> cython.ulonglong:
        """Without the secret, nobody can work out a word that lands among another user's counts."""
        return owner * self._scatter

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def _find(self, key: cython.ulonglong) -> cython.Py_ssize_t:
        """Where the key is, or else the unused slot where it belongs."""
        slot: cython.Py_ssize_t = ((key ^ (key >> 32)) * self._scatter) >> self._shift
        _: cython.int
        for _ in range(_MOST_PROBES):
            found: cython.ulonglong = self._numbers[_HEADER + 2 * slot]
            if found == key or found == 0:
                return _HEADER + 2 * slot
            slot = (slot + 1) & (self._slots - 1)
        raise Outdated

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _write(
        self, at: cython.Py_ssize_t, key: cython.ulonglong, value: cython.ulonglong
    ) -> cython.void:
        self._numbers[3] += self._numbers[at] == 0
        self._numbers[4] -= _checksum(self._numbers[at], self._numbers[at + 1], self._scatter)
        self._numbers[at] = key if value else _ERASED
        self._numbers[at + 1] = value
        self._numbers[4] += _checksum(self._numbers[at], value, self._scatter)
