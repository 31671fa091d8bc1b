# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""What the features need to know of each character, in tables that fill as characters are met."""

import cython
from cython.cimports.cpython.unicode import (
    Py_UNICODE_ISALNUM,
    Py_UNICODE_ISALPHA,
    Py_UNICODE_ISSPACE,
    Py_UNICODE_ISUPPER,
    PyUnicode_DATA,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from cython.cimports.hamsift.features.traits import HAN, HANGUL, JOINS_WORD, KNOWN, SPACE

from hamsift.reading import cjk
from hamsift.reading.letters import describe

# By code point, and 0 until first met.
traits = cython.declare("unsigned short[0x110000]")
latin = cython.declare("unsigned char[0x110000]")  # the letter that it passes for, or 1 for none

_CJK = cython.declare("unsigned int[6]")  # the ends of the ranges of HAN and of HANGUL
_CJK[:] = [end for ends in (*cjk.BLOCKS, cjk.HANGUL) for end in ends]


def new_traits(code: cython.uint) -> cython.uint:
    found: cython.uint = KNOWN | _script(code)
    if code == 0xA0 or (0x2000 <= code <= 0x3000 and Py_UNICODE_ISSPACE(code)):
        found |= SPACE
    elif found & (HAN | HANGUL):
        found |= ord("H") << 8 if found & HAN else ord("K") << 8 | JOINS_WORD
    elif ord("0") <= code <= ord("9"):
        found |= ord("0") << 8 | JOINS_WORD
    else:
        found |= (65 if Py_UNICODE_ISUPPER(code) else 97 if Py_UNICODE_ISALPHA(code) else 0) << 8
        # The range holds the vowel signs of South Asian scripts, which are no letters.
        if 0x900 <= code < 0x10A0 or Py_UNICODE_ISALNUM(code):
            found |= JOINS_WORD
    traits[code] = found
    return found


def meet_letters(text: str, most: cython.Py_ssize_t) -> cython.int:
    """Fill `latin` for the text's first characters."""
    kind: cython.int = PyUnicode_KIND(text)
    data: cython.p_void = PyUnicode_DATA(text)
    at: cython.Py_ssize_t
    for at in range(min(len(text), most) if kind > 1 else 0):
        code: cython.uint = PyUnicode_READ(kind, data, at)
        if latin[code]:
            continue
        letter = ""
        if code >= 0x180 and not _script(code):
            plain, _, imitated = describe(chr(code))
            letter = (imitated or plain).upper() if chr(code).isupper() else imitated or plain
        latin[code] = ord(letter) if letter.isascii() and letter.isalpha() else 1
    return 0


def terseness(text: str) -> cython.int:
    """How many letters a character is worth, judged by a sample: less of such a text is read."""
    kind: cython.int = PyUnicode_KIND(text)
    data: cython.p_void = PyUnicode_DATA(text)
    han: cython.int = 0
    hangul: cython.int = 0
    total: cython.int = 0
    at: cython.Py_ssize_t = len(text) - 1 if kind > 1 and len(text) > 200 else -1
    while at >= 0:
        code: cython.uint = PyUnicode_READ(kind, data, at)
        han += _script(code) == HAN
        hangul += _script(code) == HANGUL
        total += code > 32
        at -= 1 + len(text) // 64
    return 5 if 2 * han > total else 2 if 2 * hangul > total else 1


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _script(code: cython.uint) -> cython.uint:
    is_han: cython.bint = _CJK[0] <= code <= _CJK[1] or _CJK[2] <= code <= _CJK[3]
    script: cython.uint = HAN if is_han else HANGUL if _CJK[4] <= code <= _CJK[5] else 0
    return script


for _code in range(256):
    new_traits(_code)
