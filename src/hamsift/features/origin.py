"""Where a mail comes from, told more closely than by its From address, which anyone can write."""

import re

from hamsift.document import Document

# The registered part of each host, roughly: bulk senders vary the rest from mail to mail.
_HOSTS = re.compile(
    r"\n(?:return-path|message-id):[^\n@]*@([\w.-]+)"
    r"|\ndkim-signature:[^\n]*?\bd=([\w.-]+)"
    r"|\nlist-id:(?:[^\n<]*<)?([^\n>]+)"
)


def origin_of(document: Document) -> str:
    """The sender, with the domains of its bounces, Message-ID and signatures, and its list."""
    parts = {document.sender}
    for bounce, signer, mailing_list in _HOSTS.findall("\n" + document.headers.lower()):
        parts.add(mailing_list or ".".join((bounce or signer).split(".")[-2:]))
    return " ".join(sorted(parts))
