# cython: language_level=3
"""Whether a message is nearly the same as one that was reported as spam."""

from hamsift.document import Document
from hamsift.features.origin import may_quote
from hamsift.features.sketch import NEAR, sketch_of_example
from hamsift.reading.links import links_of
from hamsift.reading.urls import domain_of_address
from hamsift.signals.case import Case, Signal
from hamsift.signals.marks import mark_of
from hamsift.signals.sender import sender_mark

NEAR_COPY = Signal("near_copy", "a near copy of reported spam")
ORIGINAL = Signal("original", "the spam that it resembles may have been a clone of it")

_QUOTES = mark_of("quotes")
# Texts can be near copies through a footer or template alone. Then ham resembles them too.
_BOILERPLATE, BEYOND_BOILERPLATE = 0.4, 0.8


def marks(document: Document) -> tuple[int, ...]:
    if not document.is_mail:
        return ()
    return (mark_of(f"from {domain_of_address(document.sender)}"), *[_QUOTES] * may_quote(document))


def signal(case: Case) -> Signal | None:
    document, features, memory, salts = case
    if not (document.text and (sketch := sketch_of_example(features))):  # replies share a subject
        return None
    for rank, salt in enumerate(salts):
        if not (copies := memory.near_copies(salt, sketch, True, NEAR)):
            continue
        sender = sender_mark(document)
        is_same_sender = not sender or any(sender in copy.marks for copy in copies)
        is_own_text = is_same_sender or any(_QUOTES in copy.marks for copy in copies)
        if not is_own_text and document.is_mail and may_quote(document):
            return None  # someone forwards the spam, or writes about it
        closest = max(copies).likeness
        least = closest if closest >= BEYOND_BOILERPLATE else _BOILERPLATE
        # A user may junk what the operator keeps, but a clone must not sink the original.
        for objector in salts[: rank + 1] if is_same_sender else salts:
            if memory.tally(objector, sender)[0] or memory.near_copies(
                objector, sketch, False, least
            ):
                return None
        return NEAR_COPY
    return None


def original(case: Case) -> Signal | None:
    """Whether a mail may be what a single reported spam was cloned from. A second report of its
    like shows a campaign that changes its domain.
    """
    document, features, memory, salts = case
    sketch = sketch_of_example(features)
    copies = {copy for salt in salts for copy in memory.near_copies(salt, sketch, True, NEAR)}
    if len(copies) != 1:
        return None
    home = domain_of_address(document.sender)
    if mark_of(f"from {home}") in copies.pop().marks:
        return None
    # A clone leads elsewhere, which is its purpose.
    return ORIGINAL if any(link.domain == home for link in links_of(document)) else None
