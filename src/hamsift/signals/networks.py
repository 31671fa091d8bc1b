"""The networks around a poster's IP address."""

import re
from ipaddress import IPv6Address
from typing import NamedTuple

# What a site sees of its own proxy. Python's `is_private` would take in examples' addresses too.
_LOCAL = re.compile(r"(?:0|10|127|169\.254|172\.(?:1[6-9]|2\d|3[01])|192\.168)\.")
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_VERSION_4 = re.compile(rf"(?a)((({_OCTET}\.{_OCTET})\.{_OCTET})\.{_OCTET})")


class Networks(NamedTuple):
    address: str  # one line's: in IPv6 a /64
    block: str  # its neighbours
    provider: str  # roughly


def networks_of(ip: str) -> Networks | None:
    """None for what is no address on the internet."""
    if found := _VERSION_4.fullmatch(ip):
        return None if _LOCAL.match(ip) else Networks(ip, f"{found[2]}.0/24", f"{found[3]}.0.0/16")
    if ":" not in ip:
        return None
    try:
        address = IPv6Address(ip)
    except ValueError:
        return None
    if address.ipv4_mapped:
        return networks_of(str(address.ipv4_mapped))
    if address.packed[0] >> 5 != 1:  # outside 2000::/3
        return None
    return Networks(
        *(f"{IPv6Address(int(address) >> 128 - n << 128 - n)}/{n}" for n in (64, 48, 32))
    )
