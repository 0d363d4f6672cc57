"""How request bodies are read."""

from collections.abc import Callable, Coroutine
from typing import Any, ClassVar

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_snake

from crmrules.errors import TraceError
from crmrules.language.diagnostics import nearest
from crmrules.traces import decoding
from crmrules.types.base import Model

_MOST_FIELDS = 100


class Body(BaseModel):
    """Unknown fields are ignored, unless one looks like a slip for a field that is missing."""

    model_config = ConfigDict(hide_input_in_errors=True)
    synonyms: ClassVar[dict[str, str]] = {}
    """Other spellings of fields. So is the camel case of any."""
    echoed: ClassVar[type[BaseModel]] = BaseModel
    """The response that a client may send back."""

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, given: Any) -> Any:
        if not isinstance(given, dict) or len(given) > _MOST_FIELDS:
            raise ValueError(f"the body must be a JSON object, of at most {_MOST_FIELDS} fields")
        spelled = {to_snake(key[:100]): value for key, value in given.items()}
        fields = {cls.synonyms[key]: v for key, v in spelled.items() if key in cls.synonyms}
        fields |= {key: value for key, value in spelled.items() if key in cls.model_fields}
        known = {*cls.synonyms, *cls.model_fields, *cls.echoed.model_fields}
        lacking = cls.model_fields.keys() - fields.keys()
        lacking |= {other for other, field in cls.synonyms.items() if field in lacking}
        for key in sorted(spelled.keys() - known):
            if hint := nearest(key, lacking):
                raise ValueError(f"unknown field `{key}`; {hint}")
        return fields


def example(**fields: Any) -> ConfigDict:
    """A body's settings that give it this example in the OpenAPI document."""
    return ConfigDict(json_schema_extra={"examples": [fields]})


class Deleted(Model):
    id: int | str
    deleted: bool = True


class _Request(Request):
    async def json(self) -> Any:
        return await run_in_threadpool(_decoded, await self.body())


class StrictRoute(APIRoute):
    """Reads JSON as trace files are read: no NaN, no lone surrogate, and only so deep."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def strictly(request: Request) -> Response:
            return await handle(_Request(request.scope, request.receive))

        return strictly


def _decoded(body: bytes) -> Any:
    try:
        return decoding.checked(decoding.loads(body.decode("utf-8-sig")), "the body")
    except UnicodeError:
        raise HTTPException(400, "the body is not UTF-8") from None
    except TraceError as error:
        # The rest of the message quotes the body, which may hold a key.
        cause = str(error).partition(", found `")[0].partition(" after `")[0]
        raise HTTPException(400, cause) from None
