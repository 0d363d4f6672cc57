"""What every public model shares."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, PlainSerializer

Number = Annotated[float, PlainSerializer(lambda n: int(n) if float(n).is_integer() else n)]
"""A float that is written without `.0` when it is whole."""


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)
