import click


@click.command("brief")
def brief_command() -> None:
    """To be written."""
