# cython: language_level=3, boundscheck=False, wraparound=False
"""A message's identity: the same for every copy of it, however the copy travelled.

Stores keep identities, so this rule may never change. It therefore rests on the raw bytes and
shares no code with the reader, which does change.
"""

import re
from hashlib import blake2b

import cython
from cython.cimports.hamsift.reading.searching import find, has_quoted_from

from hamsift.document import Comment
from hamsift.reading.given import plain_message

_NAMING = (b"from", b"date", b"message-id", b"subject")
_LONGEST_ADDRESS = 254


def identify(given: object) -> bytes:
    """16 bytes: of a mail's From, Date, Message-ID, Subject and body, or a text and its poster."""
    message = given if type(given) is bytes else plain_message(given)
    if isinstance(message, bytes):
        return _digest(b"mail", _mail_pieces(message))
    if isinstance(message, str):
        message = Comment(message)
    pieces = (message.author.strip(), message.text.replace("\r\n", "\n").strip())
    identity = _digest(b"text", [piece.encode("utf-8", "surrogatepass") for piece in pieces])
    return with_address(identity, address_of(message))


def address_of(comment: Comment) -> str:
    """What tells a poster from others of the same name: the email address, else the IP or URL."""
    address = comment.email.strip()
    if not address and comment.author.strip():
        address = comment.ip.strip() or comment.url
    return "".join(address.split()).lower()[:_LONGEST_ADDRESS]


def with_address(identity: bytes, address: str) -> bytes:
    """Puts an address into an identity, or takes it out again."""
    if not address:
        return identity
    mask = _digest(b"address", [address.encode("utf-8", "surrogatepass")])
    return (int.from_bytes(identity) ^ int.from_bytes(mask)).to_bytes(len(mask))


@cython.cfunc
def _mail_pieces(raw: bytes) -> list[bytes]:
    if 13 in raw:
        raw = raw.replace(b"\r", b"" if 10 in raw else b"\n")  # old Macs end lines with CR alone
    data: cython.p_const_char = raw  # quicker to slice
    fields: list[bytes] = []
    body: list[bytes] = []
    end: cython.Py_ssize_t = 0
    while end < len(raw) and raw[end] != 10:
        line: cython.Py_ssize_t = end
        end = _field_end(raw, line)
        # A BOM ends up inside the header block when headers are added in front of it.
        has_bom: cython.bint = raw[line] == 0xEF and raw.startswith(b"\xef\xbb\xbf", line)
        start: cython.Py_ssize_t = line + 3 if has_bom else line
        at: cython.Py_ssize_t = start
        while at < end and 32 < raw[at] < 127 and raw[at] != 58:
            at += 1
        name_end: cython.Py_ssize_t = at
        while at < end and (raw[at] == 32 or raw[at] == 9):
            at += 1
        if start < name_end and at < end and raw[at] == 58:
            if name_end - start in (4, 7, 10) and (name := data[start:name_end].lower()) in _NAMING:
                fields.append(name + data[at:end].translate(None, b" \t\n\v\f"))
        elif raw[line] not in b" \t" and not raw[start:end].lstrip(b">").startswith(b"From "):
            # Text among the headers, as when the blank line before the body is missing.
            body.append(raw[line:end])
        end += 1
    body.append(raw[end + 1 :])
    text: bytes = b"\n".join(body)
    if has_quoted_from(text, len(text)):
        text = re.sub(rb"\n>+From ", b"\nFrom ", b"\n" + text)
    return [*sorted(fields), text.strip()]


@cython.cfunc
def _field_end(raw: bytes, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Where the line at `at` ends, with the indented lines after it."""
    while (at := find(raw, 10, at, len(raw)) + 1) <= len(raw):
        if at == len(raw) or raw[at] not in b" \t":
            end: cython.Py_ssize_t = at - 1
            return end
    return len(raw)


def _digest(kind: bytes, pieces: list[bytes]) -> bytes:
    digest = blake2b(digest_size=16, person=kind)
    for piece in pieces:
        digest.update(len(piece).to_bytes(8, "big"))
        digest.update(piece)
    return digest.digest()
