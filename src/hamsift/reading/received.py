# cython: language_level=3
"""What one Received line says of the hop that it records, in the dialects of the usual servers.

Only what the receiving server saw for itself is used: the client's address, and its host name if
that was verified. The name that the client gave in HELO is anyone's to choose.
"""

import functools
import re
from typing import NamedTuple

from hamsift.reading.urls import registered_domain

_IP = r"(?:ipv6:)?((?:\d{1,3}\.){3}\d{1,3}|[0-9a-f]{0,4}:[0-9a-f:.]{2,45})"
_NAME = r"[\w-]++(?:\.[\w-]++)++"
_HELO = r"\(helo [^)]*\)|(?:helo|ident)=[^\s)]*"
_CLIENTS = (
    rf"\((?:\S*@)?(?:({_NAME})\.?|[^\s\[]*) ?\[{_IP}]",  # helo (name [address])
    rf"()\((?:\S*@)?\[?{_IP}]?\)",  # helo (address)
    rf"()\[{_IP}]",
)
_PRIVATE = (
    r"(?:10|127|0|169\.254|192\.168|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\."
    r"|::1$|f[cde][0-9a-f]{2}:"
)

_compiled = functools.cache(re.compile)  # late, since most verdicts of one message need none


class Hop(NamedTuple):
    address: str  # of the client, if the line has it
    relay: str  # its registered domain, or else its network; empty for a private address


def hop_of(clause: str, is_exim: bool) -> Hop:
    """`clause` is what follows "from", as far as "by"."""
    clause = clause.lower()
    if "helo" in clause or "ident" in clause:
        clause = _compiled(_HELO).sub("", clause)
    for form in _CLIENTS:
        if found := _compiled(form).search(clause):
            break
    else:
        return Hop("", "")
    name, address = found[1] or "", found[2]
    if "." in address:
        address = address.rpartition(":")[2]  # ::ffff:192.0.2.1
    if _compiled(_PRIVATE).match(address):
        return Hop(address, "")
    if is_exim and (first := re.match(rf" ?({_NAME}) ", clause)):
        name = first[1]
    if name and "may be forged" not in clause and not name[-1].isdigit():
        return Hop(address, registered_domain(name))
    network = address.split(".")[:3] if "." in address else address.split(":")[:3]
    return Hop(address, " ".join(network))
