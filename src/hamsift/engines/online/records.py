"""Fixed-size records in a mapped file, found by hashed keys while one process appends."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any, Generic, TypeVar

from hamsift.engines.online.mapped import HEADER_BYTES, MappedFile

Record = TypeVar("Record", bound=tuple[Any, ...])

_LINK = struct.Struct("QI4x")  # a key, and the link of the previous key with the same bucket
_ALIGNMENT = 8  # links are stored as offsets in these units


class RecordFile(Generic[Record]):
    """A record is known by its offset. Its links lie just before it, one for each kind of key."""

    def __init__(
        self, file: MappedFile, shape: type[Record], layout: str, kinds: int, bits: int
    ) -> None:
        """The file starts with 2**bits buckets of 4 bytes."""
        self.file = file
        self._buckets = self.file.data[HEADER_BYTES : HEADER_BYTES + (4 << bits)].cast("I")
        self._shift = 64 - bits
        self._shape = shape
        self._layout = struct.Struct(layout + "0q")
        self._kinds = kinds
        self._stride = kinds * _LINK.size + self._layout.size
        self._before_first = HEADER_BYTES + (4 << bits) - self._layout.size

    def number(self, offset: int) -> int:
        """Records are also numbered, from 1."""
        return (offset - self._before_first) // self._stride

    def place(self, number: int) -> int:
        return self._before_first + number * self._stride

    def append(self, keys: Sequence[int], record: Record) -> int:
        """A key of 0 is left out."""
        link = self.file.extend(self._stride)
        offset = link + self._kinds * _LINK.size
        self.write(offset, record)
        for key in keys:
            if key:
                bucket = key >> self._shift
                _LINK.pack_into(self.file.data, link, key, self._buckets[bucket])
                self._buckets[bucket] = link // _ALIGNMENT
            link += _LINK.size
        return offset

    def find(self, kind: int, key: int) -> Iterator[int]:
        """The records with this key, the newest first. No two kinds may share a key."""
        link = self._buckets[key >> self._shift] * _ALIGNMENT
        while link:
            found, previous = _LINK.unpack_from(self.file.reaching(link + _LINK.size), link)
            if found == key:
                yield link + (self._kinds - kind) * _LINK.size
            link = previous * _ALIGNMENT

    def first(self, kind: int, key: int) -> int:
        """0 if there is none."""
        return next(self.find(kind, key), 0) if self._buckets[key >> self._shift] else 0

    def key(self, offset: int, kind: int) -> int:
        return int(_LINK.unpack_from(self.file.data, offset - (self._kinds - kind) * _LINK.size)[0])

    def view(self, offset: int) -> memoryview:
        end = offset + self._layout.size
        return self.file.reaching(end)[offset:end]

    def read(self, offset: int) -> Record:
        return tuple.__new__(self._shape, self._layout.unpack(self.view(offset)))

    def write(self, offset: int, record: Record) -> None:
        # Packing in place would first clear the record, in full view of readers.
        self.file.data[offset : offset + self._layout.size] = self._layout.pack(*record)

    def erase(self, offset: int) -> None:
        """Clear the record and its keys. Only the links that lead past it stay."""
        for link in range(offset - self._kinds * _LINK.size, offset, _LINK.size):
            self.file.data[link : link + 8] = bytes(8)
        self.file.data[offset : offset + self._layout.size] = bytes(self._layout.size)
