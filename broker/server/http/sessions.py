"""Sessions, for clients of the handshake era.

The SDK keeps its sessions in memory, so a restart would cut off every client. Ours are only an id, which
carries the client's name and tells one client's request ids from another's. It gives no authority.
"""

import re
import secrets
from collections import OrderedDict
from typing import Any

from broker.server.http.refusals import Refusal

HEADER = "mcp-session-id"
# An ended session is remembered only so that its client is told so, as the protocol asks.
_ENDED_KEPT = 10_000
_NAME_BYTES = 120
_ID = re.compile(rf"[0-9a-f]{{32}}-((?:[0-9a-f]{{2}}){{0,{_NAME_BYTES}}})")


class Sessions:
    def __init__(self) -> None:
        self._ended: OrderedDict[tuple[str, str], None] = OrderedDict()

    def begin(self, initialize_params: dict[str, Any]) -> str:
        client = initialize_params.get("clientInfo")
        name = (client.get("title") or client.get("name")) if isinstance(client, dict) else None
        return f"{secrets.token_hex(16)}-{str(name or '').encode()[:_NAME_BYTES].hex()}"

    def client_name(self, caller: str, session: str) -> str:
        found = _ID.fullmatch(session)
        if found is None or (caller, session) in self._ended:
            raise Refusal(404, "unknown_session", "There is no such session; send `initialize` again.")
        return bytes.fromhex(found[1]).decode(errors="ignore")

    def end(self, caller: str, session: str) -> None:
        self._ended[caller, session] = None
        if len(self._ended) > _ENDED_KEPT:
            self._ended.popitem(last=False)
