"""The files of the moderator's page. They hold no data, so they need no key."""

from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
# Should a message ever become markup, the browser would neither run it nor load from it.
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "cache-control": "no-cache",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


def page_routes() -> list[Route]:
    return [
        _route(file.name, file.read_bytes(), _TYPES[suffix])
        for file in (files("hamsift.servers.http") / "static").iterdir()
        if (suffix := file.name.rpartition(".")[2]) in _TYPES
    ]


def _route(name: str, content: bytes, media_type: str) -> Route:
    async def respond(_: Request) -> Response:
        return Response(content, headers=_HEADERS, media_type=media_type)

    return Route(f"/{name.removesuffix('index.html')}", respond)
