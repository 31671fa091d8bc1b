# cython: language_level=3, boundscheck=False, wraparound=False
"""Finds a mail's MIME parts in one pass, without copying bodies, and repairs their structure."""

import re
from functools import lru_cache
from typing import NamedTuple

import cython
from cython.cimports.hamsift.reading.searching import next_line

from hamsift.errors import MessageError
from hamsift.reading.fields import parameters_of, without_comments
from hamsift.reading.headers import first_value
from hamsift.reading.limits import (
    MAX_FIELD,
    MAX_HEADER_FIELDS,
    MAX_MESSAGE_BYTES,
    MAX_NESTING,
    MAX_PARTS,
)
from hamsift.reading.transfer import unwrapped

_MEDIA_TYPE = re.compile(r'[ "]*([\w.+-]++) *+/ *+([\w.+-]*)', re.ASCII)
# Compiled when first needed, since only damaged mail needs them.
_KNOWN_FIELD = rb"(?i)(?:from|to|cc|subject|date|message-id|received|mime-version|content-[a-z-]+):"
_UNDECLARED_BOUNDARY = rb"(?i)\n--([!-~]{1,200}+)[ \t\r]*+\ncontent-"
MESSAGE_TYPES = ("message/rfc822", "message/global")
# A space for each control character but ESC, which belongs to ISO-2022.
_SPACED = cython.declare(
    bytes, bytes(32 if byte < 32 and byte != 27 else byte for byte in range(256))
)
_LONGEST_DELIMITER = cython.declare(cython.Py_ssize_t, 1000)
_LONGEST_FIELD = cython.declare(cython.Py_ssize_t, MAX_FIELD)


