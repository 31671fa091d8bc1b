"""Processes that read large messages, so that a worker goes on answering and can give up.

A thread would not do: reading holds the interpreter's lock, and a thread cannot be stopped.
"""

import asyncio
import contextlib
import os
import pickle
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process

from hamsift.document import Comment, Document
from hamsift.errors import MessageError
from hamsift.reading import read
from hamsift.reading.identity import identify

_AT_ONCE = 2
_LENGTH_BYTES = 8


class Readers:
    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._idle: list[Process] = []

    async def read(
        self, message: bytes | Comment, *, with_identity: bool = False
    ) -> tuple[Document, bytes]:
        """Cancelling the call kills the process that is reading."""
        async with self._turns:
            self._idle = [process for process in self._idle if process.returncode is None]
            process = self._idle.pop() if self._idle else await _start()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(pickle.dumps((message, with_identity)))
                length = int.from_bytes(await process.stdout.readexactly(_LENGTH_BYTES))
                answer: tuple[Document, bytes] | MessageError = pickle.loads(
                    await process.stdout.readexactly(length)
                )
            except BaseException:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
                raise
            self._idle.append(process)
        if isinstance(answer, MessageError):
            raise answer
        return answer

    async def close(self) -> None:
        for process in self._idle:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()


async def _start() -> Process:
    # No standard error, since a traceback might quote the message.
    return await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )


def _read_one() -> bytes:
    message, with_identity = pickle.load(sys.stdin.buffer)
    try:
        return pickle.dumps((read(message), identify(message) if with_identity else b""))
    except MessageError as error:
        return pickle.dumps(error)


def _main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # the worker may have work in hand
        signal.signal(stop, signal.SIG_IGN)
    os.nice(5)
    with contextlib.suppress(EOFError):
        while answer := _read_one():
            sys.stdout.buffer.write(len(answer).to_bytes(_LENGTH_BYTES) + answer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _main()
