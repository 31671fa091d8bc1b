# cython: language_level=3, boundscheck=False, wraparound=False
# mypy: disable-error-code="misc, valid-type, no-any-return"
"""Splits text on runs of non-word characters, into strings or into distinct 64-bit keys."""

import os
import unicodedata

import cython
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from cython.cimports.libc.string import memset

_LONGEST = cython.declare(cython.Py_ssize_t, 40)  # the rest of a longer word is passed over
_FNV_START = cython.declare(cython.ulonglong, 0xCBF29CE484222325)
_FNV_PRIME = cython.declare(cython.ulonglong, 0x100000001B3)
_END = cython.declare(cython.ulonglong, 0x110000)  # hashed after each word; it is no character
# Secret, so that nobody can write words that crowd into one slot. It never shows in a result.
_SCATTER = cython.declare(cython.ulonglong, int.from_bytes(os.urandom(8)) | 1)
# By code point: 0 until first seen, then 1 for a separator or 2 for part of a word.
_kinds = cython.declare(cython.uchar[0x110000])


@cython.cfunc
@cython.exceptval(0, check=False)
def _look_up(code: cython.uint) -> cython.uchar:
    # Unlike \w this takes marks, without which Hindi and Thai words fall apart.
    category = unicodedata.category(chr(code))
    is_variation = 0xFE00 <= code <= 0xFE0F
    _kinds[code] = 2 if (category[0] in "LNM" and not is_variation) or code == 0x5F else 1
    return _kinds[code]


@cython.cfunc
@cython.inline
@cython.exceptval(-1, check=False)
def _in_word(code: cython.uint) -> cython.bint:
    return (_kinds[code] or _look_up(code)) == 2


def split(text: str) -> list[str]:
    """The words in order, with their repeats."""
    words = []
    start: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    size: cython.Py_ssize_t = len(text)
    for at in range(size + 1):
        if at == size or not _in_word(ord(text[at])):
            if at > start:
                words.append(text[start : min(at, start + _LONGEST)])
            start = at + 1
    return words


def holds_any(text: str, first: cython.Py_UCS4, last: cython.Py_UCS4) -> bool:
    """Whether a character of the text lies in a range. Far quicker than a pattern."""
    for character in text:  # noqa: SIM110
        if first <= character <= last:
            return True
    return False


def key_of(name: str, field: str = "") -> int:
    """The key that `distinct_keys` gives a word, though `name` may be any text."""
    return _hash(_hash(_FNV_START, field), name)


@cython.cfunc
def _hash(key: cython.ulonglong, text: str) -> cython.ulonglong:
    for character in text:
        key = (key ^ ord(character)) * _FNV_PRIME
    return (key ^ _END) * _FNV_PRIME


def distinct_keys(fields: list[tuple[str, str]]) -> bytes:
    """One native 64-bit key for each distinct word of each (field, text), in order of first use."""
    most: cython.Py_ssize_t = 1
    for _, text in fields:
        most += len(text) // 2 + 1
    bits: cython.int = 4
    while (1 << bits) < most + most // 4:
        bits += 1
    slots: cython.Py_ssize_t = 1 << bits
    seen: cython.p_ulonglong = cython.cast(cython.p_ulonglong, PyMem_Malloc(8 * (slots + most)))
    if not seen:
        raise MemoryError
    try:
        memset(seen, 0, 8 * slots)
        count: cython.Py_ssize_t = 0
        for field, text in fields:
            count = _scan(text, _hash(_FNV_START, field), seen, bits, count)
        return cython.cast(cython.p_char, seen + slots)[: 8 * count]
    finally:
        PyMem_Free(seen)


@cython.cfunc
def _scan(
    text: str,
    field: cython.ulonglong,
    seen: cython.p_ulonglong,
    bits: cython.int,
    count: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """Appends new keys to the `count` that follow the hash set `seen`, and gives the new count."""
    kind: cython.int = PyUnicode_KIND(text)
    data: cython.p_void = PyUnicode_DATA(text)
    size: cython.Py_ssize_t = len(text)
    slots: cython.Py_ssize_t = 1 << bits
    length: cython.Py_ssize_t = 0
    key: cython.ulonglong = field
    at: cython.Py_ssize_t
    for at in range(size + 1):
        code: cython.uint = PyUnicode_READ(kind, data, at) if at < size else 0
        if _in_word(code):
            if length < _LONGEST:
                key = (key ^ code) * _FNV_PRIME
            length += 1
        elif length:
            key = (key ^ _END) * _FNV_PRIME
            slot: cython.Py_ssize_t = (key * _SCATTER) >> (64 - bits)
            while seen[slot] and seen[slot] != key:
                slot = (slot + 1) & (slots - 1)
            if not seen[slot]:
                seen[slot] = key
                seen[slots + count] = key
                count += 1
            key, length = field, 0
    return count
