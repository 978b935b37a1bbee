"""`feedback-broker export`."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click

from broker.cli.export_formats import WRITERS, write_json
from broker.cli.output import json_option, warn
from broker.errors import BrokerError
from broker.terminal.cleaning import clean
from mcp_shim.home import Home


@click.command("export")
@click.argument("what", type=click.Choice(["items", "themes", "drafts", "history"]))
@click.option("--format", "format_name", type=click.Choice(list(WRITERS)), help="jsonl unless given.")
@click.option(
    "--output",
    metavar="FILE",
    type=click.Path(readable=False, path_type=Path),
    help="Write to this file, and not to standard output.",
)
@click.option("--id", "request_ids", metavar="ID", multiple=True, help="Of drafts: only this draft or brief.")
@json_option
def export_command(
    what: str, format_name: str | None, output: Path | None, request_ids: tuple[str, ...], as_json: bool
) -> None:
    """Write out the items, the themes, the approved drafts, or the history of decisions."""
    if request_ids and what != "drafts":
        raise click.UsageError("--id picks among drafts; leave it out.")
    if as_json and format_name:
        raise click.UsageError("--json is a format of its own; give either it or --format.")
    home = Home()
    if output and os.path.dirname(os.path.realpath(output)) == os.path.realpath(home.path):
        raise BrokerError(
            f"{output} is among the broker's own files in its home; give --output another path."
        )

    from broker.workflows.exporting import EXPORTS, export_drafts
    from broker.workflows.tickets import TICKET_COLUMNS

    export = export_drafts(home, request_ids) if request_ids else EXPORTS[what](home)
    columns = [name for name in export.columns if format_name != "md" or name not in export.documents]
    rows = export.rows
    if format_name == "jira":
        columns, rows = list(TICKET_COLUMNS), list(map(export.ticket, rows))
    write = write_json if as_json else WRITERS[format_name or "jsonl"]
    with _file(output) if output else _standard_output() as file:
        if output and format_name == "csv":
            # Excel reads a file as UTF-8 only where it starts with this mark.
            file.write("\ufeff")
        if format_name == "md" and export.markdown is not None:
            # Exactly as approved, except where a terminal would act on it.
            file.write(clean(export.markdown) if file.isatty() else export.markdown)
        else:
            write(file, columns, rows)
    if what == "drafts" and not rows:
        warn("No draft has been approved yet; ask your agent for one, and approve it in the inbox.")
    elif output:
        count = len(rows)
        warn(f"Wrote {count:,} {export.noun}{'' if count == 1 else 's'} to {output}.")


@contextmanager
def _standard_output() -> Iterator[TextIO]:
    """UTF-8 whatever the locale. When the reader closes the pipe, click ends the command quietly."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    yield sys.stdout
    sys.stdout.flush()


@contextmanager
def _file(path: Path) -> Iterator[TextIO]:
    """A file that takes the path's place only once it is complete."""
    try:
        if path.exists() and not path.is_file():
            # A device or a named pipe is written to, never replaced.
            with path.open("w", encoding="utf-8", newline="") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        partial = target.with_name(f".feedback-broker-{os.getpid()}.partial")
        try:
            with partial.open("w", encoding="utf-8", newline="") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BrokerError(f"Cannot write {path} ({error.strerror}); give --output another path.") from None
