# cython: language_level=3, boundscheck=False, wraparound=False
"""Undoes base64 and quoted-printable, also where they are damaged or only claimed."""

import re
from binascii import a2b_base64, a2b_qp

import cython
from cython.cimports.hamsift.reading.searching import find, has_quoted_from

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_NOT_BASE64 = bytes(set(range(256)) - set(_ALPHABET + b"="))
_IS_JUNK = cython.declare(bytes, bytes(byte not in _ALPHABET + b"=\n" for byte in range(256)))
_NOT_CONTROL = bytes(range(32, 256)) + b"\0\t\n\r\x0c\x0e\x0f\x1b"
# Whole lines of base64 up to a clear end, as when a mailing list has added its footer.
_BEFORE_FOOTER = (
    rb"\s*+(?:[A-Za-z0-9+/]{32,}+[ \t]*+\n)*+"
    rb"(?:[A-Za-z0-9+/]*+==?(?=\s)|[A-Za-z0-9+/]*+\n(?=\n|--|__)|(?=--|__))"
)
_ONE_WORD = rb"\s*+[A-Z]?[a-z]{1,20}\s*+"


def unwrapped(body: bytes, transfer_encoding: str) -> bytes:
    """The bytes of a text or a message, free of mbox quoting and of its transfer encoding."""
    encoding: str = transfer_encoding.lower()
    # UTF-16 sent as it is has the bytes of line endings inside its characters.
    if _has(body, 13) and not _has(body, 0):
        body = body.replace(b"\r\n", b"\n")
        if _has(body, 13):
            body = re.sub(rb"(?<!\r)\r++\n", b"\n", body)
    if has_quoted_from(body, len(body)):
        body = re.sub(rb"\n>++From ", b"\nFrom ", b"\n" + body)[1:]
    if "base64" in encoding:
        return _from_claimed_base64(body)
    if "quoted" in encoding:
        return a2b_qp(re.sub(rb"=[ \t]++\n", b"=\n", body) if _has_padded_break(body) else body)
    return body


@cython.cfunc
def _has_padded_break(data: bytes) -> cython.bint:
    """Whether white space stands between the = of a soft line break and the line's end."""
    end: cython.Py_ssize_t = -1
    while (end := find(data, 10, end + 1, len(data))) < len(data):
        at: cython.Py_ssize_t = end - 1
        while at > 0 and (data[at] == 32 or data[at] == 9):
            at -= 1
        if at < end - 1 and data[at] == 61:
            return True
    return False


@cython.cfunc
def _has(data: bytes, byte: cython.int) -> cython.bint:
    return bool(find(data, byte, 0, len(data)) < len(data))


@cython.ccall
def from_base64(data: bytes) -> bytes:
    """Decodes what it can of data that is cut short, unpadded, padded midway or has junk in it."""
    return b"".join(
        [
            a2b_base64((piece[: len(piece) - 1] if len(piece) % 4 == 1 else piece) + b"==")
            for piece in data.translate(None, _NOT_BASE64).split(b"=")
            if piece
        ]
    )


@cython.cfunc
def _from_claimed_base64(body: bytes) -> bytes:
    junk: cython.Py_ssize_t = 0
    byte: cython.uchar
    for byte in body:
        junk += _IS_JUNK[byte]
    if not junk:
        is_word = len(body) < 100 and re.fullmatch(_ONE_WORD, body)
        return body if is_word else from_base64(body)
    if 2 * junk > len(body):
        return body
    start = re.match(_BEFORE_FOOTER, body)
    if start and len(start[0].strip()) >= 16:
        return from_base64(start[0]) + b"\n" + body[start.end() :].lstrip()
    # Prose taken for base64 gives random bytes, a tenth of which are control characters.
    decoded = from_base64(body)
    controls = len(decoded.translate(None, _NOT_CONTROL))
    is_utf8 = "\ufffd" not in decoded[:100].decode(errors="replace")
    enough = len(decoded) >= (8 if is_utf8 else 100)
    return decoded if enough and controls <= len(decoded) / 50 else body
