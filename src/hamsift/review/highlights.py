"""Finds a verdict's evidence in the text of its message."""

import itertools
import re
from collections.abc import Sequence

from hamsift.reading.folding import fold
from hamsift.verdict import Evidence


def highlighted(text: str, evidence: Sequence[Evidence]) -> list[tuple[str, float]]:
    """The whole text in runs, each with the weight of the evidence that covers it, or 0."""
    if not text:
        return []
    weights = [0.0] * len(text)
    words = [
        (found.span(), plain)
        for found in re.finditer(r"\S+", text)
        if (plain := fold(found[0])) != found[0].lower()
    ]
    for piece, weight, _ in reversed(evidence):  # the strongest is painted last
        if not piece.strip():
            continue
        pattern = re.compile(_whole(piece), re.IGNORECASE)
        spans = [found.span() for found in pattern.finditer(text)]
        # A disguised word is evidence in its plain form.
        for start, end in spans or [span for span, plain in words if pattern.search(plain)]:
            weights[start:end] = [weight] * (end - start)
    runs = itertools.groupby(zip(text, weights, strict=True), key=lambda pair: pair[1])
    return [("".join(character for character, _ in run), weight) for weight, run in runs]


def _whole(piece: str) -> str:
    """A pattern for the piece with any spacing, but not for a part of a longer Latin word."""
    words = piece.split()
    before, after = (edge.isascii() and edge.isalnum() for edge in (words[0][0], words[-1][-1]))
    spaced = r"\s+".join(map(re.escape, words))
    return f"{'(?<![a-z0-9])' * before}{spaced}{'(?![a-z0-9])' * after}"
