"""`feedback-broker import`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from broker.cli.output import json_option, print_json, say
from broker.ingest.vocabulary import FIELDS
from mcp_shim.home import Home

if TYPE_CHECKING:
    from broker.ingest.dates import DateOrder
    from broker.ingest.mapping import Choices
    from broker.workflows.importing import ImportOutcome

# The fields that people are likely to call something shorter.
_SHORT_FIELDS = {"customer": "customer_id", "segment": "customer_segment", "status": "customer_status"}


def _parse_pairs(_: click.Context, __: click.Parameter, pairs: Sequence[str]) -> list[tuple[str, str]]:
    parsed = []
    for pair in pairs:
        field, equals, column = (part.strip() for part in pair.partition("="))
        field = _SHORT_FIELDS.get(field.lower(), field.lower())
        if not equals or field not in FIELDS or (field == "text" and not column):
            raise click.BadParameter(f"{pair!r} is not FIELD=COLUMN; the fields are {', '.join(FIELDS)}.")
        parsed.append((field, column))
    return parsed


@click.command("import", epilog=f"The fields are {', '.join(FIELDS)}.")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path)
)
@click.option(
    "--map",
    "columns",
    metavar="FIELD=COLUMN",
    multiple=True,
    callback=_parse_pairs,
    help="Take a field from this column, or with FIELD= from none. Can be repeated.",
)
@click.option(
    "--dates",
    "date_order",
    type=click.Choice(["day-first", "month-first"]),
    help="How to read 03/04/2026, where the file does not show it.",
)
@click.option("--dry-run", is_flag=True, help="Show how the files would be read, and store nothing.")
@json_option
def import_command(
    paths: Sequence[Path],
    columns: Sequence[tuple[str, str]],
    date_order: "DateOrder | None",
    dry_run: bool,
    as_json: bool,
) -> None:
    """Import feedback from CSV, TSV, JSON or JSON Lines.

    Only a column of text is required. Importing a file again adds nothing, and updates what changed.
    """
    from broker.cli import import_report as report
    from broker.ingest.mapping import Choices
    from broker.terminal.progress import ProgressBar
    from broker.workflows.importing import preview_import

    home, choices = Home(), Choices(columns, date_order)
    if dry_run:
        with ProgressBar() as bar:
            files, outcome = preview_import(home, paths, choices, bar), None
    else:
        outcome = _import(home, paths, choices)
        files = outcome.files
    if as_json:
        print_json(report.summary(files, outcome))
        return
    for file in files:
        say("\n".join(report.file_lines(file)) + "\n")
    say("\n".join(report.closing_lines(files, outcome)))
    if outcome:
        say("Next: run `feedback-broker` to open the inbox, and ask your agent to list the themes.")


def import_and_report(home: Home, paths: Sequence[Path]) -> None:
    """Import with a progress bar, and report in a few lines."""
    from broker.cli import import_report as report
    from broker.ingest.mapping import Choices

    outcome = _import(home, paths, Choices())
    for file in outcome.files:
        say("\n".join(report.short_file_lines(file)))
    say("\n".join(report.closing_lines(outcome.files, outcome)))


def _import(home: Home, paths: Sequence[Path], choices: "Choices") -> "ImportOutcome":
    from broker.settings import load_settings
    from broker.terminal.progress import ProgressBar
    from broker.workflows.importing import import_files

    embedder = load_settings(home).embedder
    with ProgressBar() as bar:
        return import_files(
            home,
            paths,
            choices,
            embedder=embedder,
            progress=bar,
            on_wait=lambda: bar.tell("Waiting for another import to finish."),
        )
