# cython: language_level=3, boundscheck=False, wraparound=False
"""Text that grows at its end, with its white space collapsed as in a page."""

import cython
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Realloc
from cython.cimports.cpython.unicode import (
    Py_UNICODE_ISSPACE,
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_KIND,
    PyUnicode_READ,
)


class Writer:
    """writer.pxd declares it."""

    def __init__(self) -> None:
        self.codes: cython.p_uint = cython.NULL
        self.size, self.room, self.gap = 0, 0, 0

    def __dealloc__(self) -> None:
        PyMem_Free(self.codes)

    def reserve(self, more: cython.Py_ssize_t) -> cython.void:
        if self.size + more >= self.room:
            room: cython.Py_ssize_t = self.size * 3 // 2 + more + 4000
            codes = cython.cast(cython.p_uint, PyMem_Realloc(self.codes, 4 * room))
            if not codes:
                raise MemoryError
            self.codes, self.room = codes, room

    def part(self, gap: cython.uint) -> cython.void:
        """Owes a space or a line break. Of several in a row, one is written."""
        if gap and self.gap != 10:
            self.gap = gap

    def add_words(self, text: str, keep_lines: cython.bint) -> cython.void:
        self.reserve(len(text) + 1)
        codes: cython.p_uint = self.codes
        size: cython.Py_ssize_t = self.size
        gap: cython.uint = self.gap
        data: cython.p_void = PyUnicode_DATA(text)
        width: cython.int = PyUnicode_KIND(text)
        at: cython.Py_ssize_t
        for at in range(len(text)):
            code: cython.uint = PyUnicode_READ(width, data, at)
            if not 32 < code < 128 and Py_UNICODE_ISSPACE(code):
                gap = 10 if gap == 10 or (code == 10 and keep_lines) else 32
                continue
            if gap and size:
                codes[size] = gap
                size += 1
            codes[size], gap = code, 0
            size += 1
        self.size, self.gap = size, gap

    def add(self, text: str, most: cython.Py_ssize_t) -> cython.void:
        """Adds the start of `text` as it is."""
        length: cython.Py_ssize_t = min(len(text), most)
        self.reserve(length)
        data: cython.p_void = PyUnicode_DATA(text)
        width: cython.int = PyUnicode_KIND(text)
        end: cython.p_uint = self.codes + self.size
        at: cython.Py_ssize_t
        for at in range(length):
            end[at] = PyUnicode_READ(width, data, at)
        self.size += length

    def text(self, start: cython.Py_ssize_t, most: cython.Py_ssize_t) -> str:
        length: cython.Py_ssize_t = min(self.size - start, most)
        text: str = PyUnicode_FromKindAndData(4, self.codes + start, length) if length else ""
        return text
