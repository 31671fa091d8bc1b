"""Clients for each protocol that cost little, since they share the machine with the server."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tests.servers.examples import MILTER_OFFER

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Timing(NamedTuple):
    rate: float  # requests a second
    p50: float  # milliseconds
    p99: float


def http_request(path: str, body: bytes, *headers: str) -> bytes:
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body


class Client:
    """Asks over a Unix socket, and keeps its connection for as long as the server does."""

    def __init__(self, protocol: str, path: str) -> None:
        self._protocol = protocol
        self._path = path
        self._streams: Streams | None = None

    async def ask(self, request: bytes) -> bytes:
        """The whole reply. Raises OSError or EOFError if there is none."""
        streams, self._streams = self._streams, None
        if streams is None:
            streams = await asyncio.open_unix_connection(self._path)
            if self._protocol == "milter":
                streams[1].write(MILTER_OFFER)
                await _milter_packet(streams[0])
        reader, writer = streams
        try:
            writer.write(request)
            if self._protocol == "spamd":
                if reply := await reader.read():
                    return reply
                raise EOFError
            if self._protocol == "milter":
                reply = b""
                while (packet := await _milter_packet(reader)) != b"c":
                    reply += packet
                self._streams = streams
                return reply
            head = await reader.readuntil(b"\r\n\r\n")
            length = head.lower().partition(b"content-length:")[2].partition(b"\r")[0]
            reply = head + await reader.readexactly(int(length))
            if b"connection: close" not in head.lower():
                self._streams = streams
            return reply
        finally:
            if self._streams is None:
                writer.close()

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()


async def _milter_packet(reader: asyncio.StreamReader) -> bytes:
    return await reader.readexactly(int.from_bytes(await reader.readexactly(4)))


async def timed(
    new_client: Callable[[], Client], requests: Iterable[bytes], expected: bytes, clients: int
) -> Timing:
    """Each client sends its next request as soon as it has a reply, which must hold `expected`."""
    delays: list[float] = []

    async def run(client: Client, queue: Iterator[bytes]) -> None:
        for request in queue:
            start = time.perf_counter()
            reply = await client.ask(request)
            delays.append(time.perf_counter() - start)
            if expected not in reply:
                raise RuntimeError(f"no verdict in the reply {reply[:200]!r}")
        client.close()

    queue, start = iter(requests), time.perf_counter()
    await asyncio.gather(*(run(new_client(), queue) for _ in range(clients)))
    rate = len(delays) / (time.perf_counter() - start)
    delays.sort()
    return Timing(rate, 1000 * delays[len(delays) // 2], 1000 * delays[len(delays) * 99 // 100])
