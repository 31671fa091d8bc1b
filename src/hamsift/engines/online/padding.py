# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Finds spam that stands before or after a long stretch of harmless text."""

import cython
from cython.cimports.libc.math import sqrt

from hamsift.document import Document
from hamsift.engines.online.memory import Profile
from hamsift.features import views
from hamsift.features.hashing import readable_text, trace
from hamsift.reading.folding import fold

_LONG = cython.declare(cython.uint, 150)  # words and word pairs
_WORDS = cython.declare(cython.int, views.WORDS)
# A piece chosen for its score has to score more than a whole message does. Where long ham is
# usual, much of it has such a piece by chance, unless the headers speak for spam as well.
_HANDICAP, _WHERE_LONG_IS_USUAL = 0.25, 0.7
_TELLING_ROUTE, _WITH_TELLING_ROUTE = 0.15, 0.15
_VAGUENESS = 100  # a paragraph's edge within so many characters is the likelier place to cut


def is_long(features: bytes) -> bool:
    numbers: cython.p_uint = cython.cast(cython.p_uint, cython.cast(cython.p_char, features))
    return bool(numbers[_WORDS] >= _LONG)


def end_of(document: Document, features: bytes, taken: int) -> Document:
    """The message cut down to so many of its first features of WORDS, or if negative its last."""
    counts = memoryview(features).cast("I")
    edge = sum(counts[:_WORDS]) + (taken - 1 if taken > 0 else counts[_WORDS] + taken)
    start, end = (places[edge] for places in trace(document))
    typed = readable_text(document)
    stretch = len(typed) / len(fold(typed))  # folding drops characters, taken to be spread evenly
    lead = len(document.subject) + 1 if document.subject else 0
    if taken > 0:
        piece = typed[lead : int(end * stretch)]
        cut = piece.rfind("\n\n", max(len(piece) - _VAGUENESS, len(piece) // 3))
        return document._replace(text=piece[:cut] if cut > 0 else piece)
    piece = typed[max(int(start * stretch), lead) :]
    cut = piece.find("\n\n", 0, min(_VAGUENESS, 2 * len(piece) // 3))
    return document._replace(text=piece[cut + 2 :] if cut >= 0 else piece)


def handicap(shared: Profile, route: float) -> float:
    if route > _TELLING_ROUTE:
        return _WITH_TELLING_ROUTE
    share: float = (shared.long[False] + 1) / (shared.by_script[False] + 1)
    return _HANDICAP + _WHERE_LONG_IS_USUAL * sqrt(share)
