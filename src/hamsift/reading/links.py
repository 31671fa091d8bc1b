"""Where a message's links lead, and where they claim to lead."""

import re
from functools import cache
from typing import Any, NamedTuple

from hamsift.document import Document

_BARE = re.compile(r"(?:https?://|www\.)[^\s<>\"]+", re.IGNORECASE)
_HOST = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([\w.-]+)")


class Destination(NamedTuple):
    """One link of a message."""

    url: str
    text: str
    domain: str  # registered; empty if the link has no host
    shown_domain: str  # another domain that the shown text names, or empty


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def registered_domain(host: str) -> str:
    """example.co.uk for www.example.co.uk."""
    return str(_suffixes().privatesuffix(host) or "")


def links_of(document: Document) -> list[Destination]:
    """Every HTML link, then every address written out in the text."""
    found = []
    for url, text in [*document.links, *((url, "") for url in _BARE.findall(document.text))]:
        domain, shown = (
            registered_domain(host[1]) if (host := _HOST.match(each)) else ""
            for each in (url, text)
        )
        found.append(Destination(url, text, domain, "" if shown == domain else shown))
    return found
