"""The small file that says which of an engine's models is current, and how far it has got."""

import functools
import os
import struct
import zlib
from typing import NamedTuple

from hamsift.files import open_private

_LAYOUT = struct.Struct("<16sIIq?")
_CHECKSUM = struct.Struct("<I")


class State(NamedTuple):
    generation: bytes  # the name of the model's folder
    version: int  # a checksum of the ledger's id and of all that shapes the model
    boot: int  # 0 once all is on disk; else the boot whose page cache holds the rest
    position: int
    writing: bool


def read_state(path: str) -> State | None:
    """None when the file is missing or damaged."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return None
    try:
        return _parse(os.read(descriptor, 64))
    finally:
        os.close(descriptor)


@functools.lru_cache(maxsize=1)
def _parse(content: bytes) -> State | None:
    fields = content[: _LAYOUT.size]
    if len(fields) < _LAYOUT.size or content != fields + _CHECKSUM.pack(zlib.crc32(fields)):
        return None
    return State._make(_LAYOUT.unpack(fields))


def write_state(path: str, state: State, *, sync: bool = False) -> None:
    fields = _LAYOUT.pack(*state)
    descriptor = open_private(path)
    try:
        os.ftruncate(descriptor, os.write(descriptor, fields + _CHECKSUM.pack(zlib.crc32(fields))))
        if sync:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


@functools.cache
def this_boot() -> int:
    """A number that changes when the machine restarts."""
    try:
        with open("/proc/sys/kernel/random/boot_id", "rb") as file:
            return zlib.crc32(file.read()) | 1
    except OSError:
        return os.stat("/dev").st_ctime_ns & 0xFFFFFFFF | 1  # macOS and BSD mount it at boot
