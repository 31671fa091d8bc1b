# cython: language_level=3
"""Splitting an mbox, in the dialects of Thunderbird, mutt, Dovecot and Google Takeout."""

import io
import re
from collections.abc import Iterator

import cython
from cython.cimports.hamsift.reading.searching import find_from, next_line

from hamsift.reading import limits
from hamsift.sources.item import Item, Note
from hamsift.sources.streams import shown, suffix_of, too_large
from hamsift.verdict import Label

_BLOCK = 1 << 16
_LOOKAHEAD = 2048  # more than a separator line and the header name after it

# Writers that do not quote "From " in bodies are common, so a separator must look like one:
# a sender and a date (or Thunderbird's bare line), and then a header.
_ENVELOPE = (
    rb"From (?:[^\n]{0,320}? (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [\w ]{5,12} \d\d?:\d\d[^\n]{0,60}"
    rb"|-? ?\r?)\n"
)
_THEN_A_HEADER = rb"(?=[!-9;-~]{1,200}[ \t]?:|>?From )"
_SEPARATOR = re.compile(_ENVELOPE + _THEN_A_HEADER)
_ANY_SEPARATOR = rb"From [^\n]{0,400}\n" + _THEN_A_HEADER
_STATE = re.compile(
    rb"(X-Mozilla-Status|X-Status|X-IMAP|X-Gmail-Labels|Content-Length): (.*(?:\n[ \t].*){0,50})"
)
# Anywhere else, Thunderbird's header may be the sender's.
_THUNDERBIRD_FIRST = (b"X-Mozilla-", b"X-Account-Key:")
_SERVER_RECORD = b"Subject: DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA"
_GMAIL_SPAM = {"spam", "垃圾邮件", "垃圾郵件", "스팸", "스팸함"}


def read_mbox(path: str, head: bytes, stream: io.BufferedIOBase, note: Note) -> Iterator[Item]:
    """`head` is what has been read of the stream, from the first separator on."""
    splitter: _Splitter = _Splitter(head, stream)
    from_thunderbird = head.startswith((b"From - ", b"From \r", b"From \n"))
    from_takeout = b"@xxx " in head[:40]
    number = deleted = 0
    while not splitter.finished:
        number += 1
        message, state = splitter.take()
        alone = number == 1 and splitter.finished and suffix_of(path) != ".mbox"
        source = path if alone else f"{path}:{number}"
        if message is None:
            yield too_large(source)
        elif not message or message.isspace():
            yield Item(source, None, error="the message is empty")
        elif not state:
            yield Item(source, message)
        elif (
            _is_expunged(state) and (from_thunderbird or message.startswith(_THUNDERBIRD_FIRST))
        ) or (b"D" in state.get(b"X-Status", b"") and not alone):
            deleted += 1
        elif not (number == 1 and b"X-IMAP" in state and _SERVER_RECORD in message):
            yield Item(source, message, _gmail_label(state) if from_takeout else None)
    if deleted:
        note(f"{shown(path)}: left out {deleted} marked as deleted")


def _is_expunged(state: dict[bytes, bytes]) -> bool:
    """Thunderbird keeps a moved or deleted message, with bit 8 set, until it compacts."""
    return bool(re.match(rb"[0-9a-fA-F]{3}[89a-fA-F]\b", state.get(b"X-Mozilla-Status", b"")))


def _gmail_label(state: dict[bytes, bytes]) -> Label | None:
    value = state.get(b"X-Gmail-Labels", b"").decode(errors="replace")
    if "=?" in value:
        from email.policy import default

        value = str(default.header_factory("X-Gmail-Labels", "".join(value[:4000].splitlines())))
    return "spam" if _GMAIL_SPAM & {name.strip().lower() for name in value.split(",")} else None


