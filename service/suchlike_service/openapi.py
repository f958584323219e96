"""Make the OpenAPI 3.1 document from the routes and the schemas that validate their requests."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import msgspec

from suchlike_service.decoding import json_parameters
from suchlike_service.messages import Pending
from suchlike_service.problems import PROBLEM_JSON, Problem
from suchlike_service.route import JSON, NAME, Route

Schema = dict[str, Any]

_ACCESS = {
    "open": "Needs no key.",
    "public": "Takes a public or a secret key.",
    "browser": "Takes a browser key or a secret key.",
    "secret": "Takes a secret key.",
}
_NAME_PARAMETER = {
    "name": "name",
    "in": "path",
    "required": True,
    "description": "The scenario's name",
    "schema": {"type": "string", "minLength": 1},
}


def document(routes: Sequence[Route]) -> Schema:
    """Return the document that describes these routes."""
    types: list[object] = [Problem, Pending]
    for route in routes:
        types += [kind for kind in (route.takes, *_answers(route)) if kind]
    references, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(types, references, strict=True))
    paths: Schema = {}
    for route in routes:
        operation = (
            _describe(route)
            | _request(route, schemas, components)
            | {"responses": _responses(route, schemas)}
        )
        if route.path.endswith(NAME):
            operation["parameters"] = [_NAME_PARAMETER, *operation.get("parameters", [])]
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "suchlike", "version": version("suchlike")},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _answers(route: Route) -> tuple[object, ...]:
    """Return the schemas that a route's answer may have."""
    return route.returns if isinstance(route.returns, tuple) else (route.returns,)


def _describe(route: Route) -> Schema:
    """Return an operation's name, its summary and the key that it needs."""
    name = route.path.removeprefix("/v1").removesuffix(".json").replace(NAME, "by_name")
    name = "_".join(re.findall(r"\w+", name))
    return {
        "operationId": f"{route.method.lower()}_{name}",
        "summary": route.summary,
        "description": _ACCESS[route.access],
        "security": [] if route.access == "open" else [{"key": []}],
    }


def _request(route: Route, schemas: dict[object, Schema], components: Schema) -> Schema:
    """Return an operation's request body, or its query parameters."""
    if route.takes is None:
        return {}
    if route.has_body:
        return {
            "requestBody": {"required": True, "content": {JSON: {"schema": schemas[route.takes]}}}
        }
    taken = components[route.takes.__name__]
    parameters = [
        _parameter(name, schema, name in taken["required"])
        for name, schema in taken["properties"].items()
    ]
    for parameter in parameters:
        if parameter["name"] in json_parameters(route.takes):
            parameter["content"] = {JSON: {"schema": parameter.pop("schema")}}
    return {"parameters": parameters}


def _parameter(name: str, schema: Schema, required: bool) -> Schema:
    """Describe a query parameter. A query string has no null, so null is taken out of its type."""
    plain = {
        key: value for key, value in schema.items() if value is not None and key != "description"
    }
    options = [option for option in plain.pop("anyOf", []) if option != {"type": "null"}]
    if len(options) == 1:
        plain |= options[0]
    elif options:
        plain["anyOf"] = options
    description = schema.get("description", "")
    return {
        "name": name,
        "in": "query",
        "required": required,
        "description": description,
        "schema": plain,
    }


def _responses(route: Route, schemas: dict[object, Schema]) -> Schema:
    def response(description: str, media_type: str, *kinds: object) -> Schema:
        options = [schemas[kind] for kind in kinds]
        schema = options[0] if len(options) == 1 else {"anyOf": options}
        return {"description": description, "content": {media_type: {"schema": schema}}}

    responses = {"200": response(route.summary, route.media_type, *_answers(route))}
    if route.takes and not route.has_body:
        # Granian gives these before any of our code runs, with no body.
        responses["414"] = {"description": "The address is over 65,534 bytes. Send a POST instead."}
        responses["431"] = {"description": "The address and the headers are over about 400 kB."}
    if route.deferred:
        responses["202"] = response("Being worked out. Ask again shortly.", JSON, Pending)
    return responses | {"default": response("What went wrong, and the fix", PROBLEM_JSON, Problem)}
