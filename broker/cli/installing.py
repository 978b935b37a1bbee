"""`install`: give an agent's client the shim."""

import click

from broker.cli.output import json_option, print_json, say, warn
from broker.workflows.clients.catalog import CLIENTS, Client
from mcp_shim.home import Home


@click.command("install", epilog=f"CLIENT is one of: {', '.join(CLIENTS)}.")
@click.argument("name", metavar="CLIENT", type=click.Choice(list(CLIENTS)))
@click.option("--print", "only_print", is_flag=True, help="Print the config to paste, and change nothing.")
@json_option
def install_command(name: str, only_print: bool, as_json: bool) -> None:
    """Connect an agent's client to the broker.

    Adds the shim to the client's config, shows the change, and keeps a backup beside the file.
    """
    (_print if only_print else _install)(CLIENTS[name], as_json)


def _print(client: Client, as_json: bool) -> None:
    from broker.workflows.clients.installation import snippet

    config = snippet(client, Home())
    if as_json:
        print_json({"client": client.name, "path": config.path, "config": config.text})
    else:
        click.echo(config.text, nl=False)  # not cleaned: a path must be pasted as it is
        warn(f"Merge this into {config.path}, then restart {client.title}.")


def _install(client: Client, as_json: bool) -> None:
    from broker.workflows.clients.installation import install

    done = install(client, Home())
    if as_json:
        print_json(
            {
                "client": client.name,
                "path": str(done.path),
                "changed": bool(done.diff),
                "backup": str(done.backup) if done.backup else None,
                "diff": done.diff,
                "next_steps": done.next_steps,
            }
        )
        return
    if done.diff:
        say(f"{done.diff}\n\nWrote {done.path}.")
    else:
        say(f"{done.path} is already set up; nothing changed.")
    if done.backup:
        say(f"The file as it was is kept in {done.backup}.")
    for step in done.next_steps:
        say(step)
