"""Puts our verdict headers on a message, and takes forged ones off. All else stays as it was."""

import re
from collections.abc import Sequence

_HEAD_END = re.compile(rb"\n\r?\n")
_FORGED = re.compile(
    rb"^(?:\xef\xbb\xbf)?x-spam-[^\n:]*:.*\n?(?:[ \t].*\n?)*", re.IGNORECASE | re.MULTILINE
)
_OPENING = re.compile(rb"(?:(?:\xef\xbb\xbf)?From (?![ \t]*:).*\n)?(?:[ \t].*\n)*")


def marked(raw: bytes, headers: Sequence[tuple[str, str]]) -> bytes:
    """The message without any X-Spam-* header that it came with, and with `headers` on top."""
    end = 0
    if not raw.startswith((b"\n", b"\r\n")):
        blank = _HEAD_END.search(raw)
        end = blank.start() + 1 if blank else len(raw)
    head = _FORGED.sub(b"", raw[:end])
    opening = _OPENING.match(head)
    at = opening.end() if opening else 0
    ending = b"\r\n" if raw[: raw.find(b"\n", at) + 1].endswith(b"\r\n") else b"\n"
    ours = b"".join(
        " ".join(f"{name}: {value}".split()).encode("utf-8", "replace") + ending
        for name, value in headers
    )
    return b"".join((head[:at], ours, head[at:], memoryview(raw)[end:]))
