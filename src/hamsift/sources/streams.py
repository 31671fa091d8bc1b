"""Opening a file or a pipe, gzipped or not, and reading one message from it."""

import contextlib
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import cast

from hamsift.reading import limits
from hamsift.sources.item import Item

STANDARD_INPUT = "-"
HEAD_BYTES = 1 << 16
_GZIP = b"\x1f\x8b"
READ_ERRORS = (OSError, EOFError, zlib.error)


def shown(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


def reason(error: Exception) -> str:
    """One of READ_ERRORS in words."""
    return getattr(error, "strerror", None) or f"the compressed data is damaged ({error})"


def too_large(source: str) -> Item:
    megabytes = limits.MAX_MESSAGE_BYTES / (1 << 20)
    return Item(source, None, error=f"the message is larger than the limit of {megabytes:g} MB")


def opened(path: str, *, is_regular: bool = False) -> AbstractContextManager[io.BufferedIOBase]:
    """A regular file is first tried in one read, which halves the cost of a folder of mail."""
    if is_regular:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            head = os.read(descriptor, HEAD_BYTES)
            if len(head) < HEAD_BYTES and not head.startswith(_GZIP) and not os.read(descriptor, 1):
                return io.BytesIO(head)
        finally:
            os.close(descriptor)
    return _streamed(path)


@contextlib.contextmanager
def _streamed(path: str) -> Iterator[io.BufferedIOBase]:
    piped = path == STANDARD_INPUT
    with open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as file:
        if file.peek(2).startswith(_GZIP):
            import gzip

            with gzip.GzipFile(fileobj=file) as unpacked:
                yield cast(io.BufferedIOBase, unpacked)
        else:
            yield file


def rest_of_message(source: str, head: bytes, stream: io.BufferedIOBase) -> Item:
    """The message that begins with `head`, the first HEAD_BYTES of the stream."""
    limit = limits.MAX_MESSAGE_BYTES
    if len(head) == HEAD_BYTES:
        if os.fstat(stream.fileno()).st_size > limit:
            return too_large(source)
        whole = io.BytesIO()
        whole.write(head)
        while whole.tell() <= limit and (block := stream.read(1 << 20)):
            whole.write(block)
        head = whole.getvalue()
    if len(head) > limit:
        return too_large(source)
    return Item(source, head) if head.strip() else Item(source, None, error="the file is empty")


def read_message_file(path: str) -> Item:
    """A file that is known to be one mail, whatever it looks like."""
    try:
        with opened(path, is_regular=True) as stream:
            return rest_of_message(path, stream.read(HEAD_BYTES), stream)
    except READ_ERRORS as error:
        return Item(path, None, error=reason(error))
