# cython: language_level=3
"""Chooses the header lines that say something about a mail, and not about its mailbox."""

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
_LEFT_OUT = cython.declare(list, [*_VERDICTS.split(), *_MAILBOX_STATE.split()])
# Room is set aside for the first of each, so that no padding displaces it.
_ADDRESSES = ("from", "to", "cc", "reply-to")
_ESSENTIAL = (*_ADDRESSES, "sender", "date", "message-id", "content-type", "x-mailer")
_ADDRESS_BITS = cython.declare(cython.int, (1 << len(_ADDRESSES)) - 1)
_LONGEST = cython.declare(cython.Py_ssize_t, MAX_HEADER_LINE)
_kinds = cython.declare(dict, {})  # by name


def header_lines(fields: list[tuple[str, str]], label: str | None) -> str:
    """The kept headers, one a line. `label` is a guess at the charset of raw 8-bit values."""
    room: cython.Py_ssize_t = MAX_HEADERS
    essential: list[str] = [""] * len(fields)
    seen: cython.int = 0
    at: cython.Py_ssize_t
    kind: cython.int
    line: str
    for at in range(len(fields)):
        kind = _kind(fields[at][0])
        if kind > 0 and not kind & seen:
            seen |= kind
            essential[at] = line = _line(fields[at], kind, label)
            room -= len(line) + 1
    lines: list[str] = []
    for at in range(len(fields)):
        line = essential[at]
        if not line and room >= 0 and (kind := _kind(fields[at][0])) >= 0:
            line = _line(fields[at], kind, label)
            room -= len(line) + 1
            if room < 0:
                continue
        if line:
            lines.append(line)
    return "\n".join(lines)


def first_value(fields: list[tuple[str, str]], key: str) -> str:
    """The raw value of the first header whose name in lower case is `key`, or nothing."""
    name: str
    for name, value in fields:
        if len(name) == len(key) and name.lower() == key:
            return value
    return ""


@cython.cfunc
def _line(field: tuple[str, str], kind: cython.int, label: str | None) -> str:
    name: str = field[0]
    value: str = field[1]
    if kind & _ADDRESS_BITS:
        value = text_of(value[: 4 * _LONGEST], label)
    elif not value.isascii():
        value = raw_text(value[:_LONGEST], label)
    line: str = f"{name}: {value}"
    return line[:_LONGEST]


@cython.cfunc
def _kind(name: str) -> cython.int:
    """-1 for a header that is left out, a bit of its own for an essential one, and else 0."""
    kind: int | None = _kinds.get(name)
    if kind is None:
        key: str = name[:_LONGEST].lower()
        kind = -1 if _is_left_out(key) else 1 << _ESSENTIAL.index(key) if key in _ESSENTIAL else 0
        if len(_kinds) > 1000:
            _kinds.clear()
        _kinds[name] = kind
    return kind


@cython.cfunc
def _is_left_out(key: str) -> cython.bint:
    # Filters that tag the subject keep the old one in a header of their own.
    if key.endswith("subject") or key in ("status", "content-length", "lines", "xref"):
        return True
    return any(word in key for word in _LEFT_OUT)
