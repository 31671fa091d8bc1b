"""The milter protocol of Postfix and Sendmail: adds our headers, and removes forged ones."""

import struct

from hamsift.servers.connections import BrokenClient
from hamsift.servers.service import Caller, Service
from hamsift.spam_headers import points, spam_headers

_VERSION = 6
_ADD_AND_CHANGE_HEADERS = 0x01 | 0x10
_SKIP_EVENTS = 0x01 | 0x02 | 0x40 | 0x100 | 0x200  # connect, HELO, end of headers, unknown, DATA
_NO_REPLY = {b"M": 0x4000, b"R": 0x8000, b"L": 0x80, b"B": 0x80000}
_ANSWERED = b"CHMRTULNB"
_UNANSWERED = (b"D", b"A", b"K", b"Q")
_MAX_PACKET = 2 << 20  # Sendmail's largest body piece is 1 MB
_MAX_FORGED = 100_000
_LENGTH = struct.Struct("!I")


def packet(command: bytes, payload: bytes = b"") -> bytes:
    return (len(payload) + 1).to_bytes(4) + command + payload


_CONTINUE = packet(b"c")
_REJECT = packet(b"y", b"550 5.7.1 This message looks like spam\0")


class _Mail:
    """The message in hand."""

    def __init__(self, max_bytes: int) -> None:
        self.recipients: set[bytes] = set()
        self.forged: dict[bytes, int] = {}
        self._room = max_bytes
        self._head = bytearray()
        self._body = bytearray()

    def add_recipient(self, address: bytes) -> None:
        if len(self.recipients) < 2:  # only a single one matters
            local, at, domain = address.strip(b"<>").lower().partition(b"@")
            self.recipients.add((local.partition(b"+")[0] or local) + at + domain)

    def add_header(self, name: bytes, value: bytes) -> None:
        if name[:7].lower() == b"x-spam-":
            self.forged[name.lower()] = self.forged.get(name.lower(), 0) + 1
            self._keep(self._head, name + b":\r\n")  # so that these count towards the size
            if len(self.forged) > _MAX_FORGED or len(name) > 1000:
                raise BrokenClient
        else:
            if 10 in value:
                value = value.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
            self._keep(self._head, b"%b: %b\r\n" % (name, value))

    def add_body(self, piece: bytes) -> None:
        self._keep(self._body, piece)

    def _keep(self, part: bytearray, data: bytes) -> None:
        self._room -= len(data)
        if self._room >= 0:
            part += data

    def raw(self) -> bytes | None:
        """None if it was too large to keep."""
        return b"\r\n".join((self._head, self._body)) if self._room >= 0 else None

    def user(self) -> str | None:
        if len(self.recipients) != 1:
            return None
        return next(iter(self.recipients)).decode("utf-8", "replace")


class Milter:
    def __init__(self, service: Service) -> None:
        self.is_over = False
        self.is_resting = True
        self._service = service
        self._unparsed = bytearray()
        self._needed = 4  # bytes, before parsing is worth another try
        self._mail = _Mail(service.settings.max_bytes)
        self._silent = set(_UNANSWERED)

    async def receive(self, data: bytes) -> bytes:
        self._unparsed += data
        if len(self._unparsed) < self._needed:
            return b""
        data, start, replies = bytes(self._unparsed), 0, []
        self._needed = 4
        while start + 4 <= len(data) and not self.is_over:
            (length,) = _LENGTH.unpack_from(data, start)
            if not 0 < length <= _MAX_PACKET:
                raise BrokenClient
            if (end := start + 4 + length) > len(data):
                self._needed = 4 + length
                break
            command, payload, start = data[start + 4 : start + 5], data[start + 5 : end], end
            if command == b"E":
                replies.append(await self._end_of_message(payload))
            elif reply := self._event(command, payload):
                replies.append(reply)
        del self._unparsed[:start]
        return b"".join(replies)

    def _event(self, command: bytes, payload: bytes) -> bytes:
        match command:
            case b"L":
                name, _, value = payload.partition(b"\0")
                self._mail.add_header(name, value.removesuffix(b"\0"))
            case b"B":
                self._mail.add_body(payload)
            case b"R":
                self._mail.add_recipient(payload.partition(b"\0")[0])
            case b"M" | b"A" | b"K":
                self._mail = _Mail(self._service.settings.max_bytes)
                self.is_resting = command != b"M"
            case b"Q":
                self.is_over = True
            case b"O":
                return self._negotiate(payload)
        if command in self._silent:
            return b""
        if command not in _ANSWERED:
            raise BrokenClient
        return _CONTINUE

    def _negotiate(self, offer: bytes) -> bytes:
        if len(offer) < 12:
            raise BrokenClient
        version, actions, flags = struct.unpack_from("!III", offer)
        flags &= _SKIP_EVENTS | sum(_NO_REPLY.values())
        self._silent = {*_UNANSWERED, *(event for event, bit in _NO_REPLY.items() if flags & bit)}
        wanted = (min(version, _VERSION), actions & _ADD_AND_CHANGE_HEADERS, flags)
        return packet(b"O", struct.pack("!III", *wanted))

    async def _end_of_message(self, last_piece: bytes) -> bytes:
        mail, self._mail = self._mail, _Mail(self._service.settings.max_bytes)
        mail.add_body(last_piece)
        verdict = await self._service.verdict_or_none(mail.raw(), Caller("milter", mail.user()))
        self.is_resting = True
        if verdict and points(verdict) >= self._service.settings.reject_points:
            return _REJECT
        # The last copy goes first, since a removal renumbers those after it.
        edits = [
            packet(b"m", b"%b%b\0\0" % (copy.to_bytes(4), name))
            for name, count in mail.forged.items()
            for copy in range(count, 0, -1)
        ]
        for name, value in reversed(spam_headers(verdict) if verdict else []):
            edits.append(packet(b"i", bytes(4) + f"{name}\0{value}\0".encode()))
        return b"".join([*edits, _CONTINUE])
