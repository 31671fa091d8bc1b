"""A file that processes share in memory, and that only ever grows."""

import mmap
import os
from collections.abc import Callable

from hamsift.errors import Outdated
from hamsift.system.files import fill_holes, open_private

HEADER_BYTES = 32
_MAGIC = int.from_bytes(b"hamsift", "little")
_USED, _SIZE = 1, 2  # the header's numbers after the magic
_LEAST_GROWTH = 1 << 18


class MappedFile:
    """`data` is the whole file, header included. It is replaced whenever the file grows."""

    def __init__(self, path: str, fixed: int, *, create: bool) -> None:
        """So many `fixed` bytes after the header are in use from the start."""
        self._descriptor = open_private(path) if create else os.open(path, os.O_RDWR)
        self._least = HEADER_BYTES + fixed
        try:
            if create:
                self._clear(0, self._least)
                self._map()
                self._header[0] = _MAGIC
                self._header[_USED] = self._header[_SIZE] = self._least
            self.remap()
        except BaseException:
            self.close()
            raise

    @property
    def used(self) -> int:
        return self._header[_USED]

    def check(self) -> None:
        """Touching a page beyond a file's end kills the process, so this comes before any use."""
        status = os.fstat(self._descriptor)
        if status.st_size < len(self.data) or not status.st_nlink:
            raise Outdated
        if not self._is_whole():
            self.remap()

    def reaching(self, end: int) -> memoryview:
        """`data`, mapped anew if another process has written up to `end` since."""
        if end > len(self.data):
            self.remap()
            if end > len(self.data):
                raise Outdated
        return self.data

    def remap(self) -> None:
        for _ in range(3):  # a writer may be growing it just now
            self._map()
            if self._is_whole():
                return
        raise Outdated

    def extend(self, count: int) -> int:
        """Take so many more zero bytes into use, and give their offset."""
        offset = self._header[_USED]
        if offset + count > len(self.data):
            self.check()  # a damaged header must not fill the disk
        if offset + count > len(self.data):
            size = (offset + count + max(_LEAST_GROWTH, offset // 8)) // 8 * 8
            self._clear(len(self.data), size)
            self._header[_SIZE] = size
            self.remap()
        self._header[_USED] = offset + count
        return offset

    def shrink(self, used: int) -> None:
        """Clear all from an offset on, for `extend` to give out again."""
        self._clear(used, self.used)
        self._header[_USED] = used

    def read(self, offset: int, count: int, into: memoryview) -> None:
        """Unlike `data`, this and `write` leave no page resident in the process."""
        if os.preadv(self._descriptor, (into[:count],), offset) < count:
            raise Outdated

    def write(self, offset: int, data: bytes) -> None:
        while data:
            count = os.pwrite(self._descriptor, data, offset)
            offset, data = offset + count, data[count:]

    def close(self) -> None:
        """The mapping goes with its last view."""
        os.close(self._descriptor)

    def _is_whole(self) -> bool:
        magic, used, size, _ = self._header
        return magic == _MAGIC and self._least <= used <= size <= len(self.data)

    def _map(self) -> None:
        if os.fstat(self._descriptor).st_size < HEADER_BYTES:
            raise Outdated
        fill_holes(self._descriptor)
        self.data = memoryview(mmap.mmap(self._descriptor, 0))
        self._header = self.data[:HEADER_BYTES].cast("q")

    def _clear(self, start: int, end: int) -> None:
        # Real blocks, since a hole that a full disk cannot fill would kill the process. Written,
        # since scattered changes break a merely reserved range into thousands of extents.
        for offset in range(start, end, _LEAST_GROWTH):
            self.write(offset, bytes(min(end - offset, _LEAST_GROWTH)))


class MappedFolder:
    """Opens the files of a folder when first asked, and looks after those that are open."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._files: dict[str, MappedFile] = {}

    def opener(self, prefix: str, *, create: bool = False) -> Callable[[str, int], MappedFile]:
        """It takes a name, and how many bytes such a file has in use from the start."""

        def mapped(name: str, fixed: int) -> MappedFile:
            name = prefix + name
            if name not in self._files:
                try:
                    self._files[name] = MappedFile(f"{self._path}/{name}", fixed, create=create)
                except FileNotFoundError as error:
                    raise Outdated from error
            return self._files[name]

        return mapped

    def check(self) -> None:
        for file in self._files.values():
            file.check()

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()
