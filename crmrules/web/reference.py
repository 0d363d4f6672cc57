"""Reads the OpenAPI document into what the API page shows."""

from collections.abc import Iterator
from typing import Any, NamedTuple


class Field(NamedTuple):
    name: str
    type: str
    required: bool
    description: str


class Operation(NamedTuple):
    tag: str
    method: str
    path: str
    description: str
    query: list[Field]
    body: list[Field]
    body_note: str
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
                    Field(p["name"], _type(p["schema"]), p["required"], p.get("description", ""))
                    for p in spec.get("parameters", ())
                    if p["in"] == "query"
                ],
                body=_fields(schema),
                body_note=schema.get("description", ""),
                status=status,
                answer=_type(answer["schema"]) if media == "application/json" else media,
            )


def types(document: dict[str, Any]) -> dict[str, list[Field]]:
    return {name: _fields(each) for name, each in document["components"]["schemas"].items()}


def _fields(schema: dict[str, Any]) -> list[Field]:
    return [
        Field(name, _type(each), name in schema.get("required", ()), each.get("description", ""))
        for name, each in schema.get("properties", {}).items()
    ]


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
