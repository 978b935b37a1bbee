"""The records that cross review.sock. docs/sockets.md describes the wire."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from mcp_shim import __version__

RequestKind = Literal["question", "draft", "themes", "brief", "change", "result"]
Status = Literal["pending", "approved", "replied", "rejected", "superseded"]
Move = Literal["approve", "reply", "reject"]


class Record(BaseModel):
    # A command uses two or three of these, so each is built on first use.
    model_config = ConfigDict(frozen=True, defer_build=True)


class Decision(Record):
    """What became of a request."""

    request_id: str
    status: Status
    feedback: str = Field(description="The user's words. Empty means approved, and nothing else")
    edited: bool = False
    final_text: str | None = Field(
        default=None, description="The approved Markdown of a draft; use it as it stands"
    )
    decided_by: str | None = None
    decided_via: str | None = Field(default=None, description="inbox, plain inbox, command or client")
    decided_at: datetime | None = None


class Content(Record):
    """What the PM is shown."""

    kind: RequestKind
    title: str
    body: str  # Markdown
    tool: str
    project: str | None = None
    question: str | None = None
    options: list[str] = []
    data: dict[str, Any] | None = None  # the figures behind the body, for a screen to draw


class Request(Content):
    """Something that waits, or once waited, for the PM."""

    id: str
    number: int  # counts up with each arrival
    created_at: datetime
    agent: str
    authenticated: bool = True
    waiting: bool = False
    reply_limit: int | None = None  # in bytes, where the asker cannot read more
    unsent: str = ""
    decision: Decision | None = None

    def pick(self, text: str) -> str:
        """The option that a typed number stands for, or else the text itself."""
        by_number = {str(number): option for number, option in enumerate(self.options, 1)}
        # Among the options 3, 5 and 8, "3" means 3 and not the third.
        return text if text.strip() in self.options else by_number.get(text.strip(), text)


class Activity(Content):
    """A call that did not wait."""

    number: int
    created_at: datetime
    agent: str
    failed: bool = False


class BrokerStatus(Record):
    pid: int
    version: str
    home: str
    started_at: datetime
    review: str
    port: int | None
    pending: int
    agents: int
    screens: int
    warnings: list[str]

    def restart_advice(self) -> str:
        """Empty unless the broker is another version than this process."""
        if self.version == __version__:
            return ""
        return (
            f"The broker is version {self.version} and this command is {__version__}; "
            "restart it with `feedback-broker stop` and then `feedback-broker`."
        )


class GetStatus(Record):
    op: Literal["status"] = "status"


class Stop(Record):
    op: Literal["stop"] = "stop"


class ListPending(Record):
    op: Literal["pending"] = "pending"


class GetRequest(Record):
    op: Literal["show"] = "show"
    request_id: str


class NextRequest(Record):
    op: Literal["next"] = "next"
    after: int = Field(default=0, ge=0, lt=2**63)


class Decide(Record):
    op: Literal["decide"] = "decide"
    request_id: str
    move: Move
    text: str = ""
    edited_text: str | None = None
    by: str
    via: str


class Dismiss(Record):
    op: Literal["dismiss"] = "dismiss"
    request_ids: list[str]
    by: str
    via: str


class SaveUnsent(Record):
    op: Literal["save_unsent"] = "save_unsent"
    request_id: str
    text: str


class Watch(Record):
    op: Literal["watch"] = "watch"


Command = Annotated[
    GetStatus | Stop | ListPending | GetRequest | NextRequest | Decide | Dismiss | SaveUnsent | Watch,
    Field(discriminator="op"),
]


class Update(Record):
    """The requests that have changed, as they now are. A watch's first update holds all that are pending."""

    requests: list[Request]
    activity: list[Activity]
