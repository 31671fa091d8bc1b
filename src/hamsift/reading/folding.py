"""Undoes the disguises that keep a word legible to people and unknown to a filter."""

from unicodedata import normalize


def fold(text: str) -> str:
    """The text in lower case, with disguised words made plain."""
    return normalize("NFKC", text).lower()
