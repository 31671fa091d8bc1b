"""Undoes base64 and quoted-printable, also where they are damaged or only claimed."""

import re
from binascii import a2b_base64, a2b_qp

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_NOT_BASE64 = bytes(set(range(256)) - set(_ALPHABET + b"="))
_NOT_CONTROL = bytes(range(32, 256)) + b"\0\t\n\r\x0c\x0e\x0f\x1b"
# Whole lines of base64 up to a clear end, as when a mailing list has added its footer.
_BEFORE_FOOTER = re.compile(
    rb"\s*+(?:[A-Za-z0-9+/]{32,}+[ \t]*+\n)*+(?:[A-Za-z0-9+/]*+==?(?=\s)|[A-Za-z0-9+/]*+\n"
    rb"(?=\n|--|__)|(?=--|__))"
)
_ONE_WORD = re.compile(rb"\s*+[A-Z]?[a-z]{1,20}\s*+")
_QUOTED_FROM = re.compile(rb"\n>++From ")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++\n")
_LINE_END = re.compile(rb"(?<!\r)\r++\n")


def unwrapped(body: bytes, transfer_encoding: str) -> bytes:
    """The bytes of a text or a message, free of mbox quoting and of its transfer encoding."""
    encoding = transfer_encoding.lower()
    # UTF-16 sent as it is has the bytes of line endings inside its characters.
    if 0 not in body:
        body = _with_line_feeds(body)
    if b">From " in body:
        body = _QUOTED_FROM.sub(b"\nFrom ", b"\n" + body)[1:]
    if "base64" in encoding:
        return _from_claimed_base64(body)
    if "quoted" in encoding:
        return a2b_qp(_PADDED_SOFT_BREAK.sub(b"=\n", body))
    return body


def _with_line_feeds(data: bytes) -> bytes:
    if 13 in data:
        data = data.replace(b"\r\n", b"\n")
    return _LINE_END.sub(b"\n", data) if 13 in data else data


def from_base64(data: bytes) -> bytes:
    """Decodes what it can of data that is cut short, unpadded, padded midway or has junk in it."""
    pieces = data.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(
        a2b_base64((piece[:-1] if len(piece) % 4 == 1 else piece) + b"==")
        for piece in pieces
        if piece
    )


def _from_claimed_base64(body: bytes) -> bytes:
    junk = len(body.translate(None, _ALPHABET + b"=\n"))
    if not junk:
        return body if _ONE_WORD.fullmatch(body) else from_base64(body)
    if junk > len(body) / 2:
        return body
    start = _BEFORE_FOOTER.match(body)
    if start and len(start[0].strip()) >= 16:
        return from_base64(start[0]) + b"\n" + body[start.end() :].lstrip()
    # Prose taken for base64 gives random bytes, a tenth of which are control characters.
    decoded = from_base64(body)
    controls = len(decoded.translate(None, _NOT_CONTROL))
    is_utf8 = "\ufffd" not in decoded[:100].decode(errors="replace")
    enough = len(decoded) >= (8 if is_utf8 else 100)
    return decoded if enough and controls <= len(decoded) / 50 else body
