# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""An index from a sketch to the lessons that may be its near copies.

Each of 16 bands hashes three bins of the sketch to one entry. A new lesson overwrites what it
meets, so look-ups cost the same at any size and the oldest lessons fade out slowly.
"""

import cython
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER

BAND_BYTES = 4 << 22
_SHIFT = cython.declare(cython.int, 64 - 22)
# An entry is a lesson's number, with more bits of the hash above it to spare most false hits.
_NUMBER = cython.declare(cython.uint, (1 << 25) - 1)

_filled = cython.declare("unsigned char[64]")
_places = cython.declare("unsigned int[16]")
_tags = cython.declare("unsigned int[16]")


@cython.cfunc
@cython.exceptval(check=False)
def _locate(sketch: cython.p_uchar, salt: cython.ulonglong) -> cython.void:
    at: cython.int
    last: cython.uchar = 0
    for at in range(96):  # an empty bin borrows from the one before it
        last = sketch[at & 63] or last
        _filled[at & 63] = last
    for at in range(16):
        key: cython.ulonglong = _filled[at] | _filled[at + 21] << 8 | _filled[at + 42] << 16
        key = ((key << 4 | at) ^ salt) * cython.cast(cython.ulonglong, 0x9E3779B97F4A7C15)
        key = (key ^ key >> 32) * cython.cast(cython.ulonglong, 0xD6E8FEB86659FD93)
        _places[at], _tags[at] = key >> _SHIFT, (key >> 10) & ~_NUMBER


@cython.final
@cython.cclass
class Bands:
    """A sketch is 64 bytes. Each `salt` has an index of its own."""

    _table: object
    _entries: cython.p_uint

    def __init__(self, table: memoryview) -> None:
        self._table = table
        self._entries = cython.cast(cython.p_uint, PyMemoryView_GET_BUFFER(table).buf)

    def add(self, sketch: bytes, salt: cython.ulonglong, number: cython.uint) -> None:
        _locate(sketch, salt)
        for at in range(16 if number <= _NUMBER else 0):
            self._entries[_places[at]] = _tags[at] | number

    def remove(self, sketch: bytes, salt: cython.ulonglong, number: cython.uint) -> None:
        _locate(sketch, salt)
        for at in range(16):
            if self._entries[_places[at]] == _tags[at] | number:
                self._entries[_places[at]] = 0

    def find(self, sketch: bytes, salt: cython.ulonglong) -> set[int]:
        _locate(sketch, salt)
        numbers = set()
        for at in range(16):
            entry: cython.uint = self._entries[_places[at]]
            if entry and entry & ~_NUMBER == _tags[at]:
                numbers.add(entry & _NUMBER)
        return numbers
