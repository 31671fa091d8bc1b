"""A Document as the ledger stores it: a JSON array of its fields, in a Zstandard frame."""

import json
import threading

import zstandard

from hamsift.document import Document, Link
from hamsift.errors import DamagedReport


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def pack(document: Document) -> bytes:
    return _codecs.compress(_encode(document).encode())


def unpack(packed: bytes) -> Document:
    try:
        *texts, links, attachments, is_mail = json.loads(_codecs.decompress(packed))
    except (zstandard.ZstdError, ValueError) as error:
        raise DamagedReport(
            "a report in the ledger is damaged: `hamsift export` saves the others, "
            "for `hamsift learn` to put in a new store"
        ) from error
    return Document._make((*texts, tuple(map(Link._make, links)), tuple(attachments), is_mail))
