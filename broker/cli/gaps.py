import click


@click.command("gaps")
def gaps_command() -> None:
    """To be written."""
