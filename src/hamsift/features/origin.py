# cython: language_level=3, boundscheck=False
"""Where a mail comes from, told more closely than by its From address, which anyone can write."""

import re
from collections.abc import Collection

import cython
from cython.cimports.cpython.unicode import PyUnicode_FindChar

from hamsift.document import Document
from hamsift.reading.authentication import Authentication, authentication_of
from hamsift.reading.folding import fold
from hamsift.reading.received import Hop, hop_of
from hamsift.reading.urls import domain_of_address, registered_domain
from hamsift.settings import Settings

_MOST_RELAYS = 6  # a sender can add lines below those of the real relays, but none above
_MOST_CACHED = 10_000
_UNCHECKED = Authentication(False, ())
_FORGED = "forged.invalid"
_LOCALHOST = ("127.0.0.1", "::1")
_LOGINS = (" with ESMTPSA", " with ESMTPA", " with esmtpsa", " with esmtpa", " with UTF8SMTPSA")
# Left to `re` to compile when first needed.
_CLAIMED = r"(?im)^(?:message-id:[^\n@]*@|dkim-signature:[^\n]*?\bd=)([\w.-]+)"
# "Re:", "Fwd:", "回复：" and the like, in any language, perhaps after a list's tag.
_PREFIXED = r"(?:\[[^]]{0,40}] ?)?[^\W\d]{1,3}[:：]"

_hops = cython.declare(dict, {})  # by a Received line's first clause
_names = cython.declare(dict, {})  # by a From line


@cython.final
@cython.cclass
class Origin:
    """Read from a mail's headers. What takes time is worked out when it is first asked for."""

    sender = cython.declare(str, visibility="readonly")
    has_failed = cython.declare(cython.bint, visibility="readonly")  # authentication
    _headers: str
    _author: str
    _list: str
    _agent: str
    _received: list[str]
    _results: list[str]
    _relays: tuple[str, ...] | None
    _entrance: str
    _authentication: Authentication | None

    def __init__(self, document: Document) -> None:
        headers: str = document.headers
        self.sender, self._headers, self._received, self._results = document.sender, headers, [], []
        self._author = self._list = self._agent = self._entrance = ""
        self._relays = self._authentication = None
        start: cython.Py_ssize_t = 0
        while start < len(headers):
            end: cython.Py_ssize_t = _line_end(headers, start)
            if _is_named(headers, start, end, "received: "):
                self._received.append(headers[start + 9 : end])
            elif _is_named(headers, start, end, "from: "):
                self._author = self._author or headers[start + 6 : end]
            elif _is_named(headers, start, end, "list-id: "):
                self._list = self._list or headers[start + 9 : end]
            elif _is_named(headers, start, end, "sender: "):
                self._agent = self._agent or headers[start + 8 : end]
            elif _is_named(headers, start, end, "authentication-results: "):
                self._results.append(headers[start + 24 : end].lower())
            start = end + 1
        self.has_failed = False
        for result in self._results:
            if "fail" in result:
                self.has_failed = self._authenticated().has_failed

    @property
    def name(self) -> str:
        """The display name, as `plain_name` spells it."""
        if (name := _names.get(self._author)) is None:
            shown, bracket, _ = self._author.rpartition("<")
            name = plain_name(shown if bracket else self._author.partition("(")[2])
            _cache(_names, self._author, name)
        return name

    @property
    def mailing_list(self) -> str:
        """Its List-Id. Older lists and gateways name themselves only in Sender."""
        named: str = self._list or self._agent
        named = named and named.rpartition("<")[2].rstrip("> ").lower()
        return "" if named == self.sender else named

    @property
    def passed_at(self) -> tuple[str, ...]:
        """The servers that are said to have found the sender genuine."""
        return self._authenticated().passed_at

    def is_proven(self, verifiers: Collection[str]) -> bool:
        return bool(verifiers) and any(server in verifiers for server in self.passed_at)

    @property
    def relays(self) -> tuple[str, ...]:
        """Those on the internet that it came through, the nearest first. Never empty."""
        if self._relays is None:
            self._relays = self._public_relays() or (self._local_source(),)
        return self._relays

    @property
    def own_domain(self) -> str:
        """Of the server that took it from the nearest relay."""
        return _server_in(self._entrance) if self.relays else ""

    @property
    def clients(self) -> list[str]:
        """The addresses that it was taken from, as far as the first on the internet."""
        found = []
        for line in self._received:
            address, relay = _hop_in(line)
            found += [address] if address else []
            if relay:
                break
        return found

    @property
    def is_from_outside(self) -> bool:
        """Whether the last of `clients` is on the internet."""
        return any(_hop_in(line)[1] for line in self._received)

    @cython.cfunc
    def _authenticated(self) -> Authentication:
        if self._authentication is None:
            results = self._results
            self._authentication = (
                authentication_of(results, self.sender) if results else _UNCHECKED
            )
        return self._authentication

    @cython.cfunc
    def _public_relays(self) -> tuple[str, ...]:
        relays: list[str] = []
        line: str
        for line in self._received:
            if _is_login(line):  # from wherever the sender happens to be
                return tuple(relays) or (f"a login at {_server_in(line)}",)
            relay: str = _hop_in(line)[1]
            if relay and relay not in relays:
                self._entrance = self._entrance or line
                relays.append(relay)
                if len(relays) == _MOST_RELAYS:
                    break
        return tuple(relays)

    @cython.cfunc
    def _local_source(self) -> str:
        """For mail that shows no relay: the hosts that it names itself, and any LAN client."""
        hosts = {registered_domain(host) for host in re.findall(_CLAIMED, self._headers)}
        hosts.update([address for address in self.clients if address not in _LOCALHOST][:1])
        for line in self._received[-1:]:
            hosts.update(map(registered_domain, line.split()[1:2]))
        return " ".join(["local", *sorted(hosts)])


