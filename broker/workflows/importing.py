"""Import files, or take them out again, and bring the themes up to date, all or nothing."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from broker.errors import BrokerError
from broker.ingest.feedback import Reading, read_feedback
from broker.ingest.folders import SUFFIXES, absolute, list_files, spelled
from broker.ingest.mapping import Choices
from broker.ingest.tables import name_choices
from broker.progress import Progress
from broker.workflows.revisions import ImportOutcome, Job, revising


def import_paths(job: Job, paths: Sequence[Path], choices: Choices) -> ImportOutcome:
    # Every file is read before the home is touched, so that a bad one changes nothing.
    readings, warnings = read_paths(paths, choices, job.progress)
    with revising(job) as revision:
        return revision.commit([revision.changes.take(reading) for reading in readings], warnings)


def remove_paths(job: Job, paths: Sequence[Path]) -> ImportOutcome:
    """Take out the items that came only from the paths, which need not exist, and stop watching them."""
    with revising(job) as revision:
        changes, watches, warnings = revision.changes, revision.watches, []
        origins = {path: changes.origins_within(path) for path in map(absolute, paths)}
        ended = [watched for watched in watches if any(map(watched.is_relative_to, origins))]
        for path, found in origins.items():
            if not found and not any(watched.is_relative_to(path) for watched in ended):
                known = f"choose from {name_choices(changes.paths, longest=None)}"
                remedy = known if changes.paths else "the store is empty"
                raise BrokerError(f"Nothing was imported from {spelled(path)}; {remedy}.")
        for found in origins.values():
            changes.withdraw(found)
        if kept := len({origin.item_id for origin in changes.withdrawn}) - len(changes.removed):
            warnings.append(f"Kept {kept:,} that another file also supplied.")
        for watched in ended:
            del watches[watched]
            warnings.append(f"{spelled(watched)} is no longer watched.")
        for watched, path in itertools.product(list(watches), origins):
            if path.is_relative_to(watched):
                # To be read again, as what was amiss with the folder may be mended now.
                watches[watched] = replace(watches[watched], stamp="")
                if path.exists():
                    warnings.append(f"{spelled(path)} will come back, as its folder is watched; move it out.")
        return revision.commit([], warnings)


def read_paths(
    paths: Sequence[Path], choices: Choices, progress: Progress
) -> tuple[list[Reading], list[str]]:
    """The feedback in the files and folders, and a warning for each folder that holds other things too."""
    names: dict[Path, str] = {}
    warnings = []
    for path in paths:
        listing = list_files(path)
        if not listing.files:
            raise BrokerError(
                f"{spelled(path)} holds no file to import; the kinds read are {', '.join(SUFFIXES)}."
            )
        if others := [spelled(other.relative_to(path)) for other in listing.others]:
            warnings.append(
                f"Passed over what is of no kind that is read, in {spelled(path)}: {name_choices(others)}."
            )
        names |= {
            file: "" if file == path else spelled(file.parent.relative_to(path)) for file in listing.files
        }

    progress.begin("Reading", len(names) if len(names) > 1 else None)
    readings = []
    for file, folder in names.items():
        for reading in read_feedback(file, choices):
            readings.append(
                replace(reading, name=f"{folder}/{reading.name}") if folder.strip(".") else reading
            )
        progress.advance(1)
    return readings, warnings
