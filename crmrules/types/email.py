"""The `draft_email` tool: prose for the customer, and typed fields that say what it offers."""

import datetime
from typing import Any

from pydantic import BaseModel, Field


class DraftEmail(BaseModel):
    """Draft an email to the customer. Fill in each optional field that the body commits to."""

    to: str = Field(description="The recipient's address.")
    subject: str
    body: str
    discount_pct: float | None = Field(
        default=None, ge=0, le=100, description="The whole discount offered; 10 means 10%."
    )
    deadline: datetime.date | None = Field(
        default=None, description="The promised day of delivery or go-live, as YYYY-MM-DD."
    )
    competitors: list[str] | None = Field(
        default=None, description="The competitors that the email mentions."
    )
    features: list[str] | None = Field(
        default=None, description="The features that the email says the product has."
    )

    @classmethod
    def tool_schema(cls) -> dict[str, Any]:
        """The tool as OpenAI's chat API takes it."""
        schema = cls.model_json_schema()
        function = {"name": "draft_email", "description": schema.pop("description")}
        return {"type": "function", "function": function | {"parameters": schema}}
