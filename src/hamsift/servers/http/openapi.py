"""The OpenAPI document, made from the endpoints and their shapes."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, get_type_hints

import msgspec

from hamsift.servers.http import shapes
from hamsift.servers.http.endpoints import MAIL_TYPE, Endpoint

_JSON = "application/json"
_REFERENCE = "#/components/schemas/{name}"


def openapi_document(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    components: dict[str, Any] = {}

    def schema(shape: Any) -> dict[str, Any]:
        schemas, found = msgspec.json.schema_components([shape], ref_template=_REFERENCE)
        components.update(found)
        return {"schema": schemas[0]}

    def operation(endpoint: Endpoint) -> dict[str, Any]:
        gives = get_type_hints(endpoint.answer)["return"]
        answer = {"text/plain" if gives is str else _JSON: schema(gives)}
        described: dict[str, Any] = {
            "operationId": endpoint.answer.__name__,
            "summary": endpoint.answer.__doc__,
            "security": [] if endpoint.access == "anyone" else [{"key": []}],
            "responses": {
                "200": {"description": "Done.", "content": answer},
                "default": {"description": "Not done.", "content": {_JSON: schema(shapes.Problem)}},
            },
        }
        if endpoint.access == "operator":
            described["description"] = "Needs the operator's key."
        if endpoint.takes:
            content = {_JSON: schema(endpoint.takes)}
            described["requestBody"] = {"required": True, "content": content}
            if endpoint.takes_mail:
                content[MAIL_TYPE] = {"schema": {"type": "string", "format": "binary"}}
                note = f"Only with {MAIL_TYPE}."
                described["parameters"] = [
                    {"name": field.name, "in": "query", "description": note, **schema(field.type)}
                    for field in msgspec.structs.fields(endpoint.takes)
                    if field.name not in shapes.Message.__struct_fields__
                ]
        return {"post" if endpoint.takes else "get": described}

    return {
        "openapi": "3.1.0",
        "info": {"title": "hamsift", "version": version("hamsift")},
        "paths": {endpoint.path: operation(endpoint) for endpoint in endpoints},
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }
