"""Reads the OpenAPI document into what the API page shows."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

_LIMITS = {
    "default": "`{}` by default",
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "maxLength": "at most {} characters",
}


class Field(NamedTuple):
    name: str
    type: str
    required: bool
    description: str
    limits: str
    """Its default and its bounds, in words."""


class Operation(NamedTuple):
    tag: str
    method: str
    path: str
    description: str
    query: list[Field]
    body: list[Field]
    body_note: str
    example: str
    """A body as JSON, or nothing."""
    status: str
    answer: str


def operations(document: dict[str, Any]) -> Iterator[Operation]:
    for path, methods in document["paths"].items():
        for method, spec in methods.items():
            status, response = next(iter(spec["responses"].items()))
            body = spec.get("requestBody", {}).get("content", {}).get("application/json", {})
            schema = body.get("schema", {})
            if "$ref" in schema:
                schema = document["components"]["schemas"][_type(schema)]
            media, answer = next(iter(response["content"].items()))
            yield Operation(
                tag=spec["tags"][0],
                method=method.upper(),
                path=path,
                description=spec.get("description", ""),
                query=[
                    _field(p["name"], p["schema"], p["required"])
                    for p in spec.get("parameters", ())
                    if p["in"] == "query"
                ],
                body=_fields(schema),
                body_note=schema.get("description", ""),
                example="".join(map(json.dumps, schema.get("examples", [])[:1])),
                status=status,
                answer=_type(answer["schema"]) if media == "application/json" else media,
            )


def types(document: dict[str, Any]) -> dict[str, list[Field]]:
    return {name: _fields(each) for name, each in document["components"]["schemas"].items()}


def _fields(schema: dict[str, Any]) -> list[Field]:
    return [
        _field(name, each, name in schema.get("required", ()))
        for name, each in schema.get("properties", {}).items()
    ]


def _field(name: str, schema: dict[str, Any], required: bool) -> Field:
    limits = [
        words.format(json.dumps(value).removesuffix(".0"))
        for part in (schema, *schema.get("anyOf", ()))
        for key, words in _LIMITS.items()
        if (value := part.get(key)) not in (None, "", [])
    ]
    return Field(name, _type(schema), required, schema.get("description", ""), ", ".join(limits))


def _type(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(f'"{each}"' for each in schema["enum"])
    if schema.get("type") == "array":
        return f"list of {_type(schema.get('items', {}))}"
    return str(schema.get("type", "any"))
