"""A message's identity: the same for every copy of it, however the copy travelled.

Stores keep identities, so this rule may never change. It therefore rests on the raw bytes and
shares no code with the reader, which does change.
"""

import re
from hashlib import blake2b

from hamsift.document import Comment

# A BOM ends up inside the header block when headers are added in front of it.
_NAMING_FIELD = re.compile(
    rb"\n(?:\xef\xbb\xbf)?(from|date|message-id|subject)[ \t]*:(.*(?:\n[ \t].*)*+)", re.IGNORECASE
)
# Text among the headers, as when the blank line before the body is missing.
_STRAY_LINE = re.compile(
    rb"\n(?!(?:\xef\xbb\xbf)?(?:>*From |[!-9;-~]+[ \t]*:)|[ \t])(.+(?:\n[ \t].*)*+)"
)
_QUOTED_FROM = re.compile(rb"\n>+From ")


def identify(message: bytes | str | Comment) -> bytes:
    """16 bytes: of a mail's From, Date, Message-ID, Subject and body, or a text and its author."""
    if isinstance(message, bytes):
        return _digest(b"mail", _mail_pieces(message))
    if isinstance(message, str):
        message = Comment(message)
    if not isinstance(message, Comment):
        raise TypeError(f"a message is bytes, str or Comment, not {type(message).__name__}")
    pieces = (message.author.strip(), message.text.replace("\r\n", "\n").strip())
    return _digest(b"text", [piece.encode("utf-8", "surrogatepass") for piece in pieces])


def _mail_pieces(raw: bytes) -> list[bytes]:
    if 10 not in raw:  # old Macs end lines with CR alone
        raw = raw.replace(b"\r", b"\n")
    head, _, body = (b"\n" + raw.replace(b"\r", b"")).partition(b"\n\n")
    fields = sorted(
        name.lower() + b":" + b"".join(value.split()) for name, value in _NAMING_FIELD.findall(head)
    )
    body = b"\n".join([b"", *_STRAY_LINE.findall(head), body])
    if b">From " in body:
        body = _QUOTED_FROM.sub(b"\nFrom ", body)
    return [*fields, body.strip()]


def _digest(kind: bytes, pieces: list[bytes]) -> bytes:
    digest = blake2b(digest_size=16, person=kind)
    for piece in pieces:
        digest.update(len(piece).to_bytes(8, "big"))
        digest.update(piece)
    return digest.digest()
