"""The two routes that need no password. They use threads that no waiting write can occupy."""

import asyncio
from typing import Literal

from fastapi import APIRouter, Response

from crmrules.bench.badge import badge
from crmrules.bench.store import Store
from crmrules.bench.store.errors import MissingError
from crmrules.types.base import Model
from crmrules.web import standing
from crmrules.web.service import Served

router = APIRouter(tags=["public"])


class Health(Model):
    status: Literal["ok"]


class _Svg(Response):
    media_type = "image/svg+xml"


@router.get("/health")
async def health() -> Health:
    """Says that the server is up."""
    return Health(status="ok")


@router.get("/badge/{agent_id}", response_class=_Svg)
async def get_badge(agent_id: str, service: Served) -> Response:
    """The agent's score, as SVG. Only a run of every built-in scenario can make it green."""
    return await asyncio.to_thread(_badge, service.store, agent_id.removesuffix(".svg"))


def _badge(store: Store, id: str) -> Response:
    try:
        agent = store.agents.get(int(id))
    except (MissingError, ValueError):
        return _Svg(badge(None, label="unknown agent"), 404)
    drawn = standing.of(store.runs, agent).badge()
    return _Svg(drawn, headers={"Cache-Control": "no-cache, max-age=0"})
