"""Where a mail comes from, told more closely than by its From address, which anyone can write."""

import re

from hamsift.document import Document

# The registered part of each host, roughly: bulk senders vary the rest from mail to mail.
_HOSTS = re.compile(
    r"\n(?ai:(?:return-path|message-id):[^\n@]*@([\w.-]+)"
    r"|dkim-signature:[^\n]*?\bd=([\w.-]+)"
    r"|list-id:(?:[^\n<]*<)?([^\n>]+))"
)
_ANSWERS = re.compile(r"\n(?ai:in-reply-to|references):")
# "Re:", "Fwd:", "回复：" and the like, in any language, perhaps after a list's tag.
_PREFIXED = re.compile(r"(?:\[[^]]{0,40}] ?)?[^\W\d]{1,3}[:：]")


def origin_of(document: Document) -> str:
    """The sender, with the domains of its bounces, Message-ID and signatures, and its list."""
    parts = {document.sender}
    for bounce, signer, mailing_list in _HOSTS.findall("\n" + document.headers):
        parts.add((mailing_list or ".".join((bounce or signer).split(".")[-2:])).lower())
    return " ".join(sorted(parts))


def may_quote(document: Document) -> bool:
    """Whether it is a reply or a forward, whose text may be someone else's."""
    return bool(_PREFIXED.match(document.subject) or _ANSWERS.search("\n" + document.headers))
