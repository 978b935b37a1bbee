import click


@click.command("users")
def users_command() -> None:
    """To be written."""
