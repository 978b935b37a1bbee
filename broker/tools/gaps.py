from broker.inbox.queue import Inbox
from broker.tools.registry import BrokerServer
from mcp_shim.home import Home


def add_gap_tool(server: BrokerServer, home: Home, inbox: Inbox) -> None:
    pass
