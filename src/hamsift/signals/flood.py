"""Whether many accounts have just posted the same comment. It rests on no lesson."""

import math
import mmap
import re

from hamsift.document import Document
from hamsift.reading.folding import fold
from hamsift.signals.case import Signal
from hamsift.verdict import Evidence, Verdict

FLOOD = Signal("flood", "the same text came from many accounts within minutes")
WINDOW = 600  # seconds

_ACCOUNTS = 5
_LEAST_BYTES = 30  # of letters; people write a shorter text alike by chance, unless it has a link
_READ = 1000  # characters
_NO_LETTERS = re.compile(r"[\W\d_]+")
_SLOTS = 1 << 16
_SLOT = 1 + 2 * _ACCOUNTS  # a text's key, and its latest accounts, each with a time


def letters_key(comment: Document) -> int:
    """Of its letters, or 0 for a short text. It holds only in this process and its forks."""
    text = comment.text[:_READ]
    letters = _NO_LETTERS.sub("", fold(text)).encode()
    has_link = comment.links or "://" in text or "www." in text
    return hash(letters) if has_link or len(letters) >= _LEAST_BYTES else 0


class Floods:
    """Made before forking. There is no lock, as a race can only miscount a copy or two."""

    def __init__(self) -> None:
        self._table = memoryview(mmap.mmap(-1, 8 * _SLOT * _SLOTS)).cast("q")

    def note(self, comment: Document, site: str, user: str, now: float) -> bool:
        """Says whether it is part of a flood."""
        if not (text := letters_key(comment)):
            return False
        key, account, table = hash((text, site)), hash(comment.headers or user), self._table
        start = key % _SLOTS * _SLOT
        latest = {account: math.ceil(now)}
        if table[start] == key:
            for at in range(start + 1, start + _SLOT, 2):
                if len(latest) < _ACCOUNTS and table[at + 1] > max(now - WINDOW, 0):
                    latest.setdefault(table[at], table[at + 1])
        table[start], at = key, start + 1
        for account, time in latest.items():
            table[at], table[at + 1] = account, time
            at += 2
        for rest in range(at + 1, start + _SLOT, 2):
            table[rest] = 0
        return len(latest) == _ACCOUNTS


def held(verdict: Verdict) -> Verdict:
    """A flood's verdict. Spam stays so, and so does ham that a rule or its poster vouches for."""
    if verdict.label == "spam" or (verdict.label == "ham" and verdict.signals):
        return verdict
    if verdict.label == "ham":
        verdict = verdict._replace(label="unsure", probability=0.5, score=0.0)
    evidence = verdict.evidence and (Evidence(f"({FLOOD.words})", 0.0), *verdict.evidence)
    signals = (FLOOD.name, *verdict.signals)
    return verdict._replace(evidence=evidence, signals=signals, reason=FLOOD.words)
