"""A backup is a zip of both databases, the settings, and a manifest that names its format."""

import errno
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from broker.database import Database, connect
from broker.errors import BrokerError
from broker.inbox.store import INBOX
from broker.product.database import PRODUCT
from mcp_shim import __version__
from mcp_shim.home import Home

# The product first: a change approved between the two copies is then applied again, and not missing.
DATABASES = (PRODUCT, INBOX)
FORMAT = 1
_MANIFEST = "feedback-broker-backup.json"
_CONFIG = "config.toml"
# What zipfile raises, since one wrong bit can also pass for a password or an unknown compression.
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def write_backup(home: Home, target: Path) -> None:
    """Safe while a broker or an import runs. `target` appears only once it is whole."""
    if not any(database.exists(home) for database in DATABASES):
        raise BrokerError(f"{home.path} holds nothing to back up; check FEEDBACK_BROKER_HOME.")
    if not target.parent.is_dir():
        raise BrokerError(f"The folder {target.parent} does not exist; create it, or choose another.")
    if target.exists() and not _is_backup(target):
        raise BrokerError(f"{target} exists and is not a backup; choose another name.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as scratch:
        unfinished = Path(scratch, "backup.zip")
        with unfinished.open("wb") as file:
            with zipfile.ZipFile(
                file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
            ) as archive:
                manifest = {
                    "format": FORMAT,
                    "version": __version__,
                    "created_at": datetime.now(UTC).isoformat(),
                }
                archive.writestr(_MANIFEST, json.dumps(manifest))
                for database in DATABASES:
                    copy = os.path.join(scratch, database.name)
                    with database.open(home) as db, closing(connect(copy)) as copied:
                        db.backup(copied)
                    _check_copy(database, Home(scratch), home)
                    archive.write(copy, database.name)
                if os.path.exists(home.config):
                    archive.write(home.config, _CONFIG)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)


def unpack_backup(source: Path, staging: Home) -> None:
    """Put the backup's files into `staging`, checked and at this version's format."""
    try:
        with zipfile.ZipFile(source) as archive:
            if json.loads(archive.read(_MANIFEST))["format"] > FORMAT:
                raise BrokerError(f"{source} is from a newer feedback-broker; upgrade to restore it.")
            names = [database.name for database in DATABASES] + [_CONFIG] * (_CONFIG in archive.namelist())
            for name in names:  # only our own names, so the archive chooses no path
                with archive.open(name) as packed, open(staging.file(name), "wb") as file:
                    shutil.copyfileobj(packed, file)
                    file.flush()
                    os.fsync(file.fileno())
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise BrokerError(f"Cannot read {source} ({error.strerror}); check the path.") from None
    except (*_BROKEN_ZIP, KeyError, TypeError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # not the archive's fault
            raise
        raise BrokerError(
            f"{source} is not a whole backup; give a file that `feedback-broker backup` made."
        ) from None
    for database in DATABASES:
        try:
            database.migrate(staging)
            database.check(staging)
        except BrokerError as error:
            problem = str(error).replace(staging.file(database.name), f"{database.name} from {source}")
            if "is damaged" in str(error).removeprefix(staging.path):
                problem = f"{source} is damaged, in its {database.name}; restore another backup."
            raise BrokerError(f"Nothing was restored: {problem}") from None


def _check_copy(database: Database, scratch: Home, home: Home) -> None:
    """A backup that `restore` would refuse must not replace a good one."""
    try:
        database.check(scratch)
    except BrokerError as error:
        raise BrokerError(f"Nothing was backed up: {str(error).replace(scratch.path, home.path)}") from None


def _is_backup(path: Path) -> bool:
    if not path.is_file() or not zipfile.is_zipfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return _MANIFEST in archive.namelist()
    except _BROKEN_ZIP:
        return False
