"""A Document as the ledger stores it, in a Zstandard frame.

Its strings are in UTF-8, divided by a byte that UTF-8 never has: the six texts, "mail" or
nothing, the number of attachments, their names, and each link's address and words.
"""

import functools
import threading
from itertools import chain

from hamsift.document import Document, Link
from hamsift.errors import DamagedReport

_DIVIDER = b"\xff"


class _Codecs(threading.local):
    def __init__(self) -> None:
        import zstandard

        self.error = zstandard.ZstdError
        self.compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = functools.cache(_Codecs)  # made late, since judging needs none


def pack(document: Document) -> bytes:
    links, names, is_mail = document[6:]
    strings = (*document[:6], "mail" if is_mail else "", str(len(names)), *names, *chain(*links))
    return _codecs().compress(_DIVIDER.join(map(str.encode, strings)))


def unpack(packed: bytes) -> Document:
    try:
        strings = [*map(bytes.decode, _codecs().decompress(packed).split(_DIVIDER))]
        end = 8 + int(strings[7])
    except (_codecs().error, ValueError, IndexError) as error:
        raise DamagedReport(
            "a report in the ledger is damaged: `hamsift export` saves the others, "
            "for `hamsift learn` to put in a new store"
        ) from error
    links = tuple(map(Link, strings[end::2], strings[end + 1 :: 2]))
    return Document._make((*strings[:6], links, tuple(strings[8:end]), bool(strings[6])))
