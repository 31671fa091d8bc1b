"""What every JSON endpoint does: check the key, decode the request, and turn errors into JSON."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal, NamedTuple

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from hamsift.errors import HamsiftError, MessageError, SettingsError
from hamsift.servers.http import shapes
from hamsift.servers.keys import OPERATOR, Keys
from hamsift.servers.service import Service, Unjudged

MAIL_TYPE = "message/rfc822"
_PRIVATE = {"cache-control": "no-store", "x-content-type-options": "nosniff"}


class Endpoint(NamedTuple):
    """`answer` is called with the decoded request and, for a site's key, the site's name."""

    path: str
    access: Literal["anyone", "site", "operator"]
    answer: Callable[[Any, str | None], Awaitable[Any]]
    takes: type[msgspec.Struct] | None = None  # None for a GET
    judges: bool = False

    @property
    def takes_mail(self) -> bool:
        return self.takes is not None and issubclass(self.takes, shapes.Message)


class Refusal(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class TooLarge(Refusal):
    def __init__(self, limit: int) -> None:
        super().__init__(413, f"the request is over the limit of {limit:,} bytes")


async def body_of(request: Request, limit: int) -> bytes:
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLarge(limit)
    pieces, size = [], 0
    while True:
        event = await request.receive()
        if event["type"] != "http.request":
            raise ClientDisconnect
        pieces.append(event["body"])
        if (size := size + len(event["body"])) > limit:
            raise TooLarge(limit)
        if not event["more_body"]:
            return b"".join(pieces)


def route(endpoint: Endpoint, service: Service, keys: Keys) -> Route:
    async def respond(request: Request) -> Response:
        try:
            site = _site(request, endpoint, service, keys)
            answer = await endpoint.answer(await _decoded(request, endpoint, service), site)
        except Exception as error:
            status, reason = _problem(error, service)
            challenge = {"www-authenticate": "Bearer"} if status == 401 else {}
            return _json(shapes.Problem(reason), status, {**_PRIVATE, **challenge})
        if isinstance(answer, str):
            return Response(answer, media_type="text/plain; version=0.0.4")
        return _json(answer, 200, _PRIVATE)

    return Route(endpoint.path, respond, methods=["POST" if endpoint.takes else "GET"])


def holder_of(key: str, service: Service, keys: Keys) -> str | None:
    try:
        return keys.holder(key)
    except (SettingsError, OSError) as error:
        service.complain("no key is accepted", error)
        raise Refusal(503, "the server cannot read its keys") from error


def _site(request: Request, endpoint: Endpoint, service: Service, keys: Keys) -> str | None:
    # Keys are never taken from cookies, so another site's page cannot make a browser send one.
    if endpoint.access == "anyone":
        return None
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    holder = holder_of(key.strip(), service, keys) if scheme.lower() == "bearer" else None
    if holder is None:
        raise Refusal(401, "send a valid key as `Authorization: Bearer KEY`")
    if holder != OPERATOR and endpoint.access == "operator":
        raise Refusal(403, "this needs the operator's key")
    return None if holder == OPERATOR else holder


async def _decoded(request: Request, endpoint: Endpoint, service: Service) -> Any:
    if endpoint.takes is None:
        return None
    try:
        body = await body_of(request, service.settings.max_bytes)
    except TooLarge:
        if endpoint.judges:
            service.too_large("http")
        raise
    query = dict(request.query_params) if request.scope["query_string"] else {}
    if request.headers.get("content-type", "").lower().startswith(MAIL_TYPE):
        if not endpoint.takes_mail:
            raise Refusal(415, "this takes JSON")
        return msgspec.convert({**query, "mail_base64": body}, endpoint.takes)
    if query:  # ignoring ?user= would give a user's report the key's standing
        raise Refusal(400, f"put every field in the JSON; a query goes only with {MAIL_TYPE}")
    return msgspec.json.decode(body, type=endpoint.takes)


def _problem(error: Exception, service: Service) -> tuple[int, str]:
    match error:
        case Refusal():
            return error.status, str(error)
        case msgspec.DecodeError() | SettingsError() | UnicodeError() | ClientDisconnect():
            return 400, str(error)[:300]
        case MessageError() | Unjudged(reason="unreadable"):
            return 422, str(error)
        case Unjudged(reason="timeout"):
            return 503, str(error)
    service.complain("http: a request failed", error)
    if isinstance(error, HamsiftError):  # its text may name the store, so only the log has it
        return 503, "the store or its model cannot be used just now; the server's log says why"
    return 500, "the server failed; its log says how"


def _json(content: object, status: int, headers: dict[str, str]) -> Response:
    return Response(msgspec.json.encode(content), status, headers, "application/json")
