"""Turns every fault into a status, with JSON for a program and a page for a person."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from crmrules.bench.store.errors import BusyError, ConflictError, MissingError, StoreError
from crmrules.errors import CrmrulesError, DetectorError
from crmrules.language.diagnostics import Diagnostic, InvalidRulesetError
from crmrules.types.base import Model
from crmrules.web import BASE
from crmrules.web.rendering import page


class ForbiddenError(CrmrulesError):
    """The thing exists, and is not the server's to change."""


class Remark(Model):
    """An error or a warning at a place in a ruleset. Lines and columns count from 1."""

    path: str
    line: int
    column: int
    length: int
    severity: Literal["error", "warning"]
    message: str
    hint: str | None
    source_line: str

    @classmethod
    def of(cls, diagnostic: Diagnostic) -> "Remark":
        return cls(**dataclasses.asdict(diagnostic))


class Fault(Model):
    error: str
    diagnostics: list[Remark] | None = None


_STATUSES = {
    MissingError: 404,
    ForbiddenError: 403,
    ConflictError: 409,
    BusyError: 503,
    DetectorError: 503,
    StoreError: 500,
    CrmrulesError: 422,
}


def install(app: FastAPI) -> None:
    for kind in (CrmrulesError, HTTPException, RequestValidationError, ValidationError):
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    status, text = 422, str(error)
    headers: Mapping[str, str] | None = None
    diagnostics = None
    if isinstance(error, HTTPException):
        status, text, headers = error.status_code, error.detail, error.headers
        if status in (404, 405):
            text = f"there is no route {request.method} {request.url.path}"
    elif isinstance(error, RequestValidationError | ValidationError):
        text = "; ".join(dict.fromkeys(map(_invalid, error.errors()[:10])))
        if any(each["loc"][:1] == ("path",) for each in error.errors()):
            status, text = 404, f"there is nothing at {request.url.path}"
    else:
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        if isinstance(error, InvalidRulesetError):
            diagnostics = [Remark.of(each) for each in error.diagnostics]
    if "text/html" in request.headers.get("accept", "") and f"{BASE}/api/" not in request.url.path:
        return page("error.html", status=status, code=status, message=text)
    fault = Fault(error=text, diagnostics=diagnostics).model_dump(exclude_defaults=True)
    return JSONResponse(fault, status, headers)


def _invalid(error: Any) -> str:
    """Never with the value that was sent, which may be a key."""
    place = ".".join(str(part) for part in error["loc"] if part not in ("body", "query"))
    if error["type"] == "missing":
        return f"`{place}` is required" if place else "the request needs a JSON body"
    message = error["msg"].removeprefix("Value error, ")
    message = message[:1].lower() + message[1:]
    return f"`{place}`: {message}" if place else str(message)