class Part(NamedTuple):
    """A message or one of its parts. Header values are raw, as in fields.py, and unfolded."""

    headers: bytes  # a block, as `first_value` reads
    media_type: str  # lower case; a multipart without children has a bare body
    parameters: dict[str, str]  # of Content-Type; shared between parts, so never changed
    transfer_encoding: str
    disposition: str
    children: list["Part"]  # a multipart's parts, or the message in a message/rfc822
    source: bytes
    start: int  # of the body in `source`
    end: int

    def content(self, limit: int = MAX_MESSAGE_BYTES) -> bytes:
        """The body without its transfer encoding; of one past `limit`, the start and the end."""
        source, start, end = self.source, self.start, self.end
        if start < end < len(source):  # the line ending before a delimiter belongs to it
            end -= 2 if source.endswith(b"\r\n", start, end) else 1
        if end - start <= limit:
            return unwrapped(source[start:end], self.transfer_encoding)
        # Cuts at line ends, or else at multiples of four, keep base64 in step.
        first, second = (
            source.find(b"\n", cut, min(cut + 1000, end)) + 1 or cut
            for cut in (start + limit // 8 * 4, start + (end - start - limit // 2) // 4 * 4)
        )
        return unwrapped(source[start:first] + source[second:end], self.transfer_encoding)


def parse(raw: bytes) -> Part:
    """The tree of a mail. Raises MessageError past a limit; any bytes below the limits parse."""
    if len(raw) > MAX_MESSAGE_BYTES:
        raise MessageError(f"the message is larger than {MAX_MESSAGE_BYTES >> 20} MB")
    if 10 not in raw:  # old Macs end lines with CR alone
        raw = raw.replace(b"\r", b"\n")
    return _Parser(raw).part(0, "text/plain")


@lru_cache(maxsize=256)
def _type_and_parameters(content_type: str) -> tuple[str, dict[str, str]]:
    content_type = without_comments(content_type)
    named = _MEDIA_TYPE.match(content_type)
    return f"{named[1]}/{named[2]}".lower() if named else "", parameters_of(content_type)


@cython.final
@cython.cclass
class _Parser:
    raw: bytes
    size: cython.Py_ssize_t
    text_end: cython.Py_ssize_t  # before trailing blank lines, which an mbox adds
    at: cython.Py_ssize_t  # always the start of a line
    open: dict[bytes, int]  # the depth of each multipart that has not ended, by boundary
    closing: cython.bint  # whether the delimiter last found ends its multipart
    parts: cython.Py_ssize_t
    fields: cython.Py_ssize_t
    guesses: cython.Py_ssize_t
    block: bytearray  # room for the headers being unfolded
    filled: cython.Py_ssize_t

    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        self.size = len(raw)
        self.text_end = self.trimmed(0, self.size)
        self.open, self.block = {}, bytearray(4000)

    @cython.cfunc
    def part(self, depth: cython.Py_ssize_t, media_type: str) -> Part:
        """Reads one part, and stops at the delimiter that ends it. `media_type` is the default."""
        self.parts += 1
        if self.parts > MAX_PARTS:
            raise MessageError(f"the message has more than {MAX_PARTS:,} parts")
        if depth > MAX_NESTING:
            raise MessageError(f"the message has parts nested more than {MAX_NESTING} deep")
        headers = self.header_block()
        content_type = first_value(headers, b"content-type")
        encoding = first_value(headers, b"content-transfer-encoding").lower()
        disposition = first_value(headers, b"content-disposition")
        if "(" in encoding or disposition.startswith("("):
            encoding, disposition = without_comments(encoding), without_comments(disposition)
            encoding, disposition = encoding.strip(), disposition.strip()
        named, parameters = _type_and_parameters(content_type)
        media_type = named or media_type

        start: cython.Py_ssize_t = self.at
        children: list[Part] = []
        if media_type.startswith("multipart/"):
            inner = "message/rfc822" if media_type == "multipart/digest" else "text/plain"
            children = self.multipart(parameters.get("boundary", ""), depth, inner)
        elif media_type in MESSAGE_TYPES and not encoding.startswith(("base", "quot")):
            children = [self.part(depth + 1, "text/plain")]
        else:
            self.to_delimiter()
        raw, end = self.raw, self.at
        return tuple.__new__(  # several times quicker than a NamedTuple's constructor
            Part,
            (headers, media_type, parameters, encoding, disposition, children, raw, start, end),
        )

    @cython.cfunc
    def multipart(self, boundary: str, depth: cython.Py_ssize_t, inner: str) -> list[Part]:
        start: cython.Py_ssize_t = self.at
        children = self.between(boundary.encode("latin-1").replace(b" ", b""), depth, inner)
        # The declared boundary is missing or never appears. Each guess reads the body again.
        if not children and self.guesses < 3:
            used = re.compile(_UNDECLARED_BOUNDARY).search(self.raw, max(start - 1, 0), self.at)
            if used:
                self.guesses += 1
                self.at = start
                children = self.between(used[1], depth, inner)
        return children

    @cython.cfunc
    def between(self, boundary: bytes, depth: cython.Py_ssize_t, inner: str) -> list[Part]:
        """Reads the parts that `boundary` separates, and passes over the text around them."""
        children: list[Part] = []
        outer = self.open.get(boundary)
        self.open[boundary] = depth
        while self.to_delimiter() == depth:
            self.at = self.next_line(self.at)
            if self.closing:
                break
            children.append(self.part(depth + 1, inner))
        if outer is None:
            del self.open[boundary]
        else:
            self.open[boundary] = outer
        self.to_delimiter()
        return children

    @cython.cfunc
    def to_delimiter(self) -> cython.Py_ssize_t:
        """Moves to the next delimiter line and gives its multipart's depth; -1 at the end."""
        if not self.open:
            self.at = self.size
        while self.at < self.size:
            following: cython.Py_ssize_t = self.next_line(self.at)
            if self.raw[self.at] == 45:
                depth: cython.Py_ssize_t = self.delimited(self.at, following)
                if depth >= 0:
                    return depth
            self.at = following
        return -1

    @cython.cfunc
    def delimited(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """The depth of the multipart of which this line is a delimiter, or -1."""
        if end - start < 3 or self.raw[start] != 45 or self.raw[start + 1] != 45:
            return -1
        end = self.trimmed(start, end)
        if not 2 < end - start <= _LONGEST_DELIMITER:
            return -1
        boundary: bytes = self.raw[start + 2 : end]
        if 32 in boundary:  # unfolding may have changed the spaces of the declared one
            boundary = boundary.replace(b" ", b"")
        self.closing = boundary not in self.open and len(boundary) > 2 and boundary.endswith(b"--")
        return self.open.get(boundary[: len(boundary) - 2] if self.closing else boundary, -1)

    @cython.cfunc
    def header_block(self) -> bytes:
        """Reads header fields, and moves to the body, which may begin without a blank line."""
        self.filled = 0
        name_start: cython.Py_ssize_t = 0
        value_start: cython.Py_ssize_t = 0  # 0 outside a field
        last_known: cython.Py_ssize_t = -1
        while self.at < self.size:
            line: cython.Py_ssize_t = self.at
            following: cython.Py_ssize_t = self.next_line(line)
            if self.is_blank(line, following) or self.delimited(line, following) >= 0:
                break
            line = self.past_bom(line)
            colon: cython.Py_ssize_t = self.colon(line, following)
            if colon >= 0 or self.is_envelope(line, following):
                if value_start:
                    self.add_field(name_start, value_start, self.at)
                name_start, value_start = line, colon + 1
                self.fields += 1
                if self.fields > MAX_HEADER_FIELDS:
                    raise MessageError(f"the message has more than {MAX_HEADER_FIELDS:,} headers")
            elif not (value_start and self.continues(line, value_start)):
                # Among real headers, a stray line is a badly folded one; after them, the body.
                if last_known < line:
                    last_known = self.last_known_field(following)
                if last_known < line:
                    break
            self.at = following
        if value_start:
            self.add_field(name_start, value_start, self.at)
        if self.at < self.size and self.is_blank(self.at, self.next_line(self.at)):
            self.at = self.next_line(self.at)
        block: cython.p_const_char = self.block
        headers: bytes = block[: self.filled]
        return headers

    @cython.cfunc
    def continues(self, line: cython.Py_ssize_t, value_start: cython.Py_ssize_t) -> cython.bint:
        if self.raw[line] == 32 or self.raw[line] == 9:
            return True
        # A parameter on a line of its own, without the indent.
        after_semicolon = self.raw[self.trimmed(value_start, line) - 1] == 59
        return after_semicolon and self.raw[line : line + 8].lower().startswith(
            (b"charset", b"boundary", b"name=", b"filename", b"format=", b"type=")
        )

    @cython.cfunc
    def last_known_field(self, line: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Where the last standard header before the next blank line or delimiter starts, or -1."""
        last: cython.Py_ssize_t = -1
        strays: cython.Py_ssize_t = 1
        is_stray: cython.bint = True
        while line < self.text_end:
            following: cython.Py_ssize_t = self.next_line(line)
            # Any line of dashes may be a delimiter, since this part's own is not known yet.
            dashes = following - line > 2 and self.raw[line] == 45 and self.raw[line + 1] == 45
            if dashes or self.is_blank(line, following):
                return last
            is_stray = self.raw[line] > 32 and self.colon(line, following) < 0
            strays += is_stray
            if not is_stray and re.compile(_KNOWN_FIELD).match(self.raw, line):
                last = line
            line = following
        # No body follows, so much stray text, or any at the very end, is the body.
        return -1 if is_stray or strays > 3 else last

    @cython.cfunc
    def colon(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Where the colon after a field's name is, or -1 if the line starts no field."""
        at: cython.Py_ssize_t = start
        if start >= end or not 65 <= self.raw[start] <= 122:
            return -1
        while at < end and 32 < self.raw[at] < 127 and self.raw[at] != 58:
            at += 1
        while at < end and (self.raw[at] == 32 or self.raw[at] == 9):
            at += 1
        if at == end or self.raw[at] != 58:
            return -1
        is_url: cython.bint = at + 2 < end and self.raw[at + 1] == 47 and self.raw[at + 2] == 47
        return -1 if is_url and at - start <= 5 else at

    @cython.cfunc
    def is_envelope(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.bint:
        """Whether this is an mbox From line, quoted or not."""
        while start < end and self.raw[start] == 62:
            start += 1
        return end - start > 5 and self.raw[start] == 70 and self.raw[start : start + 5] == b"From "

    @cython.cfunc
    def past_bom(self, line: cython.Py_ssize_t) -> cython.Py_ssize_t:
        # Headers that were added in transit leave a BOM in the middle of the block.
        has_bom = self.raw[line] == 0xEF and self.raw[line : line + 3] == b"\xef\xbb\xbf"
        return line + 3 if has_bom and line + 3 < self.size else line

    @cython.cfunc
    def add_field(
        self, start: cython.Py_ssize_t, value_start: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.void:
        needed: cython.Py_ssize_t = self.filled + min(end - start, 2 * _LONGEST_FIELD) + 4
        if needed > len(self.block):
            self.block += bytes(needed)
        block: cython.p_char = self.block
        at: cython.Py_ssize_t = self.unfold(start, value_start - 1, block, self.filled)
        block[at], block[at + 1] = 58, 32
        at = self.unfold(value_start, end, block, at + 2)
        block[at], self.filled = 10, at + 1

    @cython.cfunc
    @cython.exceptval(check=False)
    def unfold(
        self,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        block: cython.p_char,
        filled: cython.Py_ssize_t,
    ) -> cython.Py_ssize_t:
        """Copies bytes with one space for each run of white space. Gives how far it has filled."""
        raw: cython.p_const_uchar = self.raw
        spaced: cython.p_const_uchar = _SPACED
        full: cython.Py_ssize_t = filled + _LONGEST_FIELD
        at: cython.Py_ssize_t
        after_word: cython.bint = False
        for at in range(start, self.trimmed(start, end)):
            byte: cython.uchar = spaced[raw[at]]
            block[filled] = byte
            filled += after_word | (byte != 32)
            after_word = byte != 32
            if filled == full:
                break
        return filled

    @cython.cfunc
    @cython.exceptval(check=False)
    def next_line(self, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
        following: cython.Py_ssize_t = next_line(self.raw, at, self.size)
        return following

    @cython.cfunc
    def trimmed(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """`end`, moved back over white space."""
        while end > start and self.raw[end - 1] <= 32:
            end -= 1
        return end

    @cython.cfunc
    def is_blank(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.bint:
        while start < end and self.raw[start] == 13:
            start += 1
        return start == end or self.raw[start] == 10
