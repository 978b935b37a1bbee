"""`feedback-broker export`."""

from pathlib import Path

import click

from broker.cli.destinations import destination
from broker.cli.export_formats import WRITERS, write_json
from broker.cli.output import json_option, warn
from broker.terminal.cleaning import clean
from mcp_shim.home import Home


@click.command("export")
@click.argument("what", type=click.Choice(["items", "themes", "drafts", "history", "gaps"]))
@click.option("--format", "format_name", type=click.Choice(list(WRITERS)), help="jsonl unless given.")
@click.option(
    "--output",
    metavar="FILE",
    type=click.Path(readable=False, path_type=Path),
    help="Write to this file, and not to standard output.",
)
@click.option("--id", "ids", metavar="ID", multiple=True, help="Only this draft, brief or gap.")
@json_option
def export_command(
    what: str, format_name: str | None, output: Path | None, ids: tuple[str, ...], as_json: bool
) -> None:
    """Write out the items, the themes, the approved drafts, the history of decisions, or gap reports."""
    if ids and what not in ("drafts", "gaps"):
        raise click.UsageError("--id picks among drafts or gaps; leave it out.")
    if as_json and format_name:
        raise click.UsageError("--json is a format of its own; give either it or --format.")
    home = Home()

    from broker.workflows.exporting import EXPORTS, PICKED_EXPORTS
    from broker.workflows.tickets import TICKET_COLUMNS

    export = PICKED_EXPORTS[what](home, ids) if ids else EXPORTS[what](home)
    columns = [name for name in export.columns if format_name != "md" or name not in export.documents]
    rows = export.rows
    if format_name == "jira":
        columns, rows = list(TICKET_COLUMNS), export.tickets()
    write = write_json if as_json else WRITERS[format_name or "jsonl"]
    with destination(output) as file:
        if output and format_name == "csv":
            # Excel reads a file as UTF-8 only where it starts with this mark.
            file.write("\ufeff")
        if format_name == "md" and export.markdown is not None:
            # A draft leaves exactly as approved, except where a terminal would act on it.
            is_exact = what == "drafts" and not file.isatty()
            file.write(export.markdown if is_exact else clean(export.markdown))
        else:
            write(file, columns, rows)
    if what == "drafts" and not rows:
        warn("No draft has been approved yet; ask your agent for one, and approve it in the inbox.")
    elif what == "gaps" and not rows:
        warn("No agent has reported a gap yet.")
    elif output:
        count = len(export.rows)
        warn(f"Wrote {count:,} {export.noun}{'' if count == 1 else 's'} to {output}.")
