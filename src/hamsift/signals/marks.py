# cython: language_level=3
"""A mark is a 64-bit name for a fact about a message, such as who sent it."""

import cython
from cython.cimports.hamsift.features.mixing import mix


def mark_of(fact: str) -> int:
    """Never 0."""
    key: cython.ulonglong = mix(0, len(fact))
    for character in fact:
        key = mix(key, ord(character))
    mark: cython.ulonglong = mix(key, 0) | 1
    return mark
