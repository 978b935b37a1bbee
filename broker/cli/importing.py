"""`feedback-broker import`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from broker.cli.output import json_option, print_json, say, warn
from broker.ingest.vocabulary import FIELDS
from mcp_shim.home import Home

if TYPE_CHECKING:
    from broker.ingest.dates import DateOrder
    from broker.workflows.revisions import Job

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
@click.argument("paths", metavar="PATH...", nargs=-1, type=click.Path(readable=False, path_type=Path))
@click.option("--as", type=click.Choice(["feedback"]), expose_value=False, help="What the files hold.")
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
@click.option("--dry-run", is_flag=True, help="Show what would be done, and store nothing.")
@click.option(
    "--watch",
    is_flag=True,
    help="Keep the store mirroring PATH. With no PATH, bring what is watched up to date, and list it.",
)
@click.option("--force", is_flag=True, help="With --watch: follow a file even though it looks cut short.")
@click.option("--remove", is_flag=True, help="Take out what came from PATH, and stop watching it.")
@json_option
def import_command(
    paths: Sequence[Path],
    columns: Sequence[tuple[str, str]],
    date_order: "DateOrder | None",
    dry_run: bool,
    watch: bool,
    force: bool,
    remove: bool,
    as_json: bool,
) -> None:
    """Import feedback from CSV, JSON, workbooks, plain text, or folders of them.

    Only a column of text is required. Importing a file again adds nothing, and updates what changed.
    """
    if remove and (watch or columns or date_order):
        raise click.UsageError("--remove reads no file; give it without --watch, --map and --dates.")
    if force and not watch:
        raise click.UsageError("--force applies only to --watch.")
    if not paths and (not watch or columns or date_order or force):
        raise click.UsageError("Name a file or a folder.")
    if not paths:
        return _refresh_and_list(dry_run, as_json)

    from broker.cli import import_report as report
    from broker.ingest.mapping import Choices
    from broker.workflows.import_summary import summarise
    from broker.workflows.importing import import_paths, remove_paths
    from broker.workflows.watching import watch_paths

    with _job(Home(), dry_run) as job:
        if remove:
            outcome = remove_paths(job, paths)
        elif watch:
            outcome = watch_paths(job, paths, Choices(columns, date_order), force=force)
        else:
            outcome = import_paths(job, paths, Choices(columns, date_order))
    if as_json:
        return print_json(summarise([outcome]).model_dump(exclude=None if watch or remove else {"removed"}))
    say("\n".join([*report.files_lines(outcome.files), *report.closing_lines(outcome)]))
    if watch and not dry_run:
        say(
            "Watching: agents' tools follow each change. `import --watch` lists; `import --remove PATH` ends."
        )
    if not (dry_run or remove):
        say("Next: run `feedback-broker` to open the inbox, and ask your agent to list the themes.")
    return None


def import_and_report(home: Home, paths: Sequence[Path]) -> None:
    """Import with a progress bar, and report in a few lines."""
    from broker.cli import import_report as report
    from broker.ingest.mapping import Choices
    from broker.workflows.importing import import_paths

    with _job(home) as job:
        outcome = import_paths(job, paths, Choices())
    for file in outcome.files:
        say("\n".join(report.short_file_lines(file)))
    say("\n".join(report.closing_lines(outcome)))


def _refresh_and_list(dry_run: bool, as_json: bool) -> None:
    """Shims run this too, to have FEEDBACK_DATASET_PATH watched."""
    from broker.cli import import_report as report
    from broker.ingest.folders import has_changed
    from broker.workflows.import_summary import summarise_refresh
    from broker.workflows.watching import refresh
    from mcp_shim.dataset import dataset_path

    named = dataset_path()
    with _job(Home(), dry_run) as job:
        results = refresh(
            job, lambda watch: bool(watch.problem) or has_changed(watch), Path(named) if named else None
        )
    if as_json:
        print_json(summarise_refresh(results).model_dump())
    else:
        say("\n".join(report.watch_lines(results)))
    problems = [result.watch.problem for result in results if result.watch.problem]
    for problem in problems:
        warn(f"Error: {problem}")
    sys.exit(1 if problems else 0)


@contextmanager
def _job(home: Home, dry_run: bool = False) -> Iterator["Job"]:
    from broker.settings import load_settings
    from broker.terminal.progress import ProgressBar
    from broker.workflows.revisions import Job

    embedder = load_settings(home).embedder
    with ProgressBar() as bar:
        yield Job(home, embedder, bar, lambda: bar.tell("Waiting for another import to finish."), dry_run)
