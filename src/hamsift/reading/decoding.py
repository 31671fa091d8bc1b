# cython: language_level=3, boundscheck=False, wraparound=False
"""The one place where bytes become text: by their label, and without one as turbohtml detects."""

from functools import cache, lru_cache
from typing import Any

import cython

UTF8_BOM = b"\xef\xbb\xbf"
UTF16_BOMS = (b"\xff\xfe", b"\xfe\xff")
# Labels that mail clients know and browsers do not. These three go to Python's codecs.
_MAIL_ONLY = {"iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz", "utf-7": "utf-7"}
_ALIASES = {"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5"}
_SILENT = ("", "us-ascii", "ascii", "x-user-defined")  # these say nothing of 8-bit bytes
_UNLIKE_ASCII = ("iso-2022", "csiso2022", "hz", "utf-7", "utf-16")
_ASCII = bytes(range(128))


def decode(data: bytes, label: str | None = None, hint: str | None = None) -> str:
    """The text in `data`, which claims to be in the charset `label`. Damage becomes U+FFFD."""
    return decode_as(data, charset_of(data, label, hint))


@cython.ccall
def charset_of(
    data: bytes, label: str | None = None, hint: str | None = None, evidence: cython.int = 160
) -> str:
    """The charset for `decode_as`. `hint` is that of nearby text, as a body is to its subject.

    Detection is slow, so it stops after `evidence` bytes beyond ASCII.
    """
    if data.startswith(UTF8_BOM):
        return "utf-8"
    if data.startswith(UTF16_BOMS):
        return "utf-16le" if data[0] == 0xFF else "utf-16be"
    label = label.strip()[:40].lower() if label else ""
    if data.isascii() and not label.startswith(_UNLIKE_ASCII) and 0x1B not in data:
        return "utf-8"
    known: str = _known(label)
    if not known and hint and not hint.lower().startswith(("utf", *_UNLIKE_ASCII)):
        known = "" if data.isascii() else _known(hint[:40].lower())
    # Editors save a mail as UTF-8 under its old label. Only a word or two is valid UTF-8 by chance.
    if known and (known == "utf-8" or len(data) <= 8 or data.isascii() or not _is_whole_utf8(data)):
        return known
    if 0x1B not in data and _is_mostly_utf8(data):
        return "utf-8"
    sample: bytes = _sample(data, evidence)
    # Left to itself, the detector makes a Polish Ł of a lone £.
    region = "uk" if len(set(sample.translate(None, _ASCII))) <= 3 else None
    return _known((_core().detect(sample, region)[0] or "").lower()) or "windows-1252"


@cython.ccall
def decode_as(data: bytes, charset: str) -> str:
    text: str
    if charset == "utf-8":
        text = data.decode("utf-8", "replace")
    elif charset in _MAIL_ONLY:
        text = encodable(data.decode(_MAIL_ONLY[charset], "replace"))
    else:
        if 0x1B in data:  # browsers take two escapes in a row for damage, but mailers write them
            data = data.replace(b"\x1b(B\x1b", b"\x1b")
        text = _core().decode(data, charset)
    return text[1:] if text.startswith("\ufeff") else text


@cython.ccall
def encodable(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, so that it can be stored as UTF-8."""
    character: cython.Py_UCS4
    for character in text:
        if 0xD800 <= ord(character) <= 0xDFFF:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


@cython.cfunc
def _is_whole_utf8(data: bytes) -> cython.bint:
    at: cython.Py_ssize_t
    for at in range(min(len(data), 200) - 1):  # most other text fails here, with no exception made
        if data[at] >= 0xC0 and data[at + 1] >> 6 != 2:
            return False
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


@cython.cfunc
def _is_mostly_utf8(data: bytes) -> cython.bint:
    """Whether at most one in eight of the characters beyond ASCII would be damaged."""
    allowance: cython.Py_ssize_t = 0
    character: cython.Py_UCS4
    for character in data.decode("utf-8", "replace"):
        allowance += (ord(character) > 127) - 8 * (ord(character) == 0xFFFD)
    return allowance >= 0


@cython.cfunc
def _sample(data: bytes, evidence: cython.int) -> bytes:
    """The start, cut between words."""
    high: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    for at in range(len(data)):
        high += data[at] > 127
        if high >= evidence and data[at] < 48:
            return data[:at]
    return data


@lru_cache(maxsize=256)
def _known(label: str) -> str:
    if label in _SILENT or not label.isprintable():
        return ""
    if label == "utf-8" or label in _MAIL_ONLY:
        return label
    label = _ALIASES.get(label, label)
    try:  # a charset that browsers refuse makes one U+FFFD of everything
        return label if _core().decode(b"  ", label) != "\ufffd" else ""
    except (LookupError, ValueError):  # fmt: skip
        return ""


@cache
def _core() -> Any:
    from hamsift.reading.turbo import core

    return core
