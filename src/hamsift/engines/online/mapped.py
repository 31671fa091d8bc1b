"""A file that processes share in memory, and that only ever grows."""

import mmap
import os

from hamsift.engines.base import Outdated
from hamsift.files import open_private

HEADER_BYTES = 32
_MAGIC = int.from_bytes(b"hamsift", "little")
_USED, _SIZE = 1, 2  # the header's numbers after the magic
_LEAST_GROWTH = 1 << 18


class MappedFile:
    """`data` is the whole file, header included. It is replaced whenever the file grows."""

    def __init__(self, path: str, create_with: int | None = None) -> None:
        """`create_with` makes a new file, with so many zero bytes in use after the header."""
        if create_with is None:
            self._descriptor = os.open(path, os.O_RDWR)
        else:
            self._descriptor = open_private(path)
        try:
            if create_with is not None:
                size = HEADER_BYTES + create_with
                self._allocate(0, size)
                self._map()
                self._header[0], self._header[_USED], self._header[_SIZE] = _MAGIC, size, size
            self.remap()
        except BaseException:
            self.close()
            raise

    def check(self) -> None:
        """Touching a page beyond a file's end kills the process, so this comes before any use."""
        status = os.fstat(self._descriptor)
        if status.st_size < len(self.data) or not status.st_nlink or self._header[0] != _MAGIC:
            raise Outdated
        if self._header[_SIZE] > len(self.data):
            self.remap()

    def reaching(self, end: int) -> memoryview:
        """`data`, mapped anew if another process has written up to `end` since."""
        if end > len(self.data):
            self.remap()
        return self.data

    def remap(self) -> None:
        for _ in range(3):  # a writer may be growing it just now
            self._map()
            if self._header[0] == _MAGIC and self._header[_SIZE] <= len(self.data):
                return
        raise Outdated

    def extend(self, count: int) -> int:
        """Take so many more zero bytes into use, and give their offset."""
        offset = self._header[_USED]
        if offset + count > len(self.data):
            size = (offset + count + max(_LEAST_GROWTH, offset // 8)) // 8 * 8
            self._allocate(len(self.data), size)
            self._header[_SIZE] = size
            self.remap()
        self._header[_USED] = offset + count
        return offset

    def close(self) -> None:
        """The mapping goes with its last view."""
        os.close(self._descriptor)

    def _map(self) -> None:
        if os.fstat(self._descriptor).st_size < HEADER_BYTES:
            raise Outdated
        self.data = memoryview(mmap.mmap(self._descriptor, 0))
        self._header = self.data[:HEADER_BYTES].cast("q")

    def _allocate(self, start: int, end: int) -> None:
        # Real blocks, since a hole that a full disk cannot fill would kill the process. Written,
        # since scattered changes break a merely reserved range into thousands of extents.
        zeros = memoryview(bytes(_LEAST_GROWTH))
        while start < end:
            start += os.pwrite(self._descriptor, zeros[: end - start], start)
