# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""A hash table from 64-bit keys to pairs of numbers, which others may read during a write."""

import cython
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.libc.string import memset

from hamsift.errors import Outdated
from hamsift.mapped.file import HEADER_BYTES, MappedFile

_BITS = cython.declare(cython.int, 20)
BUCKET_BYTES = 4 << _BITS
_BUCKETS = cython.declare(cython.int, HEADER_BYTES // 4)

# An entry is six 32-bit words: two of the key, the entry before it in its bucket, the pair, and
# one spare. It is known by its offset in units of 8 bytes.
_ENTRY_BYTES = cython.declare(cython.int, 24)
_PREVIOUS = cython.declare(cython.int, 2)
_PAIR = cython.declare(cython.int, 3)


class KeyTable:
    """A missing key has the pair (0, 0). The file may also hold other data, in whole 8 bytes.

    table.pxd declares it.
    """

    def __init__(self, file: MappedFile) -> None:
        self._file, self._size = file, 0

    def get(self, key: cython.ulonglong) -> tuple[cython.int, cython.int]:
        at: cython.longlong = self._find(key)
        if not at:
            return 0, 0
        entry: cython.p_int = cython.cast(cython.p_int, self._words(at))
        return entry[_PAIR], entry[_PAIR + 1]

    def add(self, key: cython.ulonglong, first: cython.int, second: cython.int) -> cython.int:
        """Add to the pair. A key that comes to (0, 0) leaves no trace."""
        at: cython.longlong = self._find(key) or self._insert(key)
        entry: cython.p_uint = self._words(at)
        entry[_PAIR] += first
        entry[_PAIR + 1] += second
        if not (entry[_PAIR] or entry[_PAIR + 1]):
            link: cython.p_uint = self._words(0) + _bucket(key)
            while link[0] != at:
                link = self._words(link[0]) + _PREVIOUS
            link[0] = entry[_PREVIOUS]
            memset(entry, 0, 8)  # only the key, since a reader may be on its way through
        return 0

    def _find(self, key: cython.ulonglong) -> cython.Py_ssize_t:
        at: cython.uint = self._words(0)[_bucket(key)]
        while at:
            entry: cython.p_uint = self._words(at)
            if cython.cast(cython.p_ulonglong, entry)[0] == key:
                break
            if entry[_PREVIOUS] >= at:  # damage, which could lead round in a circle
                raise Outdated
            at = entry[_PREVIOUS]
        return at

    def _insert(self, key: cython.ulonglong) -> cython.Py_ssize_t:
        at: cython.uint = self._file.extend(_ENTRY_BYTES) // 8
        entry: cython.p_uint = self._words(at)
        bucket: cython.p_uint = self._words(0) + _bucket(key)
        cython.cast(cython.p_ulonglong, entry)[0] = key
        entry[_PREVIOUS] = bucket[0]
        bucket[0] = at
        return at

    def _words(self, at: cython.longlong) -> cython.p_uint:
        if 8 * at + _ENTRY_BYTES > self._size:
            self._data = self._file.reaching(8 * at + _ENTRY_BYTES)
            self._start = cython.cast(cython.p_uint, PyMemoryView_GET_BUFFER(self._data).buf)
            self._size = len(self._data)
        return self._start + 2 * at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _bucket(key: cython.ulonglong) -> cython.int:
    return _BUCKETS + (key * cython.cast(cython.ulonglong, 0x9E3779B97F4A7C15) >> 64 - _BITS)
