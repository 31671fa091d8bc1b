# cython: language_level=3, boundscheck=False, wraparound=False
"""Where a message's links lead, and where they claim to lead. Nothing is fetched or resolved."""

import re
from typing import NamedTuple

import cython
from cython.cimports.cpython.unicode import (
    Py_UNICODE_ISALPHA,
    Py_UNICODE_ISSPACE,
    PyUnicode_DATA,
    PyUnicode_KIND,
    PyUnicode_READ,
)

from hamsift.document import Document
from hamsift.reading import cjk
from hamsift.reading.limits import MAX_LINKS
from hamsift.reading.urls import domain_of, known_domain, target_of

# Chinese, Japanese and Korean run up to an address without a space.
_UNSPACED_RANGES = (*cjk.BLOCKS, cjk.HANGUL, cjk.FULL_WIDTH)
_UNSPACED = cjk.pattern(*_UNSPACED_RANGES)
_ENDS = cython.declare("unsigned int[8]", [end for ends in _UNSPACED_RANGES for end in ends])
_LETTER = rf"[^\W{_UNSPACED}]"
_HOST = rf"(?<!{_LETTER})(?<![.-])(?:(?:{_LETTER}|-){{1,63}}+\.){{1,10}}{_LETTER}{{2,24}}+"
_REST = rf"[^\s<>\"{_UNSPACED}]"
# Left to `re` to compile when first needed: their wide ranges make that slow.
_WRITTEN_OUT = (
    rf"(?i:(?:https?|ftp)://)(?:[^\s<>\"/，。]{{1,60}}?\.[a-z]{{2}})?{_REST}*+"
    rf"|(?<![@/])(?P<host>{_HOST})(?![@\w]*@)(?P<path>[/?]{_REST}++)?"
)
_NAMED = rf"{_HOST}(?!@)|(?<=://)[\d.]{{7,15}}"
_COMMON = (".com", ".net", ".org")


class Destination(NamedTuple):
    """One link of a message."""

    url: str
    text: str  # what the reader is shown; empty for an address written out in the text
    domain: str  # registered; empty if the link has no host
    shown_domain: str  # another domain that the shown text names, or empty


def may_have_links(document: Document) -> bool:
    """Far quicker than finding them."""
    text: str = document.text
    return _next_sign(text, 0) < len(text) or bool(document.links)


def links_of(document: Document) -> list[Destination]:
    """Every link, then every other address written out in the text."""
    found = []
    for url, text in document.links:
        domain = domain_of(url)
        # Some wrappers rewrite the text too, and a long one is cut short.
        face = target_of(text) if "://" in text[:8] else text
        named = [known_domain(host) for host in re.findall(_NAMED, face)]
        others = [each for each in named if each and each != domain]
        found.append(Destination(url, text, domain, others[0] if others and domain else ""))
    # An address that is only the face of an HTML link leads nowhere of its own.
    faces = "\n".join([f"{url}\n{text}" for url, text in document.links])
    seen = set(_written_out(faces))
    for url in _written_out(document.text):
        if url not in seen and len(found) < 2 * MAX_LINKS:
            seen.add(url)
            found.append(Destination(url, "", domain_of(url if "://" in url else f"//{url}"), ""))
    return found


def _written_out(text: str) -> list[str]:
    urls = []
    for match in re.finditer(_WRITTEN_OUT, words) if (words := _candidates(text)) else ():
        host = (match["host"] or "").lower()
        # Without a scheme, "setup.py" and "done.It" must not count.
        likely = host.startswith("www.") or host.endswith(_COMMON) or match["path"]
        if not host or (likely and known_domain(host)):
            url = target_of(match[0]).rstrip(".,;:!?'*]")
            while url.endswith(")") and url.count(")") > url.count("("):
                url = url[:-1].rstrip(".,")
            urls.append(url)
    return [url for url in urls if not url.endswith("://")]


@cython.cfunc
def _candidates(text: str) -> str:
    """The words that may hold an address, since the pattern is too slow for all."""
    words: list[str] = []
    end: cython.Py_ssize_t = 0
    while (end := _next_sign(text, end)) < len(text):
        start: cython.Py_ssize_t = end
        while start and not (
            Py_UNICODE_ISSPACE(text[start - 1]) or _is_unspaced(ord(text[start - 1]))
        ):
            start -= 1
        while end < len(text) and not Py_UNICODE_ISSPACE(text[end]):
            end += 1
        words.append(text[start:end])
    return " ".join(words)


@cython.cfunc
def _next_sign(text: str, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Where a scheme ends, a label starts, or an IP address has a path; or else the end."""
    kind: cython.int = PyUnicode_KIND(text)
    data: cython.p_void = PyUnicode_DATA(text)
    at: cython.Py_ssize_t
    for at in range(start, len(text) - 1):
        code: cython.uint = PyUnicode_READ(kind, data, at)
        if code == ord(":") and text[at + 1] == "/":
            return at
        if code == ord("."):
            after: cython.Py_ssize_t = at + 1
            if Py_UNICODE_ISALPHA(text[after]) and not _is_unspaced(ord(text[after])):
                return at
            while after < len(text) - 1 and "0" <= text[after] <= "9":
                after += 1
            if after > at + 1 and text[after] in "/?":
                return at
    return len(text)


@cython.cfunc
@cython.exceptval(check=False)
def _is_unspaced(code: cython.uint) -> cython.bint:
    at: cython.int
    for at in range(0, 8, 2):  # noqa: SIM110
        if _ENDS[at] <= code <= _ENDS[at + 1]:
            return True
    return False
