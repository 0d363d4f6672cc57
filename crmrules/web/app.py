"""Assembles the application."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Security
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBasic
from fastapi.staticfiles import StaticFiles

from crmrules.web import BASE, errors, pages
from crmrules.web.api import agents, check, editor, public, runs, scenarios
from crmrules.web.guards import Guards
from crmrules.web.service import Service
from crmrules.web.settings import Settings


class _Basic(HTTPBasic):
    """Only declares the password in the OpenAPI document. `Guards` has already checked it."""

    async def __call__(self) -> None:  # type: ignore[override]
        return None


def create(settings: Settings) -> FastAPI:
    """Raises a CrmrulesError if the rules do not load or the database cannot be opened."""
    service = Service(settings)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service.player.open()
        try:
            yield
        finally:
            await asyncio.to_thread(service.close)

    app = FastAPI(
        title="crmrules",
        summary="Plays difficult customers against agents, and grades what they say.",
        version=version("crmrules"),
        openapi_url=f"{BASE}/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.add_middleware(Guards, password=settings.password)
    errors.install(app)
    faults: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": errors.Fault, "description": "The request was refused."}
    }
    basic = [Security(_Basic(scheme_name="basic", description="Any user name, and ADMIN_PASS."))]
    for module in (agents, editor, scenarios, runs, check):
        app.include_router(
            module.router, prefix=f"{BASE}/api", dependencies=basic, responses=faults
        )
    app.include_router(public.router, prefix=BASE, responses=faults)
    app.include_router(public.router, include_in_schema=False)
    app.include_router(pages.router, prefix=BASE, include_in_schema=False)
    app.mount(f"{BASE}/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for path, target in {"/": "", "/docs": "/docs", "/openapi.json": "/openapi.json"}.items():
        _redirect(app, path, BASE + target)
    return app


def _redirect(app: FastAPI, path: str, target: str) -> None:
    @app.get(path, include_in_schema=False)
    async def redirect() -> RedirectResponse:
        return RedirectResponse(target, 302)
