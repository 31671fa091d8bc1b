# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Hashes a message into the binary features of each view. Nothing here lets go of the GIL."""

import cython
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import (
    Py_UNICODE_ISALNUM,
    Py_UNICODE_ISALPHA,
    Py_UNICODE_ISSPACE,
    Py_UNICODE_ISUPPER,
    PyUnicode_DATA,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from cython.cimports.libc.math import log2

from hamsift.document import Document
from hamsift.features import views
from hamsift.reading.folding import fold

# A long text is read at both ends, so that padding at one cannot push the rest out of sight.
_WORDS_START = cython.declare(cython.int, 4500)
_WORDS_END = cython.declare(cython.int, 1500)
_CHARACTERS_START = cython.declare(cython.int, 1500)
_CHARACTERS_END = cython.declare(cython.int, 500)
_STYLE_START = cython.declare(cython.int, 1000)
_SHAPE_START = cython.declare(cython.int, 400)
_MARKUP_START = cython.declare(cython.int, 1500)
_HEADER_START = cython.declare(cython.int, 250)  # of each, since signatures are long and random
_ALL_HEADERS = cython.declare(cython.int, 3000)

_SHIFT = cython.declare(cython.int, 64 - views.BITS)
_VIEWS = cython.declare(cython.int, views.VIEWS)
_MOST = cython.declare(cython.int, 32768)  # more features than the limits above can give

# The characters being read, and where each stood in its string.
_codes = cython.declare(cython.uint[8192])
_places = cython.declare(cython.int[8192])
_length = cython.declare(cython.int, 0)
# The example being made, and for `trace` the span of its string that gave each feature.
_example = cython.declare(cython.uint[32768 + 8])
_starts = cython.declare(cython.int[32768 + 8])
_ends = cython.declare(cython.int[32768 + 8])
_count = cython.declare(cython.int, 0)
_tracing = cython.declare(cython.bint, False)
_seen = cython.declare(cython.uchar[1 << 18])  # a bit for each feature
assert cython.sizeof(_seen) * 8 == 1 << views.BITS


def readable_text(document: Document) -> str:
    """The subject and the text as typed, less the middle of a long one."""
    text: str = f"{document.subject}\n{document.text}" if document.subject else document.text
    if len(text) > _WORDS_START + _WORDS_END:
        return f"{text[:_WORDS_START]} {text[len(text) - _WORDS_END :]}"
    return text


def example_of(document: Document) -> bytes:
    _hash(document)
    return PyBytes_FromStringAndSize(cython.cast(cython.p_char, _example), 4 * _count)


def trace(document: Document) -> list[tuple[int, int]]:
    """The span behind each feature of `example_of`.

    Spans are in the headers (ROUTE, POSTER), in the folded readable text (WORDS, CHARACTERS),
    or in that text as typed (STYLE, SHAPE).
    """
    global _tracing
    _tracing = True
    try:
        _hash(document)
    finally:
        _tracing = False
    return [(_starts[at], _ends[at]) for at in range(_VIEWS, _count)]


def key_of(text: str, salt: cython.ulonglong = 0) -> int:
    """A 64-bit name for a string, never 0."""
    key: cython.ulonglong = _mix(salt, len(text))
    for character in text:
        key = _mix(key, ord(character))
    return _mix(key, salt) | 1


@cython.cfunc
def _hash(document: Document) -> None:
    global _count
    typed: str = readable_text(document)
    folded: str = fold(typed)
    markup: str = document.markup
    if document.attachments:
        markup = f"{' '.join(document.attachments)[:200]} {markup}"
    is_mail: cython.bint = document.is_mail
    size: cython.Py_ssize_t = len(document.text) + len(document.subject)
    headers: str = document.headers
    view: cython.int
    at: cython.int
    _count = _VIEWS
    for view in range(_VIEWS):  # in the order of views.py
        before: cython.int = _count
        if view == (0 if is_mail else 1):
            _add_headers(headers, is_mail)
        elif view == 2:
            _load_ends(folded, _WORDS_START, _WORDS_END)
            _add_words(view, True)
        elif view == 3:
            _load_ends(folded, _CHARACTERS_START, _CHARACTERS_END)
            _add_grams(view, 0b1000, 0b111)
        elif view == 4:
            _load(typed, 0, _STYLE_START, True)
            _add_grams(view, 0b1, 0b11)
        elif view == 5:
            _load(typed, 0, _SHAPE_START, True)
            for at in range(_length):
                _codes[at] = _kind_of(_codes[at])
            _add_grams(view, 0b10100, 0b10100)
        elif view == 6:
            step: cython.int = cython.cast(cython.int, 2 * log2(size + 1))
            for at in range(3):  # neighbouring lengths share features
                _add(_mix(_mix(view, 0), step + at), 0, 0)
        elif view == 7 and markup:
            _load(markup, 0, _MARKUP_START, False)
            _add_words(view, False)
        _example[view] = _count - before
    for at in range(_VIEWS, _count):
        _seen[_example[at] >> 3] = 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _mix(key: cython.ulonglong, value: cython.ulonglong) -> cython.ulonglong:
    key = (key ^ value) * cython.cast(cython.ulonglong, 0x9E3779B97F4A7C15)
    return key ^ (key >> 29)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _add(key: cython.ulonglong, first: cython.int, last: cython.int) -> cython.void:
    """Add a feature unless it is there. `first` and `last` are places in `_codes`."""
    global _count
    feature: cython.uint = (key * cython.cast(cython.ulonglong, 0xD6E8FEB86659FD93)) >> _SHIFT
    byte: cython.uchar = _seen[feature >> 3]
    if _tracing:
        _starts[_count], _ends[_count] = _places[first], _places[last] + 1
    # Written either way, which is quicker than a branch that cannot be foreseen.
    _example[_count] = feature
    _seen[feature >> 3] = byte | ((_count < _MOST) << (feature & 7))
    _count += (_count < _MOST) & ~(byte >> (feature & 7))


@cython.cfunc
@cython.exceptval(check=False)
def _load(text: str, start: cython.int, end: cython.int, hide_digits: cython.bint) -> cython.void:
    """Fill `_codes`, with one space at each end and for each run of white space."""
    global _length
    _codes[0], _places[0], _length = 32, start, 1
    _append(text, start, min(end, len(text)), hide_digits)


@cython.cfunc
@cython.exceptval(check=False)
def _load_ends(text: str, start: cython.int, end: cython.int) -> cython.void:
    if len(text) <= start + end + 1:
        _load(text, 0, len(text), False)
    else:
        _load(text, 0, start, False)
        _append(text, len(text) - end, len(text), False)


@cython.cfunc
@cython.exceptval(check=False)
def _append(text: str, start: cython.int, end: cython.int, hide_digits: cython.bint) -> cython.void:
    global _length
    kind: cython.int = PyUnicode_KIND(text)
    data: cython.p_void = PyUnicode_DATA(text)
    length: cython.int = _length
    previous: cython.uint = 32
    at: cython.int
    for at in range(start, end):
        code: cython.uint = PyUnicode_READ(kind, data, at)
        if code < 128:
            code = _ascii[hide_digits * 128 + code]
        elif code == 0xA0 or (0x2000 <= code <= 0x3000 and Py_UNICODE_ISSPACE(code)):
            code = 32
        _codes[length], _places[length] = code, at
        length += (code != 32) | (previous != 32)
        previous = code
    _codes[length], _places[length] = 32, end - 1
    _length = length + (previous != 32)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_han_or_kana(code: cython.uint) -> cython.bint:
    return 0x2E80 <= code < 0xA000 or 0xF900 <= code < 0xFB00


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_hangul(code: cython.uint) -> cython.bint:
    return 0xAC00 <= code < 0xD7A4


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _joins_word(code: cython.uint) -> cython.bint:
    if code < 128:
        return bool(_ascii_joins[code])
    if _is_han_or_kana(code):
        return False
    # The middle range holds the vowel signs of South Asian scripts, which are no letters.
    return _is_hangul(code) or 0x900 <= code < 0x10A0 or bool(Py_UNICODE_ISALNUM(code))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _kind_of(code: cython.uint) -> cython.uint:
    """One character that stands for all of its kind."""
    if code < 128:
        return cython.cast(cython.uint, _ascii_kinds[code])
    if _is_han_or_kana(code):
        return 72
    if _is_hangul(code):
        return 75
    return 65 if Py_UNICODE_ISUPPER(code) else 97 if Py_UNICODE_ISALPHA(code) else code


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _add_grams(salt: cython.int, sizes: cython.int, dense_sizes: cython.int) -> cython.void:
    """Bit n of `sizes` asks for (n+1)-grams; `dense_sizes` is for scripts that say more a letter."""
    at: cython.int
    seed: cython.ulonglong = _mix(salt, 0)
    for at in range(_length):
        if _codes[at] >= 0x2E80 and (_is_han_or_kana(_codes[at]) or _is_hangul(_codes[at])):
            _add_grams_at(at, seed, dense_sizes)
        else:
            _add_grams_at(at, seed, sizes)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _add_grams_at(at: cython.int, key: cython.ulonglong, sizes: cython.int) -> cython.void:
    more: cython.int
    for more in range(5):
        if sizes >> more and at + more < _length:
            key = _mix(key, _codes[at + more])
            if sizes >> more & 1:
                _add(key, at, at + more)


@cython.cfunc
@cython.exceptval(check=False)
def _add_words(salt: cython.ulonglong, with_punctuation: cython.bint) -> cython.void:
    """Each word, and each pair of neighbours. A Chinese or Japanese character is a word."""
    seed: cython.ulonglong = _mix(salt, 0)
    previous: cython.ulonglong = 0
    previous_start: cython.int = 1
    at: cython.int = 1
    while at < _length:
        start: cython.int = at
        code: cython.uint = _codes[at]
        key: cython.ulonglong = _mix(seed, code)
        at += 1
        if _joins_word(code):
            while _joins_word(_codes[at]):  # the last character is a space
                key = _mix(key, _codes[at])
                at += 1
        elif code == 32 or not (with_punctuation or _is_han_or_kana(code)):
            continue
        _add(key, start, at - 1)
        _add(_mix(_mix(key, 1), previous), previous_start, at - 1)
        previous, previous_start = key, start


@cython.cfunc
@cython.exceptval(check=False)
def _add_headers(headers: str, hide_digits: cython.bint) -> cython.void:
    kind: cython.int = PyUnicode_KIND(headers)
    data: cython.p_void = PyUnicode_DATA(headers)
    size: cython.int = len(headers)
    room: cython.int = _ALL_HEADERS
    previous: cython.ulonglong = 0
    at: cython.int = 0
    place: cython.int
    while at < size and room > 0:
        end: cython.int = headers.find("\n", at)
        end = size if end < 0 else end
        name: cython.ulonglong = _mix(_VIEWS, 0)
        while at < end and (code := cython.cast(cython.uint, PyUnicode_READ(kind, data, at))) != 58:
            name = _mix(name, code)
            at += 1
        _load(headers, at, min(end, at + _HEADER_START), hide_digits)
        room -= _length + 1
        _add(name, 0, 0)
        _add(_mix(name, previous), 0, 0)
        _add_outline(_mix(name, 2))
        for place in range(_length):
            _codes[place] |= (65 <= _codes[place] <= 90) << 5
        _add_words(name, False)
        previous, at = name, end + 1


@cython.cfunc
@cython.exceptval(check=False)
def _add_outline(key: cython.ulonglong) -> cython.void:
    """The first runs of kinds of character, which show what program wrote a header."""
    previous: cython.uint = 0
    runs: cython.int = 0
    at: cython.int = 1
    while at < _length - 1 and runs < 24:
        kind: cython.uint = _kind_of(_codes[at])
        if kind != previous:
            key, previous, runs = _mix(key, kind), kind, runs + 1
            if runs % 4 == 0:
                _add(key, 0, at)
        at += 1
    _add(key, 0, at - 1)


_ascii = cython.declare(cython.uchar[256])  # as it is read; in the second half, digits as 0
_ascii_kinds = cython.declare(cython.uchar[128])
_ascii_joins = cython.declare(cython.uchar[128])
for _code in range(128):
    _letter = chr(max(_code, 32))
    _ascii[_code], _ascii[128 + _code] = ord(_letter), 48 if _letter.isdigit() else ord(_letter)
    _ascii_kinds[_code] = (
        65 if _letter.isupper() else 97 if _letter.islower() else _ascii[128 + _code]
    )
    _ascii_joins[_code] = _letter.isalnum()
