"""What Enter would do now. The footer and the key both ask here, so they cannot disagree."""

from dataclasses import dataclass
from typing import Literal

from broker.protocol import Move, Request
from broker.terminal.cleaning import one_line

Mode = Literal["reply", "reject", "note", "dismiss"]


@dataclass(frozen=True)
class Intent:
    label: str
    action: Move | Literal["dismiss", "move on"] | None = None
    text: str = ""


def intent_of(request: Request | None, mode: Mode, typed: str, gone_count: int = 0) -> Intent:
    if request is None:
        return Intent("Nothing is waiting, so Enter does nothing")
    if mode == "dismiss":
        requests = "1 request" if gone_count == 1 else f"{gone_count:,} requests"
        return Intent(f"Enter dismisses {requests} that no agent waits for · Esc backs out", "dismiss")
    if request.decision:
        return Intent("Already decided elsewhere. Enter moves on", "move on")
    if mode == "reject":
        reason = "with this reason" if typed.strip() else "with no reason; type one first if you like"
        return Intent(f"Enter rejects {reason} · Esc backs out", "reject", typed)
    if mode == "note":
        return Intent("Enter approves with this note · Esc backs out", "approve", typed)
    if not typed:
        other = "a number or a reply" if request.options else "a reply"
        return Intent(f"Enter approves · or type {other}", "approve")
    if not typed.strip():
        return Intent("The reply is only blanks: write one, or delete them to approve")
    picked = request.pick(typed)
    if picked != typed:
        return Intent(f"Enter sends option {typed.strip()}: {one_line(picked[:200])}", "reply", picked)
    return Intent("Enter sends your reply", "reply", typed)