@cython.final
@cython.cclass
class _Splitter:
    """The buffer always begins at the separator of the next message."""

    _buffer: bytearray
    _stream: io.BufferedIOBase
    _separator: re.Pattern[bytes]
    _ends_in_cr: cython.bint
    _drained: cython.bint
    finished: cython.bint

    def __init__(self, head: bytes, stream: io.BufferedIOBase) -> None:
        self._ends_in_cr = b"\n" not in head  # as on old Macs
        head = head.replace(b"\r", b"\n") if self._ends_in_cr else head
        self._buffer = bytearray(head)
        self._stream = stream
        self._drained = False
        self.finished = False
        # Scripts write lines such as "From nobody": the first one shows what to expect.
        dated = re.match(_ENVELOPE, head)
        self._separator = _SEPARATOR if dated else re.compile(_ANY_SEPARATOR)

    @cython.cfunc
    def take(self) -> tuple[bytes | None, dict[bytes, bytes]]:
        """The next message (None if too large), and the headers that a mailbox adds to it."""
        buffer = self._buffer
        end, quoted, whole = self._find_end()
        message: bytes | None = None
        state: dict[bytes, bytes] = {}
        if whole:
            start: cython.Py_ssize_t = next_line(buffer, 0, end)
            body = self._read_state(start, end, state)
            if state:
                end = self._declared_end(body, state.get(b"Content-Length", b""), end)
            stop: cython.Py_ssize_t = end
            if buffer.endswith((b"\n\n", b"\n\r\n"), start, end):
                stop -= 1 if buffer[end - 2] == 10 else 2
            if stop - start <= limits.MAX_MESSAGE_BYTES:
                data: cython.p_const_char = buffer
                message = data[start:stop]
                if quoted:
                    message = re.sub(rb"\n>(?=>*From )", b"\n", message)
        del buffer[:end]
        self.finished = not buffer
        return message, state

    @cython.cfunc
    def _read_state(
        self, at: cython.Py_ssize_t, end: cython.Py_ssize_t, state: dict[bytes, bytes]
    ) -> cython.Py_ssize_t:
        """Notes the first of each mailbox header from `at` on, and gives the body's start."""
        data: cython.p_const_char = self._buffer
        while at < end:
            following: cython.Py_ssize_t = next_line(data, at, end)
            if data[at] == 10 or (data[at] == 13 and following == at + 2):
                return following
            may_match: cython.bint = following - at > 8 and (
                data[at + 3] in b"otMm" if data[at] == ord("X") else data[at + 8] == ord("L")
            )
            if may_match and (found := _STATE.match(self._buffer, at, min(end, at + _BLOCK))):
                state.setdefault(found[1], found[2])
            at = following
        return end

    @cython.cfunc
    def _find_end(self) -> tuple[int, bool, bool]:
        """Where the next separator is, whether ">From " was seen, and whether all was kept."""
        buffer = self._buffer
        position, quoted, whole = 1, False, True
        while True:
            found: cython.Py_ssize_t = find_from(buffer, position, len(buffer))
            if not self._drained and found + _LOOKAHEAD > len(buffer):
                position = max(position, min(found, len(buffer) - 4))
                if position > limits.MAX_MESSAGE_BYTES + _LOOKAHEAD:
                    del buffer[: position - 1]
                    position, whole = 1, False
                self._fill(len(buffer) + 1)
            elif found == len(buffer):
                return len(buffer), quoted, whole
            elif buffer[found - 1] == 10 and self._separates(found):
                return found, quoted, whole
            else:
                quoted = quoted or buffer[found - 1] == 62
                position = found + 5

    @cython.cfunc
    def _separates(self, position: int) -> bool:
        return self._separator.match(self._buffer, position) is not None

    @cython.cfunc
    def _declared_end(self, body: int, length: bytes, end: int) -> int:
        """mutt gives a body's length and quotes nothing. Believe a length that fits exactly."""
        length = length.strip()
        if not length.isdigit() or len(length) > 12:
            return end
        declared = body + int(length)
        if not end < declared <= limits.MAX_MESSAGE_BYTES:
            return end
        self._fill(declared + _LOOKAHEAD)
        for gap in (b"", b"\n", b"\r\n"):
            after = declared + len(gap)
            if self._buffer.startswith(gap, declared) and (
                after == len(self._buffer) or self._separates(after)
            ):
                return after
        return end

    @cython.cfunc
    def _fill(self, size: int) -> None:
        while len(self._buffer) < size and not self._drained:
            block = self._stream.read1(_BLOCK)
            self._buffer += block.replace(b"\r", b"\n") if self._ends_in_cr else block
            self._drained = not block
