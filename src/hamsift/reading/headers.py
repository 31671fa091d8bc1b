"""Chooses the header lines that say something about a mail, and not about its mailbox."""

import re
from functools import lru_cache

from hamsift.reading.fields import text_of
from hamsift.reading.limits import MAX_HEADER_LINE, MAX_HEADERS

# Another filter's verdict gives the label away, and is easy to forge.
_VERDICTS = """
    spam junk bogosity virus phish scanner scanned amavis crm114 dspam razor pyzor barracuda
    proofpoint ironport brightmail mimecast forefront sophos x-dcc- x-asg- x-ms-exchange- x-gmx-
    x-ms-office365-filtering x-microsoft-antispam x-message-delivery x-message-info x-sid-result
    x-yahoofiltered x-ymailisg x-icl-score x-apple-action x-apple-movetofolder x-suspected
    x-vr- x-vade x-cmae- x-cnfs- x-ctch- x-tm-as- x-tmase- x-kse- x-klms- x-pmx- x-sa-exim
    x-assp- x-greylist x-bayes x-canit x-hamsift x-text-classification x-sbrs x-ui-filterresults
""".split()
_MAILBOX_STATE = """
    x-mozilla- x-gmail- x-gm-thrid x-gm-msgid x-gm-labels x-imap x-evolution x-kmail- x-uid
    x-account-key x-keywords x-status x-label x-gnus- x-folder x-tuid x-offlineimap x-getmail-
""".split()
# Filters that tag the subject keep the old one in a header of their own.
_LEFT_OUT = re.compile(
    "|".join([*_VERDICTS, *_MAILBOX_STATE, "subject$", "^(?:status|content-length|lines|xref)$"])
)
_ADDRESSES = ("from", "to", "cc", "reply-to")
_ESSENTIAL = frozenset((*_ADDRESSES, "sender", "date", "message-id", "content-type", "x-mailer"))


def header_lines(fields: list[tuple[str, str]], label: str | None) -> str:
    """ "Name: value" lines in order. `label` is a guess at the charset of raw 8-bit values."""
    kept = [(key, name, value) for name, value in fields if (key := _key(name))]
    # Room is set aside for the first of each essential header, so that no padding displaces it.
    essential: dict[str, int] = {}
    for position, (key, _, _) in enumerate(kept):
        if key in _ESSENTIAL and key not in essential:
            essential[key] = position
    lines = [""] * len(kept)
    room = MAX_HEADERS
    for position in (*essential.values(), *range(len(kept))):
        if not lines[position]:
            key, name, value = kept[position]
            if key in _ADDRESSES:
                value = text_of(value[: 4 * MAX_HEADER_LINE], label)
            elif not value.isascii():
                value = text_of(value[:MAX_HEADER_LINE], label)
            line = f"{name}: {value}"[:MAX_HEADER_LINE]
            room -= len(line) + 1
            if room < 0:
                break
            lines[position] = line
    return "\n".join(filter(None, lines))


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    """The name in lower case, or nothing for a header that is left out."""
    key = name[:MAX_HEADER_LINE].lower()
    return "" if _LEFT_OUT.search(key) else key
