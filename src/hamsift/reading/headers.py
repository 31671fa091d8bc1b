# cython: language_level=3
"""Chooses the header lines that say something about a mail, and not about its mailbox."""

import re
from functools import lru_cache

import cython

from hamsift.reading.fields import raw_text, text_of
from hamsift.reading.limits import MAX_HEADER_LINE, MAX_HEADERS

# Another filter's verdict gives the label away, and is easy to forge.
_VERDICTS = """
    spam junk bogosity virus phish scanner scanned amavis crm114 dspam razor pyzor barracuda
    proofpoint ironport brightmail mimecast forefront sophos x-dcc- x-asg- x-ms-exchange- x-gmx-
    x-ms-office365-filtering x-microsoft-antispam x-message-delivery x-message-info x-sid-result
    x-yahoofiltered x-ymailisg x-icl-score x-apple-action x-apple-movetofolder x-suspected
    x-vr- x-vade x-cmae- x-cnfs- x-ctch- x-tm-as- x-tmase- x-kse- x-klms- x-pmx- x-sa-exim
    x-assp- x-greylist x-bayes x-canit x-hamsift x-text-classification x-sbrs x-ui-filterresults
"""
_MAILBOX_STATE = """
    x-mozilla- x-gmail- x-gm-thrid x-gm-msgid x-gm-labels x-imap x-evolution x-kmail- x-uid
    x-account-key x-keywords x-status x-label x-gnus- x-folder x-tuid x-offlineimap x-getmail-
"""
# Filters that tag the subject keep the old one in a header of their own.
_LEFT_OUT = re.compile(
    "|".join([*_VERDICTS.split(), *_MAILBOX_STATE.split(), "subject$"])
    + "|^(?:status|content-length|lines|xref)$"
)
_ADDRESSES = frozenset(("from", "to", "cc", "reply-to"))
_ESSENTIAL = frozenset((*_ADDRESSES, "sender", "date", "message-id", "content-type", "x-mailer"))


def header_lines(fields: list[tuple[str, str]], label: str | None) -> str:
    """The kept headers, one a line. `label` is a guess at the charset of raw 8-bit values."""
    name: str
    value: str
    key: str
    kept: list[tuple[str, str, str]] = []
    # Room is set aside for the first of each essential header, so that no padding displaces it.
    essential: dict[str, int] = {}
    for name, value in fields:
        if key := _key(name):
            if key in _ESSENTIAL:
                essential.setdefault(key, len(kept))
            kept.append((key, name, value))
    lines = [""] * len(kept)
    longest: cython.Py_ssize_t = MAX_HEADER_LINE
    room: cython.Py_ssize_t = MAX_HEADERS
    position: cython.Py_ssize_t
    for position in [*essential.values(), *range(len(kept))]:
        if not lines[position]:
            key, name, value = kept[position]
            if key in _ADDRESSES:
                value = text_of(value[: 4 * longest], label)
            elif not value.isascii():
                value = raw_text(value[:longest], label)
            line: str = f"{name}: {value}"
            line = line[:longest]
            room -= len(line) + 1
            if room < 0:
                break
            lines[position] = line
    return "\n".join([line for line in lines if line])


def first_value(fields: list[tuple[str, str]], key: str) -> str:
    """The raw value of the first header whose name in lower case is `key`, or nothing."""
    name: str
    for name, value in fields:
        if len(name) == len(key) and name.lower() == key:
            return value
    return ""


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    """The name in lower case, or nothing for a header that is left out."""
    key = name[:MAX_HEADER_LINE].lower()
    return "" if _LEFT_OUT.search(key) else key
