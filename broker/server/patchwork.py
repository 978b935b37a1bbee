from starlette.routing import Route

from broker.inbox.queue import Inbox
from mcp_shim.home import Home


def patchwork_routes(home: Home, inbox: Inbox) -> list[Route]:
    return []
