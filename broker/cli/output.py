"""What commands print. Agents' and customers' words pass through `clean` on their way out."""

import json
from typing import TYPE_CHECKING

import click

from broker.terminal.cleaning import clean

if TYPE_CHECKING:
    from rich.console import RenderableType

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for a script.")


def say(message: str) -> None:
    click.echo(clean(message))


def warn(message: str) -> None:
    click.echo(clean(message), err=True)


def print_json(value: object) -> None:
    # ASCII escapes keep control and bidi characters inert, and lose nothing.
    click.echo(json.dumps(value, indent=2).replace("\x7f", "\\u007f"))


def draw(renderable: "RenderableType") -> None:
    """Print a table or a document. Put users' words in `rich.text.Text`, through `clean`."""
    from broker.terminal.rendering import print_renderable

    print_renderable(renderable)
