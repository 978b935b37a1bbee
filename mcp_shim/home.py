"""The folder that holds one broker's sockets, databases, log and settings.

Paths are plain strings: importing pathlib would add a tenth to the shim's start.
"""

import os

HOME_VARIABLE = "FEEDBACK_BROKER_HOME"
DEFAULT_HOME = "~/.feedback-broker"


class Home:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = os.path.abspath(os.path.expanduser(path or os.environ.get(HOME_VARIABLE) or DEFAULT_HOME))
        self.agent_socket = self.file("agent.sock")
        self.review_socket = self.file("review.sock")
        self.inbox_db = self.file("inbox.db")
        self.product_db = self.file("product.db")
        self.config = self.file("config.toml")
        self.log = self.file("broker.log")
        self.broker_lock = self.file("broker.lock")
        # Held from the decision to start a broker until it listens, so that many shims start one.
        self.start_lock = self.file("start.lock")
        # Held by whatever rewrites items and themes, while it computes and until it commits.
        self.import_lock = self.file("import.lock")
        # Left by `stop`: shims start no broker while it is there.
        self.stop_marker = self.file("stopped")

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def create(self) -> None:
        """Make the folder where it is missing, and close it to other users."""
        os.makedirs(self.path, mode=0o700, exist_ok=True)
        if os.stat(self.path).st_mode & 0o077:
            os.chmod(self.path, 0o700)
