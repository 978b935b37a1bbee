"""Reading another program's file, and replacing it all at once with a backup."""

import contextlib
import errno
import itertools
import os
import stat
import tempfile
from pathlib import Path

from broker.errors import BrokerError


def read(path: Path) -> bytes:
    """The file's content; none where it is missing."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise BrokerError(f"{path} is not a file; move it aside and try again.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise BrokerError(f"Cannot read {path} ({error.strerror}); mend that and try again.") from None


def replace(path: Path, before: bytes, after: bytes) -> Path | None:
    """Write `after`, and return where `before` is kept, if there was anything. A failure leaves no trace."""
    target = Path(os.path.realpath(path))  # so that a symlink stays one
    backup = None
    with contextlib.ExitStack() as undo:
        try:
            status = target.stat() if target.exists() else None
            # A rename would go through, as it asks only the folder's permission.
            if status and not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
                raise PermissionError(errno.EACCES, "it is read-only")
            target.parent.mkdir(parents=True, exist_ok=True)
            descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
            undo.callback(os.unlink, draft)
            _write(descriptor, after)
            if status:
                with contextlib.suppress(OSError):  # only root can give a file away
                    os.chown(draft, status.st_uid, status.st_gid)
                os.chmod(draft, stat.S_IMODE(status.st_mode))
            if before:
                descriptor, backup = _new_backup(path)
                undo.callback(os.unlink, backup)
                _write(descriptor, before)
            if read(path) != before:
                raise BrokerError(f"Another program changed {path} just now; try again.")
            os.replace(draft, target)
        except OSError as error:
            cause = (
                "a file stands where its folder belongs" if error.errno == errno.EEXIST else error.strerror
            )
            raise BrokerError(
                f"Cannot write {path} ({cause}); mend that, or add --print and paste the entry yourself."
            ) from None
        undo.pop_all()
    return backup


def _new_backup(path: Path) -> tuple[int, Path]:
    names = (f"{path.name}.bak{f'.{number}' if number > 1 else ''}" for number in itertools.count(1))
    while True:
        backup = path.with_name(next(names))
        with contextlib.suppress(FileExistsError):
            # Owner-only, as configs hold keys.
            return os.open(backup, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), backup


def _write(descriptor: int, content: bytes) -> None:
    with open(descriptor, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(descriptor)
