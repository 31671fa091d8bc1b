# cython: language_level=3, boundscheck=False, wraparound=False
"""The one place where bytes become text.

A label is believed, as in a mail client, unless the bytes plainly speak against it.
"""

from functools import lru_cache

import cython

from hamsift.reading.detection import CODECS, LATIN, detected

# Mail clients read these, though browsers refuse to.
_MAIL_ONLY = {"iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz", "utf-7": "utf-7"}
_WIDER = {"gbk": "gb18030", "euc_jp": "euc_jis_2004", "iso2022_jp": "iso2022_jp_ext"}
_SEVEN_BIT = ("iso-2022", "csiso2022", "hz", "utf-7")  # ASCII bytes, yet not ASCII text


def decode(data: bytes, label: str | None = None) -> str:
    """The text in `data`, which claims to be in the charset `label`. Damage becomes U+FFFD."""
    return text_and_codec(data, label)[0]


def encoding_of(sample: bytes, label: str | None = None) -> str:
    """The name of the Python codec that reads `sample`, which may stop inside a character."""
    return text_and_codec(sample, label)[1]


@cython.ccall
def text_and_codec(data: bytes, label: str | None) -> tuple[str, str]:
    """The text, and the codec that gave it. That name is also understood as a label."""
    label = label.strip()[:40].lower() if label else ""
    codec: str = _unicode_form(data, label)
    if codec:
        return data.decode(codec, "replace"), codec
    if data.isascii() and not label.startswith(_SEVEN_BIT):
        codec = "iso2022_jp_ext" if 0x1B in data and b"\x1b$B" in data else "utf-8"
        return data.decode(codec, "replace"), codec
    declared: str = _codec(label)
    text: str = data.decode(declared, "replace") if declared else ""
    is_whole: cython.bint = "\ufffd" not in text
    if not (is_whole or declared in LATIN or _has_little_damage(text)):
        declared = ""
    if declared == "utf-7":
        return encodable(text), declared
    codec = detected(data, _WIDER.get(declared, declared))
    if codec != declared and not (is_whole and codec == _WIDER.get(declared)):
        text = data.decode(codec, "replace")
    return text, codec


@cython.ccall
def encodable(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, so that it can be stored as UTF-8."""
    character: cython.Py_UCS4
    for character in text:
        if 0xD800 <= ord(character) <= 0xDFFF:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


@cython.cfunc
def _unicode_form(data: bytes, label: str) -> str:
    """The UTF that the bytes show themselves to be in, or nothing."""
    if data.startswith(b"\xef\xbb\xbf"):
        return "utf-8-sig"
    if data.startswith((b"\xff\xfe\0\0", b"\0\0\xfe\xff")):
        return "utf-32"
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "utf-16"
    if 0 in data:
        if label.startswith("utf-16"):
            return "utf-16-be" if label.endswith("be") else "utf-16-le"
        even, odd = data[0:400:2].count(0), data[1:400:2].count(0)
        if max(even, odd) > 4 + 4 * min(even, odd):
            return "utf-16-be" if even > odd else "utf-16-le"
    if data.isascii():
        return ""
    # A word of a legacy charset can be valid UTF-8 by chance.
    if len(data) <= 8 and _codec(label) not in ("", "cp1252", "utf-8"):
        return ""
    return "utf-8" if _is_utf8(data, 1 if label == "utf-8" else 7) else ""


@cython.cfunc
def _is_utf8(data: bytes, odds: cython.Py_ssize_t) -> cython.bint:
    """Whether there are `odds` whole characters beyond ASCII for each broken one."""
    padded: bytes = b"   " + data
    byte: cython.p_const_uchar = padded
    starts: cython.int = 0
    whole: cython.int = 0
    at: cython.Py_ssize_t
    for at in range(3, len(padded)):  # with no branch, so that many bytes are tested at a time
        trails: cython.uchar = _trails(byte[at])
        third: cython.uchar = trails & _trails(byte[at - 1])
        fourth: cython.uchar = third & _trails(byte[at - 2]) & _within(byte[at - 3], 0xF0, 0xF4)
        follows: cython.uchar = trails & _within(byte[at - 1], 0xC2, 0xF4)
        follows |= third & _within(byte[at - 2], 0xE0, 0xF4) | fourth
        ends: cython.uchar = trails & _within(byte[at - 1], 0xC2, 0xDF)
        ends |= third & _within(byte[at - 2], 0xE0, 0xEF) | fourth
        starts += cython.cast(cython.uchar, (byte[at] >> 7) - follows)
        whole += ends
    return whole >= odds * (starts - whole)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _within(byte: cython.uchar, first: cython.uchar, last: cython.uchar) -> cython.uchar:
    return (first <= byte) & (byte <= last)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _trails(byte: cython.uchar) -> cython.uchar:
    return _within(byte, 0x80, 0xBF)


@cython.cfunc
def _has_little_damage(text: str) -> cython.bint:
    """Whether at most one in eight of the characters beyond ASCII is U+FFFD."""
    allowance: cython.int = 0
    character: cython.Py_UCS4
    for character in text:
        allowance += (ord(character) > 127) - 8 * (ord(character) == 0xFFFD)
    return allowance >= 0


@lru_cache(maxsize=256)
def _codec(label: str) -> str:
    if label in ("", "utf-8", "utf-16-le", "utf-16-be") or label in CODECS or label in _MAIL_ONLY:
        return _MAIL_ONLY.get(label, label)
    import webencodings

    found = webencodings.lookup(label)
    if found is None or found.name in ("replacement", "x-user-defined"):
        return ""
    # KOI8-U only trades a few frame pieces for Ukrainian letters.
    return "koi8-u" if found.name == "koi8-r" else str(found.codec_info.name)
