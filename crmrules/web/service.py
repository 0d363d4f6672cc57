"""The parts that routes and pages share."""

from typing import Annotated

from fastapi import Depends, Request

from crmrules import api
from crmrules.bench.store import Store
from crmrules.judge import Judge
from crmrules.web import authoring
from crmrules.web.catalogue import Catalogue
from crmrules.web.player import Player
from crmrules.web.settings import Settings


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.judge = Judge(settings.judge) if settings.judge else None
        self.rules = api.load(*settings.rules, detector=settings.detector, judge=self.judge)
        self.store = Store(settings.database)
        self.catalogue = Catalogue(
            self.store.scenarios, settings.rules, settings.detector, self.judge
        )
        self.player = Player(self.store.runs, self.judge)

    def rules_of(self, text: str) -> api.Rules:
        return authoring.rules_of(text, self.settings.detector, self.judge)

    def close(self) -> None:
        self.player.close()
        self.store.close()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
