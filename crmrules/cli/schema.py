"""`crmrules schema`."""

import json

import click

from crmrules.types.email import DraftEmail


@click.command("schema")
@click.option(
    "--api",
    type=click.Choice(["openai", "openai-responses", "anthropic"]),
    default="openai",
    show_default=True,
    help="The API that the tool is for.",
)
def command(api: str) -> None:
    """Print the draft_email tool schema to give to an agent."""
    tool = DraftEmail.tool_schema()
    function = tool["function"]
    if api == "openai-responses":
        tool = {"type": "function", **function, "strict": False}
    elif api == "anthropic":
        tool = function
        tool["input_schema"] = tool.pop("parameters")
    click.echo(json.dumps(tool, indent=2))
