# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Finds spam that stands before or after a long stretch of harmless text."""

import cython

from hamsift.document import Document
from hamsift.features import views
from hamsift.features.hashing import readable_text, trace
from hamsift.features.sketch import sketch_of_example
from hamsift.learner.weights import Weights
from hamsift.reading.folding import fold
from hamsift.signals import script
from hamsift.signals.case import Case, Signal
from hamsift.signals.marks import mark_of
from hamsift.signals.memory import ANY, EVERYONE, Memory
from hamsift.signals.near_copy import BEYOND_BOILERPLATE

PADDED_AFTER = Signal("padding", "judged by its start alone")
PADDED_BEFORE = Signal("padding", "judged by its end alone")

_LONG = cython.declare(cython.uint, 150)  # words and word pairs
_LONG_MARK = mark_of("long")
_WORDS = cython.declare(cython.int, views.WORDS)
_VAGUENESS = 100  # a paragraph's edge within so many characters is the likelier place to cut


def marks(features: bytes) -> tuple[int, ...]:
    return (_LONG_MARK,) if is_long(features) else ()


def signal(case: Case, weights: Weights) -> tuple[Signal, Document] | None:
    """With the message cut down to the end that stands out, unless it is like known ham, or in
    a script that has none.
    """
    document, features, memory, salts = case
    if not (taken := weights.spammy_end(features)):
        return None
    if not script.hams_in_script(document, memory, EVERYONE)[0]:
        return None
    sketch = sketch_of_example(features)
    for salt in salts:
        if memory.near_copies(salt, sketch, False, BEYOND_BOILERPLATE):
            return None
    return PADDED_AFTER if taken > 0 else PADDED_BEFORE, _end_of(document, features, taken)


def share_of_long_ham(memory: Memory) -> float:
    return (memory.tally(EVERYONE, _LONG_MARK)[0] + 1) / (memory.tally(EVERYONE, ANY)[0] + 1)


def is_long(features: bytes) -> bool:
    numbers: cython.p_uint = cython.cast(cython.p_uint, cython.cast(cython.p_char, features))
    return bool(numbers[_WORDS] >= _LONG)


def _end_of(document: Document, features: bytes, taken: int) -> Document:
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
