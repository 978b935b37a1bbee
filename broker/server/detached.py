"""The broker as `mcp_shim.launch` starts it: in the background, with its log as standard error."""

import contextlib
import logging
import os

from broker.errors import BrokerError
from mcp_shim.home import Home

logger = logging.getLogger("broker")


def main() -> None:
    # Once orphaned we are in nobody's process tree, which some clients kill whole.
    if os.fork():
        os._exit(0)
    os.umask(0o077)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logger.setLevel(logging.INFO)
    home = Home()
    try:
        _serve(home)
    except BrokerError as error:
        _report(str(error))
    except OSError as error:
        _report(f"{error.filename or home.path}: {error.strerror or error}; mend that and try again.")
    except Exception as error:
        logger.exception("The broker failed")
        _report(f"It failed with {error!r}; see {home.log}.")


def _serve(home: Home) -> None:
    from broker.protocol import BrokerStatus
    from broker.server.running import AlreadyRunning, run_broker
    from broker.settings import load_settings

    def on_ready(status: BrokerStatus) -> None:
        logger.info("Broker %s started as process %d", status.version, status.pid)
        for warning in status.warnings:
            logger.warning(warning)
        if os.path.exists(home.stop_marker):  # `stop` came while we were loading, and found nobody to tell
            os._exit(0)
        # Let go of the start lock, and end the launcher's wait.
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    with contextlib.suppress(AlreadyRunning):
        run_broker(home, load_settings(home), on_ready)
        logger.info("Broker stopped")


def _report(reason: str) -> None:
    logger.error(reason)
    with contextlib.suppress(OSError):
        os.write(1, f"{reason}\n".encode(errors="replace"))


if __name__ == "__main__":
    main()
