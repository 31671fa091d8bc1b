# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Hashes a message into the binary features of each view. Nothing here lets go of the GIL."""

import cython
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import (
    PyUnicode_DATA,
    PyUnicode_FindChar,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from cython.cimports.hamsift.features.characters import (
    latin,
    meet_letters,
    new_traits,
    terseness,
    traits,
)
from cython.cimports.hamsift.features.mixing import mix
from cython.cimports.hamsift.features.traits import HAN, HANGUL, JOINS_WORD, SPACE
from cython.cimports.hamsift.reading.folding import composed, fold
from cython.cimports.libc.math import log2
from cython.cimports.libc.string import memmove, memset

from hamsift.document import Document, Link
from hamsift.features import views

# A long text is read at both ends, so that padding at one cannot push the rest out of sight.
_WORDS_START = cython.declare(cython.int, 3000)
_WORDS_END = cython.declare(cython.int, 1000)
_CHARACTERS_START = cython.declare(cython.int, 700)
_CHARACTERS_END = cython.declare(cython.int, 200)
_STYLE_START = cython.declare(cython.int, 900)
_SHAPE_START = cython.declare(cython.int, 300)
_MARKUP_START = cython.declare(cython.int, 600)
_LONGEST_NUMBER = cython.declare(cython.int, 12)  # digits; longer ones are all alike
_HEADER_START = cython.declare(cython.int, 160)  # of each, since signatures are long and random
_ALL_HEADERS = cython.declare(cython.int, 3000)
_MOST_DOMAINS = cython.declare(cython.int, 4000)  # repeats included
_LIST_PREFIX = cython.declare(cython.ulonglong, int.from_bytes(b"list-"))

_SHIFT = cython.declare(cython.int, 64 - views.BITS)
_VIEWS = cython.declare(cython.int, views.VIEWS)
_ROUTE = cython.declare(cython.int, views.ROUTE)
_POSTER = cython.declare(cython.int, views.POSTER)
_WORDS = cython.declare(cython.int, views.WORDS)
_CHARACTERS = cython.declare(cython.int, views.CHARACTERS)
_STYLE = cython.declare(cython.int, views.STYLE)
_SHAPE = cython.declare(cython.int, views.SHAPE)
_LENGTH = cython.declare(cython.int, views.LENGTH)
_MARKUP = cython.declare(cython.int, views.MARKUP)
_LINKS = cython.declare(cython.int, views.LINKS)

# The characters being read, and where each stood in its string.
_codes = cython.declare("unsigned int[8192]")
_places = cython.declare("int[8192]")
_length = cython.declare(cython.int, 0)
# The example being made, and for `trace` the span of its string that gave each feature.
# The limits above allow under 40,000 features.
_example = cython.declare("unsigned int[65536]")
_starts = cython.declare("int[65536]")
_ends = cython.declare("int[65536]")
_tracing = cython.declare(cython.bint, False)
# Each view stamps the features that it has, by their first bits. That loses under one in a
# hundred of a long mail's features to chance, and is twice as quick as an exact set.
_stamps = cython.declare("unsigned char[131072]")
_STAMP_SHIFT = cython.declare(cython.int, views.BITS - 17)
_stamp = cython.declare(cython.int, 0)


def readable_text(document: Document) -> str:
    """The subject and the text as typed, less the middle of a long one."""
    return _both_ends(_whole_text(document))


@cython.cfunc
def _whole_text(document: Document) -> str:
    subject: str = document.subject
    whole: str = composed(f"{subject}\n{document.text}" if subject else document.text)
    return whole


@cython.cfunc
def _both_ends(text: str) -> str:
    worth: cython.int = terseness(text)
    start: cython.Py_ssize_t = _WORDS_START // worth
    end: cython.Py_ssize_t = len(text) - _WORDS_END // worth
    return f"{text[:start]} {text[end:]}" if start < end else text


def example_of(document: Document) -> bytes:
    size: cython.int = 4 * _hash(document, False)
    example: bytes = PyBytes_FromStringAndSize(cython.cast(cython.p_char, _example), size)
    return example


def trace(document: Document) -> tuple[memoryview, memoryview]:
    """Where the span behind each feature of `example_of` starts, and where it ends.

    Spans are in the headers (ROUTE, POSTER), in the folded readable text (WORDS, CHARACTERS),
    or in that text as typed (STYLE, SHAPE).
    """
    size: cython.int = 4 * (_hash(document, True) - _VIEWS)
    starts = PyBytes_FromStringAndSize(cython.cast(cython.p_char, _starts + _VIEWS), size)
    ends = PyBytes_FromStringAndSize(cython.cast(cython.p_char, _ends + _VIEWS), size)
    return memoryview(starts).cast("i"), memoryview(ends).cast("i")


@cython.cfunc
def _hash(document: Document, tracing: cython.bint) -> cython.int:
    """Fill `_example`. This and the `_add` functions return how much of it is in use."""
    global _tracing
    whole: str = _whole_text(document)
    typed: str = _both_ends(whole)
    folded: str = fold(typed)
    meet_letters(typed, _STYLE_START)
    markup: str = document.markup
    if document.attachments:
        markup = f"{' '.join(document.attachments)[:200]} {markup}"
    is_mail: cython.bint = document.is_mail
    size: cython.Py_ssize_t = len(whole) - (1 if document.subject else 0)
    headers: str = document.headers
    links: tuple[Link, ...] = document.links
    _tracing = tracing  # no Python runs from here on, so no other thread can
    count: cython.int = _VIEWS
    worth: cython.int = terseness(folded)
    view: cython.int
    at: cython.int
    for view in range(_VIEWS):
        before: cython.int = count
        if view == (_ROUTE if is_mail else _POSTER):
            count = _add_headers(count, headers, is_mail)
        elif view == _WORDS:
            _load(folded, 0, _WORDS_START + _WORDS_END + 1, False)
            count = _add_words(count, view, True)
        elif view == _CHARACTERS:
            _keep_ends(_CHARACTERS_START // worth, _CHARACTERS_END // worth)
            count = _add_character_grams(count, view)
        elif view == _STYLE:
            _load(typed, 0, _STYLE_START // worth, True)
            count = _add_styles(count, view)
        elif view == _SHAPE:
            _keep_ends(_SHAPE_START, 0)
            count = _add_shapes(count, view)
        elif view == _LENGTH:
            step: cython.int = cython.cast(cython.int, 2 * log2(size + 1))
            for at in range(3):  # neighbouring lengths share features
                count = _add(count, mix(mix(view, 0), step + at), 0, 0)
        elif view == _MARKUP and markup:
            _load(markup, 0, _MARKUP_START, False)
            count = _add_words(count, view, False)
        elif view == _LINKS:
            for link in links:
                count = _add_domains(count, before, link[0])
            count = _add_domains(count, before, whole)
        count = _drop_repeats(before, count) if count > before else count
        _example[view] = count - before
    return count


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _add(
    count: cython.int, key: cython.ulonglong, first: cython.int, last: cython.int
) -> cython.int:
    """`first` and `last` are places in `_codes`."""
    _example[count] = (key * cython.cast(cython.ulonglong, 0xD6E8FEB86659FD93)) >> _SHIFT
    if _tracing:
        _starts[count], _ends[count] = _places[first], _places[last] + 1
    return count + 1


@cython.cfunc
@cython.exceptval(check=False)
def _drop_repeats(start: cython.int, end: cython.int) -> cython.int:
    global _stamp
    _stamp = _stamp % 255 + 1
    if _stamp == 1:
        memset(_stamps, 0, cython.sizeof(_stamps))
    stamp: cython.uchar = _stamp
    shift: cython.int = _STAMP_SHIFT
    tracing: cython.bint = _tracing
    count: cython.int = start
    at: cython.int
    for at in range(start, end):
        feature: cython.uint = _example[at]
        # Written either way, which is quicker than a branch that cannot be foreseen.
        _example[count] = feature
        if tracing:
            _starts[count], _ends[count] = _starts[at], _ends[at]
        count += _stamps[feature >> shift] != stamp
        _stamps[feature >> shift] = stamp
    return count


@cython.cfunc
@cython.exceptval(check=False)
def _load(text: str, start: cython.int, end: cython.int, hide_digits: cython.bint) -> cython.void:
    """Fill `_codes`, with one space at each end and for each run of white space."""
    global _length
    kind: cython.int = PyUnicode_KIND(text)
    data: cython.p_void = PyUnicode_DATA(text)
    as_read: cython.p_uchar = _as_read + hide_digits * 256
    tracing: cython.bint = _tracing
    length: cython.int = 1
    after_space: cython.int = 1
    at: cython.int
    end = min(end, len(text))
    _codes[0], _places[0] = 32, start
    for at in range(start, end):
        code: cython.uint = PyUnicode_READ(kind, data, at)
        if kind == 1 or code < 256:  # the compiler makes a loop for each kind
            code = as_read[code]
        elif (traits[code] or new_traits(code)) & SPACE:
            code = 32
        _codes[length] = code
        if tracing:
            _places[length] = at
        length += 1 - ((code == 32) & after_space)
        after_space = code == 32
    _codes[length], _places[length] = 32, end - 1
    _length = length + 1 - after_space


@cython.cfunc
@cython.exceptval(check=False)
def _keep_ends(start: cython.int, end: cython.int) -> cython.void:
    """Drop all of `_codes` but so many at its start and at its end."""
    global _length
    if _length > start + end:
        memmove(_codes + start, _codes + _length - end, 4 * end)
        memmove(_places + start, _places + _length - end, 4 * end)
        _length = start + end


@cython.cfunc
@cython.exceptval(check=False)
def _add_styles(count: cython.int, salt: cython.int) -> cython.int:
    """Each character, but for those that are words. One that passes for a Latin letter counts
    as that letter, and as a sign of the alphabet that it came from. A number counts by its length,
    which tells a price from a short code or a telephone's.
    """
    seed: cython.ulonglong = mix(salt, 0)
    seen = cython.declare(cython.uchar[128])  # type: ignore[misc, valid-type]
    at: cython.int
    digits: cython.int = 0
    memset(seen, 0, 128)
    for at in range(_length):
        code: cython.uint = _codes[at]
        if digits and code != 48:
            count = _add(count, mix(seed + 1, min(digits, _LONGEST_NUMBER)), at - digits, at - 1)
        digits = digits + 1 if code == 48 else 0
        if code < 128:
            if seen[code]:
                continue
            seen[code] = True
        elif traits[code] & HAN:
            continue
        elif latin[code] > 1:
            count = _add(count, mix(_VIEWS + 1, code >> 10), at, at)
            _codes[at] = latin[code]
        count = _add(count, mix(seed, _codes[at]), at, at)
    return count


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _kind_of(code: cython.uint) -> cython.uint:
    """One character that stands for all of its kind."""
    kind: cython.uint = traits[code] >> 8
    return kind if kind else code


@cython.cfunc
@cython.exceptval(check=False)
def _add_character_grams(count: cython.int, salt: cython.int) -> cython.int:
    """The gram that ends in each character: shorter in a script whose characters say more."""
    seed: cython.ulonglong = mix(salt, 0)
    window: cython.ulonglong = 0  # the latest four characters
    at: cython.int
    for at in range(_length):
        code: cython.uint = _codes[at]
        window = window << 16 ^ code
        size: cython.int = 4 - (traits[code] & (HAN | HANGUL))
        if at >= size - 1:
            count = _add(count, mix(seed + size, window << 16 * (4 - size)), at - size + 1, at)
    return count


@cython.cfunc
@cython.exceptval(check=False)
def _add_shapes(count: cython.int, salt: cython.int) -> cython.int:
    seed: cython.ulonglong = mix(salt, 0)
    window: cython.ulonglong = 0  # the kinds of the latest five characters
    at: cython.int
    for at in range(_length):
        window = window << 12 ^ _kind_of(_codes[at]) & 0xFFF
        if at >= 3:
            count = _add(count, mix(seed, window << 4), max(at - 4, 0), at)
    return count


@cython.cfunc
@cython.exceptval(check=False)
def _add_words(
    count: cython.int, salt: cython.ulonglong, with_punctuation: cython.bint
) -> cython.int:
    """Each word, and each pair of neighbours. A Chinese or Japanese character is a word."""
    seed: cython.ulonglong = mix(salt, 0)
    previous: cython.ulonglong = 0
    previous_start: cython.int = 1
    length: cython.int = _length
    at: cython.int = 1
    while at < length - 1:
        start: cython.int = at
        code: cython.uint = _codes[at]
        key: cython.ulonglong = code
        at += 1
        if traits[code] & JOINS_WORD:
            while traits[_codes[at]] & JOINS_WORD:  # the last character is a space
                key = key * 0x1000193 + _codes[at]
                at += 1
        elif code == 32 or not (with_punctuation or traits[code] & HAN):
            continue
        key = mix(seed, key)
        count = _add(count, key, start, at - 1)
        count = _add(count, mix(mix(key, 1), previous), previous_start, at - 1)
        previous, previous_start = key, start
        at += _codes[at] == 32
    return count


@cython.cfunc
@cython.exceptval(check=False)
def _add_headers(count: cython.int, headers: str, hide_digits: cython.bint) -> cython.int:
    kind: cython.int = PyUnicode_KIND(headers)
    data: cython.p_void = PyUnicode_DATA(headers)
    size: cython.int = len(headers)
    room: cython.int = _ALL_HEADERS
    is_listed: cython.bint = False
    previous: cython.ulonglong = 0
    at: cython.int = 0
    place: cython.int
    while at < size and room > 0:
        end: cython.int = PyUnicode_FindChar(headers, 10, at, size, 1)
        end = size if end < 0 else end
        name: cython.ulonglong = mix(_VIEWS, 0)
        first: cython.int = at
        prefix: cython.ulonglong = 0
        while at < end and (code := cython.cast(cython.uint, PyUnicode_READ(kind, data, at))) != 58:
            name = mix(name, code)
            if at - first < 5:
                prefix = prefix << 8 | code | 32
            at += 1
        _load(headers, at, min(end, at + _HEADER_START), hide_digits)
        count = _add(_add(count, name, 0, 0), mix(name, previous), 0, 0)
        # A mailing list names itself in half a dozen headers, which would outvote the sender's.
        if not (is_listed and prefix == _LIST_PREFIX):
            count = _add_outline(count, mix(name, 2))
            for place in range(_length):
                _codes[place] |= (cython.cast(cython.uint, _codes[place] - 65) < 26) << 5
            count = _add_words(count, name, False)
            room -= _length
        room -= 1
        is_listed |= prefix == _LIST_PREFIX
        previous, at = name, end + 1
    return count


@cython.cfunc
@cython.exceptval(check=False)
def _add_domains(count: cython.int, first: cython.int, text: str) -> cython.int:
    """The last two and the last three labels of each host that follows "//".

    One of them is the registered domain, and that spares loading the list of public suffixes.
    """
    kind: cython.int = PyUnicode_KIND(text)
    data: cython.p_void = PyUnicode_DATA(text)
    size: cython.int = len(text)
    at: cython.int = PyUnicode_FindChar(text, 47, 0, size, 1)
    while 0 <= at < size - 1 and count < first + _MOST_DOMAINS:
        at += 1
        if PyUnicode_READ(kind, data, at) == 47:
            host: cython.int = at + 1
            end: cython.int = host
            while end < size and not _ends_authority(PyUnicode_READ(kind, data, end)):
                end += 1
                host = end if PyUnicode_READ(kind, data, end - 1) == 64 else host  # after a user
            count, at = _add_host(count, text, host, end), end
        at = PyUnicode_FindChar(text, 47, at, size, 1)
    return count


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _ends_authority(code: cython.uint) -> cython.bint:
    return code <= 32 or code in (35, 47, 63, 92)


@cython.cfunc
@cython.exceptval(check=False)
def _add_host(count: cython.int, text: str, at: cython.int, end: cython.int) -> cython.int:
    labels = cython.declare(cython.ulonglong[3], [0, 0, 0])  # type: ignore[misc, valid-type]
    label: cython.ulonglong = 0
    code: cython.uint = 46
    while code == 46 or label:
        code = PyUnicode_READ(PyUnicode_KIND(text), PyUnicode_DATA(text), at) if at < end else 0
        at += 1
        if code == 45 or (traits[code] or new_traits(code)) & JOINS_WORD:
            label = mix(label, code | 32)
        elif label:
            labels[0], labels[1], labels[2], label = label, labels[0], labels[1], 0
    label = mix(mix(_LINKS, labels[0]), labels[1])
    if labels[1]:
        count = _add(count, label, 0, 0)
    if labels[2] and labels[2] != mix(mix(mix(0, 119), 119), 119):  # www
        count = _add(count, mix(label, labels[2]), 0, 0)
    return count


@cython.cfunc
@cython.exceptval(check=False)
def _add_outline(count: cython.int, key: cython.ulonglong) -> cython.int:
    """The first runs of kinds of character, which show what program wrote a header."""
    previous: cython.uint = 0
    runs: cython.int = 0
    at: cython.int = 1
    while at < _length - 1 and runs < 24:
        kind: cython.uint = _kind_of(_codes[at])
        if kind != previous:
            key, previous, runs = mix(key, kind), kind, runs + 1
            if runs % 4 == 0:
                count = _add(count, key, 0, at)
        at += 1
    return _add(count, key, 0, at - 1)


_as_read = cython.declare("unsigned char[512]")  # Latin-1; in the second half, digits as 0
for _code in range(256):
    _as_read[_code] = 32 if _code == 0xA0 else max(_code, 32)
    _as_read[256 + _code] = 48 if 48 <= _code < 58 else _as_read[_code]