def verifiers_in(settings: Settings) -> frozenset[str]:
    """The servers whose word on a sender is believed."""
    table = settings.table("senders")
    for key in table.keys() - {"authserv_id"}:
        raise settings.error(f"unknown setting senders.{key}; known: authserv_id")
    given = table.get("authserv_id", [])
    names = given if isinstance(given, list) else [given]
    if not all(isinstance(name, str) and len(name.split()) == 1 for name in names):
        raise settings.error("senders.authserv_id must be a server's name, or a list of them")
    return frozenset(name.strip().lower() for name in names)


def plain_name(shown: str) -> str:
    """One spelling for "Miller, Bob" and "Воb Miller". An address in it stands for the whole."""
    words = re.findall(r"[\w.+-]+@[\w.-]+\w|\w+", fold(shown[:200]))
    return next((word for word in words if "@" in word), " ".join(sorted(words)))


def with_origin(document: Document) -> tuple[Document, Origin | None]:
    """The message as it is judged and learned, and where it comes from if it names a sender."""
    if not (document.is_mail and document.sender):
        return document, None
    origin: Origin = Origin(document)
    return _disowned(document) if origin.has_failed else document, origin


def _disowned(document: Document) -> Document:
    """A forged mail without the sender that it claims: it teaches nothing about the real one,
    and gains nothing from them.
    """
    headers = re.sub(r"(?im)^from: .*", f"From: <{_FORGED}>", document.headers)
    if domain := domain_of_address(document.sender):
        headers = re.sub(rf"(?i)(?<![\w.+-])[\w.+@-]{{0,100}}{re.escape(domain)}", _FORGED, headers)
    return document._replace(sender="", headers=headers)


def may_quote(document: Document) -> bool:
    """Whether it is a reply or a forward, whose text may be someone else's."""
    subject: str = document.subject
    if (":" in subject or "：" in subject) and re.match(_PREFIXED, subject):
        return True
    headers: str = document.headers
    start: cython.Py_ssize_t = 0
    while start < len(headers):
        end: cython.Py_ssize_t = _line_end(headers, start)
        if _is_named(headers, start, end, "in-reply-to:") or _is_named(
            headers, start, end, "references:"
        ):
            return True
        start = end + 1
    return False


@cython.cfunc
@cython.inline
def _line_end(headers: str, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
    end: cython.Py_ssize_t = PyUnicode_FindChar(headers, 10, start, len(headers), 1)
    return len(headers) if end < 0 else end


@cython.cfunc
@cython.inline
def _is_named(
    headers: str, start: cython.Py_ssize_t, end: cython.Py_ssize_t, name: str
) -> cython.bint:
    at: cython.Py_ssize_t
    if end - start < len(name):
        return False
    for at in range(len(name)):  # noqa: SIM110
        if ord(headers[start + at]) | 32 != ord(name[at]):
            return False
    return True


@cython.cfunc
def _is_login(line: str) -> cython.bint:
    at: cython.Py_ssize_t = line.find(" with ", max(line.find(" by "), 0))
    return at >= 0 and line.startswith(_LOGINS, at)


@cython.cfunc
def _hop_in(line: str) -> Hop:
    end: cython.Py_ssize_t = line.find(" by ")
    is_from: cython.bint = _is_named(line, 0, len(line), " from ")
    clause: str = line[6 : end if end >= 0 else len(line)] if is_from else ""
    is_exim: cython.bint = "(Exim " in line
    key: str = f"{clause}\n" if is_exim else clause
    if (hop := _hops.get(key)) is None:
        _cache(_hops, key, hop := hop_of(clause, is_exim))
    return hop


@cython.cfunc
def _server_in(line: str) -> str:
    return registered_domain(line.partition(" by ")[2].partition(" ")[0])


@cython.cfunc
def _cache(cache: dict[str, object], key: str, value: object) -> None:
    if len(cache) >= _MOST_CACHED:
        cache.clear()
    cache[key] = value
