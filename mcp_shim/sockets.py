"""Unix sockets at paths of any length."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

# A socket's address holds 104 bytes on macOS and 108 on Linux.
_MAX_ADDRESS_BYTES = 100


@contextmanager
def socket_address(path: str) -> Iterator[str]:
    """A name for `path` that fits a socket's address while the block runs."""
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES:
        yield path
        return
    import tempfile

    folder, name = os.path.split(os.path.abspath(path))
    # Not TMPDIR, which may be long itself.
    with tempfile.TemporaryDirectory(dir="/tmp") as private:
        os.symlink(folder, f"{private}/h")
        yield f"{private}/h/{name}"


def connect(path: str) -> socket.socket:
    """A blocking connection. It raises OSError at once where nothing accepts."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.setblocking(False)
        with socket_address(path) as address:
            connection.connect(address)
        connection.setblocking(True)
    except OSError:
        connection.close()
        raise
    return connection


def accepts(path: str) -> bool:
    try:
        connect(path).close()
    except OSError:
        return False
    return True
