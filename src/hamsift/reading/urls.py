# cython: language_level=3
"""Where one address leads. Nothing is fetched or resolved."""

import contextlib
import re
from functools import lru_cache

import cython

from hamsift.reading.limits import MAX_URL
from hamsift.reading.turbo import core

# Browsers forgive missing slashes, backslashes, and white space anywhere.
_AUTHORITY = re.compile(
    r"(?ai)(?:(?:https?|ftp):[/\\]*+|[/\\]{2}|mailto:|(?=www\.))([^/\\?#]*@)?([^/\\?#]*+)"
)


def _query(start: str, parameter: str, form: str = "to") -> str:
    return rf"{start}\?(?:.*?&)??{parameter}=(?P<{form}>[^&#]+)"


# Wrappers, by registered domain, since anyone's host could name one target and lead to another.
# The pattern's group is the target, and its name says how that is written.
_GOOGLE = rf"(?:www\.)?google\.[a-z.]++/(?:amp/(?:s/)?(?P<bare>.+)|{_query('url', '(?:q|url)')})"
_SAFE_LINKS = _query(r"[\w.]+\.safelinks\.protection\.[^?]*", "url")
_WRAPPERS = cython.declare(
    dict,
    {
        "outlook.com": _SAFE_LINKS,
        "office365.us": _SAFE_LINKS,
        "urldefense.com": r"[\w.]+/v3/__(?P<to>.+?)__;",
        "proofpoint.com": _query(r"urldefense\.[\w.]+/v[12]/url", "u", "dashed"),
        "cudasvc.com": _query(r"linkprotect\.[\w.]+/url", "a"),
        "cisco.com": r"secure-web\.[\w.]+/[^/]+/(?P<to>.+)",
        "trendmicro.com": _query(r"[^/]+/wis/clicktime/v1/query", "url"),
        "sophos.com": _query(r"[\w.-]+\.protection\.sophos\.com/?", "u", "base64"),
        "awstrack.me": r"[^/]+/L0/(?P<to>[^/]+)",
        "facebook.com": _query(r"\w+\.facebook\.com/l\.php", "u"),
        "instagram.com": _query(r"l\.instagram\.com/", "u"),
        "youtube.com": _query(r"[\w.]+/redirect", "q"),
        "linkedin.com": _query(r"[\w.]+/(?:redir/redirect|safety/go)/?", "url"),
        "vk.com": _query(r"[\w.]+/away(?:\.php)?", "to"),
        "disq.us": r"disq\.us/url\?url=(?P<to>[^&]+?)(?:%3A[\w-]{20,})?(?:&|$)",
        "steamcommunity.com": _query(r"[\w.]+/linkfilter/", "u(?:rl)?"),
        "slack-redir.net": _query(r"[\w.-]+/link", "url"),
        "zhihu.com": _query(r"link\.zhihu\.com/", "target"),
        "bing.com": r"[\w.]+/ck/a\?(?:.*?&)??u=a1(?P<base64>[^&#]+)",
        "duckduckgo.com": _query(r"[\w.]+/l/", "uddg"),
        "yahoo.com": r"r\.search\.yahoo\.com/.*?/RU=(?P<to>[^/]+)",
    },
)
_MOST_WRAPPED = 8 * MAX_URL


@cython.ccall
def target_of(url: str) -> str:
    """The address without wrappers, and short enough to keep without losing its host."""
    for _ in range(5):
        authority = _AUTHORITY.match(_unspaced(url))
        if not authority:
            break
        if authority.end() > MAX_URL // 2:  # padded, so that the host would be cut off
            user = f"{authority[1][:100]}…@" if authority[1] else ""
            url = (
                f"http://{user}{authority[2][-MAX_URL // 2 :]}{authority.string[authority.end() :]}"
            )
            authority = _AUTHORITY.match(url)
            assert authority
        elif len(url) > MAX_URL:
            url = authority.string
        wrapper = _wrapper_at(authority[2])
        inner = wrapper and _named(wrapper, authority.string[authority.start(2) :][:_MOST_WRAPPED])
        if not inner:
            break
        url = inner
    return url[:MAX_URL]


def resolved(base: str, url: str) -> str:
    """Where a link leads on a page with this <base href>."""
    if _AUTHORITY.match(url) or not _AUTHORITY.match(base):
        return url
    try:
        return str(core._url_join_link(base, url))
    except ValueError:
        return url


def domain_of(url: str) -> str:
    """The registered domain, or nothing for an address without a host."""
    authority = _AUTHORITY.match(_unspaced(url))
    return _domain_at(authority[2]) if authority else ""


@lru_cache(maxsize=4096)
def registered_domain(host: str) -> str:
    """example.co.uk for www.example.co.uk, in ASCII. An IP address is its own domain."""
    host = _canonical(host)
    return _as_address(host) or _under_suffix(host) or ".".join(host.rsplit(".", 2)[-2:])


def domain_of_address(address: str) -> str:
    """The registered domain of a mail address, or of a bare host."""
    return registered_domain(address.rpartition("@")[2])


def known_domain(host: str) -> str:
    """The registered domain, or nothing if this ends in no public suffix, as Node.js does not."""
    host = _canonical(host)
    return host if host.count(".") == 3 and _as_address(host) else _under_suffix(host)


@cython.cfunc
def _under_suffix(host: str) -> str:
    # Under an unknown suffix turbohtml gives the host back, which a label in front shows.
    domain: str = core._registrable_domain(f"_._.{host}")
    return "" if domain.startswith("_.") else domain


@cython.cfunc
def _unspaced(url: str) -> str:
    character: cython.Py_UCS4
    for character in url:
        if not 32 < ord(character) < 127:
            return "".join(url.split())
    return url


@cython.cfunc
def _domain_at(host: str) -> str:
    host = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return registered_domain((_unquoted(host) if "%" in host else host)[-253:])


@lru_cache(maxsize=4096)
def _wrapper_at(host: str) -> str:
    domain = _domain_at(host)
    return _GOOGLE if domain.startswith("google.") else _WRAPPERS.get(domain, "")


@cython.cfunc
def _named(wrapper: str, address: str) -> str:
    """The web address that a wrapper names, or nothing."""
    found = re.match(wrapper, address, re.IGNORECASE)
    if not found:
        return ""
    form, target = found.lastgroup, found[found.lastgroup or 0]
    if form == "dashed":  # Proofpoint's second version
        target = target if "/v1/" in address[:40] else target.replace("-", "%").replace("_", "/")
    target = _unquoted(target)
    if form == "base64":
        from hamsift.reading.transfer import from_base64

        plain = target.replace("-", "+").replace("_", "/").encode(errors="replace")
        target = from_base64(plain).decode(errors="replace")
    target = f"https://{target}" if form == "bare" else target
    return target if target[:8].lower().startswith(("http:", "https:", "www.")) else ""


@cython.cfunc
def _unquoted(text: str) -> str:
    from urllib.parse import unquote

    return unquote(text)


@cython.cfunc
def _canonical(host: str) -> str:
    host = host.strip().lower()
    if not host.isascii():
        with contextlib.suppress(UnicodeError):
            host = host[-253:].encode("idna").decode()
    return host[-253:].strip(".")


@cython.cfunc
def _as_address(host: str) -> str:
    """The usual spelling of an IP address, which may be written as 3221225985 or 0xc0.0.2.1."""
    if ":" not in host and not host.rpartition(".")[2][:1].isdigit():
        return ""
    from ipaddress import ip_address
    from socket import inet_aton

    try:
        return str(ip_address(host if ":" in host else inet_aton(host)))
    except (OSError, ValueError):  # fmt: skip
        return ""
